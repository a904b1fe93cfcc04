"""The lead finding: one attribute, the leading criterion, and one pair of groups."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fairgap.assess.content import Content, Row, missing
from fairgap.config.schema import AuditSettings
from fairgap.config.sources import UserTable
from fairgap.criteria import PARITY, RATES
from fairgap.data.spelling import key
from fairgap.measure.intervals import Estimate, divide, ratio
from fairgap.measure.spreads import Critical, Limits
from fairgap.measure.verdicts import are_rare_and_apart

URGENCY = ("exceeds", "degenerate", "inconclusive", "undefined", "within")


@dataclass(frozen=True)
class Side:
    group: str
    rate: float
    rows: float
    people: float


@dataclass(frozen=True)
class Ratio:
    """The smaller of two rates over the larger, where that and not their difference is at issue."""

    rare: bool  # else it is demographic parity's
    of_the_rest: bool  # whether the rates are 1 less the pair's
    value: float
    low: float
    high: float
    least: float  # that is allowed


@dataclass(frozen=True)
class Pair:
    """Two groups' rates. The lower limit of their difference allows for the other pairs."""

    metric: str
    higher: Side
    lower: Side
    difference: float
    low: float
    high: float
    ratio: Ratio | None
    shown: bool  # to be over the limit

    @property
    def groups(self) -> tuple[str, str]:
        return self.higher.group, self.lower.group


@dataclass(frozen=True)
class Finding:
    """`verdict` allows for the number of attributes, so it can be weaker than the table's."""

    verdict: str
    reason: str | None
    attribute: str
    criterion: str
    pair: Pair | None
    worse_off: str | None  # of the pair, where a gap is shown and selection has a meaning
    elsewhere: Pair | None  # where the gap is shown, if the reference group has no part in that
    weakened: bool  # whether it would exceed, were this the only attribute
    may_be_blanks: bool = False  # whether uneven blanks could wholly explain the gap
    # whether its figures would reveal a small group's, and so it has no pair
    withheld: bool = False


class _Evidence(NamedTuple):
    strength: float  # over 1 if the pair is shown to be over the limit
    pair: Pair


def _ratios(
    higher: Estimate, lower: Estimate, criterion: str, audit: AuditSettings
) -> Iterator[tuple[bool, bool, Estimate, float]]:
    """The ratios that have a limit, as `Ratio` has them; NaN for pairs that it does not bind."""
    for rest, (small, large) in enumerate([(lower, higher), (higher.opposite, lower.opposite)]):
        share = ratio(small, large)
        if criterion == PARITY.name and rest == (audit.selected_is == "bad"):
            yield False, bool(rest), share, audit.min_ratio
        binds = are_rare_and_apart(large.value, small.value, audit)
        yield (
            True,
            bool(rest),
            share._replace(value=np.where(binds, share.value, np.nan)),
            1 / audit.rare_ratio,
        )


def _strongest(content: Content, gap: Row, reference: str | None) -> _Evidence | None:
    """The pair whose excess over the limit is the largest multiple of its margin of error.

    Where no pair is over the limit, it is the pair that is furthest apart.
    """
    audit = content.config.audit
    metrics = audit.every_criterion[gap["criterion"]].rates
    found = []
    for metric in metrics:
        rows = content.audited("rates", attribute=gap["attribute"], metric=metric)
        value, size = (np.array([r[n] for r in rows], float) for n in ("value", "effective_size"))
        named = np.array([reference is None or key(r["group"]) == key(reference) for r in rows])
        limits = Limits.of(value, size, Critical.of(~np.isnan(value), audit.alpha, len(metrics)))
        first, second = limits.lower.at((slice(None), None)), limits.lower.at((None, slice(None)))
        apart = limits.pairs()
        by_points = divide(apart.value - audit.tolerance, apart.value - apart.low)
        ratios = list(_ratios(first, second, gap["criterion"], audit))
        by_ratio = np.array([divide(least - r.value, r.high - r.value) for *_, r, least in ratios])
        strength = np.fmax(by_points, np.fmax.reduce(by_ratio))
        strength = np.where(strength > 0, strength, apart.value - 1)
        eligible = (named[:, None] | named) & ~np.eye(len(rows), dtype=bool) & (apart.value >= 0)
        if eligible.any():
            at = np.unravel_index(np.where(eligible, strength, -np.inf).argmax(), strength.shape)
            higher, lower = (
                Side(*(rows[i][n] for n in ("group", "value", "denominator", "people"))) for i in at
            )
            own = np.nan_to_num([each[at] for each in by_ratio])
            best, quoted = own.argmax(), None
            if any(by_points[at] <= bar < own[best] for bar in (0, 1)):
                rare, rest, share, least = ratios[best]
                value_of, least_of, most_of = map(float, share.at(at))
                quoted = Ratio(rare, rest, value_of, least_of, most_of, least)
            points, low, high = map(float, apart.at(at))
            pair = Pair(metric, higher, lower, points, low, high, quoted, bool(strength[at] > 1))
            found.append(_Evidence(float(strength[at]), pair))
    return max(found, key=lambda evidence: evidence.strength, default=None)


