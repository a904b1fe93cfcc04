"""A group column as an attribute: its unknown values settled, its bands cut, its values merged."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from fairgap.config.fields import EVERY_OTHER
from fairgap.data.codes import far_values, is_code_date, is_far
from fairgap.data.dates import as_number
from fairgap.data.people import Attribute, code_type
from fairgap.data.spelling import MAYBE_A_NAME, is_no_answer, key, same, written
from fairgap.data.values import RawTable
from fairgap.errors import InputError, choices, listing
from fairgap.tables import Array


@dataclass(frozen=True)
class Grouping:
    """How a table's group columns are read."""

    columns: Sequence[str]
    bands: Mapping[str, Sequence[float | str]]
    merge: Mapping[str, Mapping[str, Sequence[str]]]
    # Each banded column's least and greatest number: as a policy was `fitted`, or else filled in.
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    fitted: bool = False

    def read(self, raw: RawTable, name: str) -> Attribute:
        merges = self.merge.get(name)
        attribute = self._unmerged(raw, name)
        return _merged(raw, attribute, merges) if merges else attribute

    def check_merges(self, raw: RawTable) -> None:
        """Refuse a merge of a value that does not occur: it is more likely misspelt than absent."""
        for name, merges in self.merge.items():
            groups = self._unmerged(raw, name).groups
            known = {EVERY_OTHER, *map(raw.fold, groups)}
            for value in (value for values in merges.values() for value in values):
                if raw.fold(value) not in known:
                    raise InputError(
                        f"data.merge: {name!r} has no {value!r}. {choices(value, groups)}"
                    )

    def _unmerged(self, raw: RawTable, name: str) -> Attribute:
        if edges := self.bands.get(name):
            dated = isinstance(edges[0], str)
            numbers = raw.dates(name) if dated else raw.numbers(name)
            if not raw.literal:
                (self._query_dates if dated else self._query_codes)(raw, name, numbers)
            return _banded(name, numbers, edges)
        attribute = raw.groups(name)
        return attribute if raw.literal else self._settled(raw, attribute)

    def _flag(self, raw: RawTable, flag: str, name: str, value: str) -> str:
        """Without its column where that cannot touch another."""
        others = (other for other in self.columns if other != name)
        shared = any(raw.matching(other, [value]).any() for other in others)
        return f"--{flag} {shlex.quote(f'{name}={value}' if shared or value[0] == '-' else value)}"

    def _settled(self, raw: RawTable, attribute: Attribute) -> Attribute:
        """With the values that say "not known" unknown. One that a merge names is known."""
        name = attribute.name
        doubtful = [g for g in attribute.groups if is_no_answer(g) or key(g) in MAYBE_A_NAME]
        if not doubtful:
            return attribute
        merged = (value for values in self.merge.get(name, {}).values() for value in values)
        known = {*raw.known(name), *map(same, merged)}
        doubtful = [group for group in doubtful if same(group) not in known]
        for group in (group for group in doubtful if key(group) in MAYBE_A_NAME):
            unknown, real = (self._flag(raw, flag, name, group) for flag in ("unknown", "known"))
            raise InputError(
                f"Column {name!r} holds {group!r}, which may be a blank or a group's name. Give "
                f"{unknown} if it means not known, or {real} if it is a group."
            )
        if doubtful:
            raw.note(f"In {name!r}, read as unknown: {listing(doubtful, 5)} (see --known).")
        kept = [None if group in doubtful else group for group in attribute.groups]
        return _renamed(name, kept, attribute.codes)

    def _query_codes(self, raw: RawTable, name: str, numbers: Array) -> None:
        vouched = [float(v) for v in raw.known(name) if v.lstrip("-").replace(".", "", 1).isdigit()]
        rest = numbers[~(np.isnan(numbers) | np.isin(numbers, vouched))]
        if not len(rest) or (self.fitted and name not in self.ranges):
            return
        if self.fitted:
            low, high = self.ranges[name]
            outside = np.unique(rest[(rest < low) | (rest > high)]).tolist()
            far = [value for value in outside if is_far(value, low, high, common=False)]
        else:
            far = far_values(rest)
            rest = rest[~np.isin(rest, far)]
            low, high = self.ranges[name] = float(rest.min()), float(rest.max())
        if far:
            self._ask(
                raw, name, [*map(written, far)], f"its other values ({low:.12g} to {high:.12g})"
            )

    def _query_dates(self, raw: RawTable, name: str, days: Array) -> None:
        rows = np.flatnonzero(is_code_date(days))
        texts = raw.take(rows).spelt(name) if len(rows) else ()
        if codes := [text for text in texts if same(text) not in raw.known(name)]:
            self._ask(raw, name, codes[:5], "any likely date")

    def _ask(self, raw: RawTable, name: str, codes: list[str], others: str) -> None:
        unknown, real = (
            " ".join(self._flag(raw, flag, name, code) for code in codes)
            for flag in ("unknown", "known")
        )
        raise InputError(
            f"Column {name!r} holds {' and '.join(codes)}, far from {others}. Give {unknown} if "
            f"that is a code for not known, or {real} if it is real."
        )


def _banded(name: str, numbers: Array, stated: Sequence[float | str]) -> Attribute:
    edges = sorted(set(stated), key=as_number)
    if isinstance(edges[0], str):
        between = (f"{low} to before {high}" for low, high in pairwise(edges))
        bands = [f"before {edges[0]}", *between, f"{edges[-1]} and later"]
    else:
        between = (f"{low:.12g} to under {high:.12g}" for low, high in pairwise(edges))
        bands = [f"under {edges[0]:.12g}", *between, f"{edges[-1]:.12g} and over"]
    band = np.searchsorted([*map(as_number, edges)], numbers, side="right")
    codes = np.where(np.isnan(numbers), len(bands), band)
    occurs = np.bincount(codes, minlength=len(bands) + 1)[:-1] > 0
    kept = [band if there else None for band, there in zip(bands, occurs, strict=True)]
    return _renamed(name, kept, codes)


def _merged(raw: RawTable, attribute: Attribute, merges: Mapping[str, Sequence[str]]) -> Attribute:
    new_name: dict[str, str] = {}
    for merged, values in merges.items():
        for value in values:
            if new_name.setdefault(raw.fold(value), merged) != merged:
                raise InputError(f"data.merge puts {value!r} in two groups.")
    names = [new_name.get(raw.fold(g), new_name.get(EVERY_OTHER, g)) for g in attribute.groups]
    return _renamed(attribute.name, names, attribute.codes)


def _renamed(name: str, names: Sequence[str | None], codes: Array) -> Attribute:
    index = {group: code for code, group in enumerate(dict.fromkeys(filter(None, names)))}
    recode = [*(index[group] if group else len(index) for group in names), len(index)]
    return Attribute(name, tuple(index), np.array(recode, code_type(len(index)))[codes])
