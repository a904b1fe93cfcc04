"""The recommended fix in words, with its price, and what can be done without the group."""

from collections.abc import Iterator

from fairgap.assess.assessment import Assessment, Option, option_of
from fairgap.assess.content import Content
from fairgap.config.sources import UserTable
from fairgap.data.spelling import row_count
from fairgap.measure.degeneracy import MISTAKES
from fairgap.mitigate.lineup import approach_named
from fairgap.report import words
from fairgap.report.formats import code, joined, percent, points, quoted, sentences

_NONE_CHEAP = "There is no cheap group-blind fix"


def price(content: Content, option: Option) -> str:
    """Both kinds of error against the rule in use."""
    changes = {"false positive": option.false_positives, "false negative": option.false_negatives}
    said = [
        row_count(abs(round(change)), f"{'more' if change > 0 else 'fewer'} {kind}")
        for kind, change in changes.items()
        if round(change)
    ]
    return f"{joined(said)} in 1,000 {words.unit(content)}" if said else "as many errors as now"


def _moves(option: Option) -> str:
    if option.gap is None:
        working = option.verdict not in ("degenerate", "undefined")
        return "leaves a gap whose size is withheld" if working else "has no gap to speak of"
    left = (
        points(option.gap)
        if option.gap_at_most is None
        else f"at most {points(option.gap_at_most)}"
    )
    if option.gap_in_use is None or points(option.gap_in_use) == points(option.gap):
        return f"leaves a gap of {left} points"
    return f"takes the gap from {points(option.gap_in_use)} to {left} points"


def effect(content: Content, option: Option, pause: str = "") -> str:
    """An approach's name, what it does to the leading gap, and its price."""
    name = words.approach(content.config, option.approach)
    if option.approach in content.judged[1:]:
        name = name.removesuffix(option.approach) + code(option.approach)
    if option.dropped:
        name += f" ({code(option.dropped)})"
    verdict = option.large_groups_verdict + (" in those groups" if option.thin_groups else "")
    if option.thin_groups and option.verdict != option.large_groups_verdict:
        verdict += f", {option.verdict} over all"
    return f"{name}{pause} {_moves(option)} ({verdict}), for {price(content, option)}"


def ranked_on(content: Content, option: Option) -> str:
    """The attribute, and its large groups if some are too small to rank approaches on."""
    groups = len(content.audited("counts", attribute=option.attribute))
    large = f" in its {option.groups} large groups of {groups:,}" if option.groups < groups else ""
    return code(option.attribute) + large


def _proxy(content: Content, option: Option) -> str:
    corrects = approach_named(content.config, option.approach).corrects
    return "It infers the group from the features, which may count as a proxy." if corrects else ""


def _unfitted(content: Content) -> str:
    return sentences(*(row["note"] for row in content.rows("notes", about="unfitted")))


def _best_blind(content: Content, blind: Option) -> str:
    return f"The best without the group, the {effect(content, blind, ',')}."


def _failed_correction(content: Content) -> str:
    """What the correction did, if it left a rule of no use."""
    rows = content.rows("mitigations")
    for row in rows:
        useless = row["degenerate"] or row["balanced_accuracy_low"] <= 0.5
        if useless and approach_named(content.config, row["approach"]).corrects:
            flaw = "is degenerate" if row["degenerate"] else "may be no better than chance"
            return f"the {effect(content, option_of(row, rows[0], content))}, and {flaw}"
    return ""


def _without_group(content: Content, blind: Option | None) -> str:
    """The best that needs no one's group, where that is not the fix."""
    if (unfitted := _unfitted(content)) and not (blind and blind.changes_errors):
        return unfitted
    if blind and content.rows("mitigations")[0]["degenerate"]:
        return _best_blind(content, blind)
    if (failed := _failed_correction(content)) and not (blind and blind.narrows):
        return f"{_NONE_CHEAP}: {failed}."
    if blind is None:
        return f"{_NONE_CHEAP}."
    if not blind.changes_errors:
        data = content.config.data
        same = "the one cut-off that selects as many people is the rule in use"
        if isinstance(data, UserTable) and not data.features:
            return f"Without the group, {same}. To correct by other columns, give --features."
        return f"{_NONE_CHEAP}: {same}."
    if blind.is_cheap:
        return sentences(_best_blind(content, blind), _proxy(content, blind))
    why = f"It {_loses(blind)}." if blind.narrows else "It is not shown to narrow the gap."
    best = f"{_NONE_CHEAP}: the best, the {effect(content, blind, ',')}."
    return sentences(best, why, _proxy(content, blind))


def _loses(option: Option) -> str:
    return f"loses {1 - (option.edge_kept or 0):.0%} of the rule's edge over chance"


def _fix(content: Content, fix: Option, is_blind: bool) -> str:
    who = words.people(fix.rows, content, "held-out " if content.config.trains else "")
    thin, lot = joined(map(quoted, fix.thin_groups), 2), percent(fix.randomised_share)
    group = "It uses the group when deciding, which can be unlawful."
    if is_blind:
        group = "It is group-blind."
        if not fix.is_cheap:
            group = f"It is group-blind, but not cheap: it {_loses(fix)}."
    return sentences(
        f"Fix: on {who}, by {ranked_on(content, fix)}, the {effect(content, fix)}.",
        f"It is not shown to help {thin}: too few to judge." if thin else "",
        f"It decides {lot} of people by lot." if fix.randomised_share else "",
        group,
        _proxy(content, fix),
        "It levels down: some group is worse off and none better." if fix.levels_down else "",
        f"It breaks {joined(map(words.criterion, fix.breaks))}." if fix.breaks else "",
    )


def recommendation(content: Content, assessment: Assessment) -> Iterator[str]:
    """The fix and its price, or why there is none; and what can be done without the group."""
    fix, blind, rows = assessment.fix, assessment.group_blind, content.rows("mitigations")
    if fix is not None:
        yield _fix(content, fix, fix == blind)
        if fix != blind:
            yield _without_group(content, blind)
    elif assessment.finding.may_be_blanks or content.audited("gaps", flaw=list(MISTAKES)):
        return
    elif len(rows) > 1 and assessment.verdict in ("exceeds", "degenerate"):
        aim = "be within the tolerance" if rows[0]["degenerate"] else "narrow the gap"
        yield (
            f"No fix is recommended: by {code(rows[0]['attribute'])}, no "
            f"approach is shown both to {aim} and to do better than chance."
        )
        yield _without_group(content, blind)
    elif assessment.verdict == "exceeds" and (unfitted := _unfitted(content)):
        yield unfitted
    elif (
        assessment.verdict == "inconclusive" and blind and blind.changes_errors and not blind.widens
    ):
        yield f"No fix is shown to help. {_best_blind(content, blind)}"
