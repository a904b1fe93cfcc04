"""Error rates on a small grid around one pocket."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fairgap.data.people import Attribute
from fairgap.measure.intervals import divide
from fairgap.pockets.conditions import Conditions, number_text, rule_text, selected
from fairgap.pockets.edges import bin_codes, round_edges, roundest
from fairgap.pockets.sample import Sample
from fairgap.pockets.screen import count_cube
from fairgap.tables import Array, Table, cross, objects

_SHARES = np.linspace(1 / 16, 15 / 16, 8)
_MOST_CATEGORIES, _MOST_PANELS = 10, 4
_MISSING, _OTHERS = "(missing)", "(others)"


class _Side(NamedTuple):
    """One direction of the map."""

    column: str | None
    codes: Array
    labels: list[str]
    low: Array
    high: Array


def _unordered(column: str | None, codes: Array, labels: list[str]) -> _Side:
    blank = np.full(len(labels), np.nan)
    return _Side(column, codes, labels, blank, blank)


def _categories(name: str, column: Attribute, sample: Sample, rule: Conditions, most: int) -> _Side:
    """The rule's own values and the commonest ones. No bin mixes the two."""
    labels = [*column.groups, _MISSING]
    rows = sample.count(column.codes, len(labels))[0]
    own = {column.groups.index(value) for condition in rule for value in condition.values or ()}
    own |= {len(column.groups) for condition in rule if condition.missing}
    rest = [c for c in np.argsort(-rows, kind="stable").tolist() if rows[c] and c not in own]
    bins, pooled = [[code] for code in own], []
    if len(own) + len(rest) > most:
        if len(own) >= most:
            bins = [sorted(own)]
        rest, pooled = rest[: most - 1 - len(bins)], rest[most - 1 - len(bins) :]
    bins = sorted([*bins, *([code] for code in rest)])
    recode = np.full(len(labels), len(bins), np.uint8)
    for position, codes in enumerate(bins):
        recode[codes] = position
    shown = [" or ".join(labels[code] for code in codes) for codes in bins]
    return _unordered(name, recode[column.codes], [*shown, _OTHERS] if pooled else shown)


def _evened(edges: Array) -> Array:
    """Equal steps over the same range, which read better, unless the values are few or skewed."""
    if len(edges) < len(_SHARES) - 1:
        return edges
    span = edges[-1:] - edges[:1]
    if not 0.25 < (np.median(edges) - edges[0]) / span[0] < 0.75:
        return edges
    step = roundest(span / 8, span / 4)[0][0]
    multiples = np.arange(np.ceil(edges[0] / step), np.floor(edges[-1] / step) + 1)
    return np.array([float(f"{edge:.15g}") for edge in multiples * step])


def _numbers(name: str, numbers: Array, sample: Sample, rule: Conditions, dated: bool) -> _Side:
    """Round bins that have the rule's edges among theirs. The outer ones end just past the data."""
    known = numbers[np.isfinite(numbers)]
    if not len(known):
        return _unordered(name, np.zeros(len(numbers), np.uint8), [_MISSING])
    own = [edge for c in rule for edge in (c.low, c.high) if edge is not None]
    for value in (float(value) for condition in rule for value in condition.values or ()):
        own += [value, *np.sort(known[known < value])[-1:]]
    found = _evened(round_edges(numbers, sample.weight, _SHARES)[0])
    if own and len(found) > 2:
        # An edge close beside one of the rule's would leave a sliver of a bin.
        found = found[np.abs(found[:, None] - own).min(axis=1) >= np.diff(found).min() / 2]
    edges = np.unique(np.append(found, own))
    least, most = edges.min(initial=known.min()), edges.max(initial=known.max())
    room = (most / 20 - least / 20) or 1.0
    ends = roundest(np.array([least - room, most]), np.array([least, most + room]))[0]
    bounds = np.concatenate([ends[:1], edges, ends[1:]])
    texts = [number_text(edge, dated) for edge in edges]
    labels = ["any"]
    if texts:
        labels = [f"<= {texts[0]}", *(f"{a} to {b}" for a, b in pairwise(texts)), f"> {texts[-1]}"]
    blank = [np.nan] if np.isnan(numbers).any() else []
    low, high = np.append(bounds[:-1], blank), np.append(bounds[1:], blank)
    return _Side(name, bin_codes(numbers, edges), labels + [_MISSING] * len(blank), low, high)


def _on(rule: Conditions, feature: int | None) -> Conditions:
    return tuple(condition for condition in rule if condition.feature == feature)


def _layout(rule: Conditions, sample: Sample) -> tuple[int | None, list[int]]:
    """The feature whose values are the panels, and those of the x and y axes."""
    features = sample.features
    own = list(dict.fromkeys(condition.feature for condition in rule))
    named = {features[at].name for at in own}
    spare = [at for at, feature in enumerate(features) if feature.name not in named]
    # Numbers make the more telling axes, and a group column the last resort.
    spare.sort(key=lambda at: (features[at].is_group, isinstance(features[at].column, Attribute)))
    panel = next((at for at in own if features[at].is_group), None)
    if len(own) + len(spare) == 1:
        panel = None
    axes = [at for at in own if at != panel][:2]
    return panel, axes + spare[: 2 - len(axes)][::-1]


def error_map(rule: Conditions, sample: Sample) -> Table:
    """Rows and errors in each cell. Conditions that find no axis restrict the rows shown."""
    panel, axes = _layout(rule, sample)
    unshown = tuple(c for c in rule if c.feature not in (panel, *axes))
    if unshown:
        sample = sample.take(np.flatnonzero(selected(unshown, sample)))
    if not len(sample):
        return {}

    def side(at: int | None, most: int = _MOST_CATEGORIES) -> _Side:
        if at is None:
            return _unordered(None, np.zeros(len(sample), np.uint8), [""])
        name, column, _, dated = sample.features[at]
        own = _on(rule, at)
        if isinstance(column, Attribute):
            return _categories(name, column, sample, own, most)
        return _numbers(name, column, sample, own, dated)

    places = [panel, *axes, None][:3]
    sides = panels, x, y = side(panel, _MOST_PANELS), side(places[1]), side(places[2])
    codes, shape = [each.codes for each in sides], [len(each.labels) for each in sides]
    rows, errors = count_cube(sample, codes, shape)
    # Judged by side, so that an empty cell within the pocket's edges is marked too.
    met = [
        np.bincount(each.codes, selected(_on(rule, at), sample), len(each.labels)) > 0
        for each, at in zip(sides, places, strict=True)
    ]
    titles = [
        rule_text(unshown)
        if panel is None
        else " and ".join([f"{panels.column} = {label}", *map(str, unshown)])
        for label in panels.labels
    ]
    return cross(
        {"panel": titles, "x_index": np.arange(shape[1]), "y_index": np.arange(shape[2])},
        rule=rule_text(rule),
        x_column=x.column,
        x_label=objects(x.labels)[:, None],
        x_low=x.low[:, None],
        x_high=x.high[:, None],
        y_column=y.column,
        y_label=objects(y.labels),
        y_low=y.low,
        y_high=y.high,
        rows=rows,
        errors=errors,
        error_rate=divide(errors, rows),
        inside=met[0][:, None, None] & met[1][:, None] & met[2],
    )
