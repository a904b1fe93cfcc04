"""Each group against a reference group, as a signed difference and a ratio."""

import numpy as np

from fairgap.data.people import Attribute
from fairgap.data.spelling import key
from fairgap.errors import InputError, choices
from fairgap.measure.counts import Counts
from fairgap.measure.intervals import difference, ratio
from fairgap.measure.rates import by_group, rates
from fairgap.tables import Array, Table, cross


def reference_group(attribute: Attribute, weight: Array | None, named: str | None) -> int:
    """The code of the named group, or of the largest."""
    if named is None:
        sizes = np.bincount(attribute.codes, weight, len(attribute.groups) + 1)
        return int(sizes[:-1].argmax())
    keys = [key(group) for group in attribute.groups]
    if key(named) not in keys:
        raise InputError(
            f"The reference {named!r} is no group of {attribute.name!r}. "
            + choices(named, attribute.groups)
        )
    return keys.index(key(named))


def contrasts_table(counts: Counts, reference: int, alpha: float) -> Table:
    """Intervals are simultaneous over the groups that are compared with the reference."""
    metrics = counts.metrics
    others = [code for code in range(len(counts.groups)) if code != reference]
    limits = rates(counts.tally.known, metrics).limits(alpha / max(len(others), 1))
    pair = limits.at((..., others)), limits.at((..., [reference]))
    names = ("difference", "low", "high", "ratio", "ratio_low", "ratio_high")
    values = (*difference(*pair), *ratio(*pair))
    return cross(
        counts.axes(group=[counts.groups[code] for code in others], metric=metrics),
        reference=counts.groups[reference],
        **{name: by_group(value) for name, value in zip(names, values, strict=True)},
    )