def _finding(content: Content, gap: Row) -> tuple[Finding, float]:
    config, attribute, verdict = content.config, gap["attribute"], gap["verdict"]
    reference = config.audit.reference.get(attribute)
    reason = None if missing(gap["reason"]) else gap["reason"]
    if verdict == "degenerate" or missing(gap["value"]):
        return Finding(verdict, reason, attribute, gap["criterion"], None, None, None, False), 0.0
    anywhere = _strongest(content, gap, None)
    named = (_strongest(content, gap, reference) if reference else None) or anywhere
    assert anywhere is not None and named is not None
    weakened = verdict == "exceeds" and not gap["alarm"]
    exceeds, pair = verdict == "exceeds" and not weakened, named.pair
    worse_off, side = None, RATES[pair.metric].of
    doubted = exceeds and bool(gap["may_be_blanks"])
    if (
        exceeds
        and pair.shown
        and not doubted
        and config.audit.selected_is
        and side in ("selected", "rejected")
    ):
        lower_is_worse = (config.audit.selected_is == "good") == (side == "selected")
        worse_off = pair.lower.group if lower_is_worse else pair.higher.group
    elsewhere = anywhere.pair if exceeds and not pair.shown else None
    if weakened:
        verdict, reason = "inconclusive", "too_few_rows"
    found = Finding(
        verdict, reason, attribute, gap["criterion"], pair, worse_off, elsewhere, weakened, doubted
    )
    return found, anywhere.strength


def _as_shown(content: Content, finding: Finding) -> Finding:
    """The same verdict, with the pair that is the strongest among the groups that are shown."""
    (gap,) = content.audited("gaps", attribute=finding.attribute, criterion=finding.criterion)
    own = _finding(content, gap)[0]
    pair, claimed = own.elsewhere or own.pair, gap["verdict"] == "exceeds"
    if pair is None or (claimed and not pair.shown):
        return replace(finding, pair=None, worse_off=None, elsewhere=None, withheld=True)
    if finding.verdict == "exceeds":
        return own
    assert own.pair is not None
    return replace(finding, pair=replace(own.pair, shown=own.pair.shown and claimed))


def lead_finding(content: Content) -> Finding:
    return content.once(_lead)


def _lead(content: Content) -> Finding:
    """The most urgent verdict on the leading criterion.

    Among equals an attribute with a reference group leads, then a group column before their
    intersection, which says the same in more words, and then the strongest evidence.
    """
    config = content.config
    columns = config.data.groups if isinstance(config.data, UserTable) else content.attributes

    def rank(found: tuple[Finding, float]) -> tuple[int, bool, bool, float]:
        finding, strength = found
        unnamed = finding.attribute not in config.audit.reference
        return URGENCY.index(finding.verdict), unnamed, finding.attribute not in columns, -strength

    whole = content.whole
    gaps = whole.audited("gaps", criterion=config.criterion)
    found = min((_finding(whole, gap) for gap in gaps), key=rank)[0]
    return _as_shown(content, found) if found.pair and "gaps" in content.unveiled else found
