"""The features in the order in which they widen a criterion's gap."""

from collections.abc import Mapping

import numpy as np

from fairgap.criteria import RATES, Criterion
from fairgap.data.people import Attribute, Column, People, labels_among, members_of
from fairgap.explain.drivers import Regressions
from fairgap.explain.explanation import classes_of
from fairgap.tables import Array


def widening(
    people: People,
    attribute: Attribute,
    groups: Array,
    criterion: Criterion,
    features: Mapping[str, Column],
    selected: Array,
) -> list[str]:
    """By their parts in each of these groups' distance from the largest, weighted by its size."""
    names, total = [*features], np.zeros(len(features))
    weight = np.ones(len(people)) if people.weight is None else people.weight
    for rate in criterion.rates if len(groups) > 1 else ():
        counted = np.isin(people.label, labels_among(RATES[rate]))
        members = members_of(
            np.where(counted, classes_of(attribute, groups), len(groups)), len(groups)
        )
        sizes = np.array([weight[rows].sum() for rows in members])
        regressions, largest = Regressions(features, selected, weight, members), int(sizes.argmax())
        for at in np.delete(np.arange(len(groups)), largest).tolist():
            side = np.sign(regressions.raw(at, largest))
            total += side * sizes[at] / sizes.sum() * regressions.parts(at, largest, names)
    return [names[at] for at in np.argsort(-total.round(12), kind="stable")]
