"""What the mitigation table supports, and no more."""

from dataclasses import dataclass

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.criteria import CRITERIA
from fairgap.measure.gaps import TINY
from fairgap.mitigate.approaches import (
    SINGLE,
)
from fairgap.report import words
from fairgap.report.content import Content, Row
from fairgap.report.findings import thin_group
from fairgap.report.formats import (
    capitalised,
    fixed,
    flag,
    joined,
    missing,
    percent,
    points,
    quoted,
    sentences,
    signed,
    signed_points,
    span,
    with_span,
)

_VERDICTS = {
    "within": "proven within the tolerance",
    "inconclusive": "not proven within the tolerance",
    "exceeds": "still proven over the tolerance",
    "undefined": "which cannot be judged",
}


@dataclass(frozen=True)
class Conclusion:
    """The approaches that it names, its short answer, and the paragraphs that support that."""

    recommended: str | None
    group_blind: str | None
    answer: str
    reasons: list[str]
    cautions: list[str]


def flaws(row: Row) -> list[str]:
    """The warnings that belong beside an approach wherever it is listed."""
    found = {
        "tuned on test": flag(row["tuned_on_test"]),
        "degenerate": flag(row["degenerate"]),
        "may be chance": not flag(row["degenerate"]) and not _beats_chance(row),
        "levels down": flag(row["levels_down"]),
    }
    return [name for name, holds in found.items() if holds]


def limits(row: Row, column: str) -> tuple[float, float, float]:
    """A column of a wide table with the two beside it that hold its interval."""
    return row[column], row[f"{column}_low"], row[f"{column}_high"]


def conclude(content: Content) -> Conclusion | None:
    """The conclusion, if there are approaches to compare."""
    config, rows = content.config, content.rows("mitigations")
    if len(rows) < 2:
        return None
    base = rows[0]
    usable = [row for row in rows[1:] if not (row["degenerate"] or row["tuned_on_test"])]
    fixes = sorted((r for r in usable if _is_fix(r, base, config)), key=lambda r: _rank(r, config))
    best = next(iter(fixes), None)
    cheapest = sorted(
        (row for row in usable if row["balanced_accuracy"] > 0.5), key=lambda row: row["cost"]
    )
    blind = next((row for row in [*fixes, *cheapest] if row["group_blind"]), None)
    reasons = [
        _degenerate_base(base),
        _blind(blind, best, base, config),
        _alike(usable, base, config),
        _thin(content, base["attribute"], [best] if best else usable),
    ]
    return Conclusion(
        recommended=best["approach"] if best else None,
        group_blind=blind["approach"] if blind else None,
        answer=sentences(
            _answer(best, base, config), "" if best else _among_large(usable, content)
        ),
        reasons=list(filter(None, reasons)),
        cautions=_cautions(rows),
    )


def _names(rows: list[Row]) -> str:
    return joined(words.approach_name(row["approach"]) for row in rows)


def _beats_chance(row: Row) -> bool:
    """Guessing has a balanced accuracy of one half."""
    return bool(row["balanced_accuracy_low"] > 0.5)


def _narrows(row: Row, base: Row, criterion: str) -> bool:
    """A degenerate rule's gap is no yardstick, so against it only the tolerance counts."""
    if base["degenerate"]:
        return bool(row[f"{criterion}_verdict"] == "within")
    return bool(row[f"{criterion}_change_high"] < 0)


def _is_within(row: Row, config: Config) -> bool:
    return bool(row[f"{config.criterion}_verdict"] == "within")


def _is_fix(row: Row, base: Row, config: Config) -> bool:
    needed = not _is_within(base, config)
    return needed and _beats_chance(row) and _narrows(row, base, config.criterion)


def _rank(row: Row, config: Config) -> tuple[int, float, bool, float]:
    """The firmest verdict; then the least excess, no levelling down, and the lowest cost."""
    verdict = list(_VERDICTS).index(row[f"{config.criterion}_verdict"])
    excess = max(row[config.criterion] - config.audit.tolerance, 0)
    return verdict, excess, flag(row["levels_down"]), row["cost"]


def _answer(best: Row | None, base: Row, config: Config) -> str:
    criterion = config.criterion
    gap = f"the {words.spoken(criterion)} gap by {quoted(base['attribute'])}"
    if best is not None:
        return (
            f"The best-supported way to narrow {gap} is {words.the(best['approach'])}, which uses "
            f"the group {words.USES[best['uses_group']]}. {_effect(best, base, config)}"
        )
    if _is_within(base, config):
        return f"No mitigation is needed for {gap}: it is within the tolerance on the test rows."
    if base[f"{criterion}_verdict"] == "undefined":
        return f"No approach is recommended: {gap} cannot be measured on the test rows."
    aim = f"keep {gap} within the tolerance" if base["degenerate"] else f"narrow {gap}"
    return (
        f"No approach is recommended: on the test rows, none is shown both to {aim} and to do "
        "better than chance."
    )


def _among_large(usable: list[Row], content: Content) -> str:
    """Where tiny groups blur every comparison, what the others show."""
    config, base = content.config, content.rows("mitigations")[0]
    groups = len(content.audited("counts", attribute=base["attribute"]))
    settled = base[f"{config.criterion}_verdict"] in ("within", "degenerate")
    if settled or not 2 <= base.get("large_groups", 0) < groups:
        return ""
    narrowing = [r for r in usable if _beats_chance(r) and r["large_groups_gap_change_high"] < 0]
    if not narrowing:
        return ""
    best = min(narrowing, key=lambda row: (row["large_groups_gap"], row["cost"]))
    change = with_span(*limits(best, "large_groups_gap_change"), signed_points)
    return (
        f"Tiny groups blur that comparison. Among the {base['large_groups']} of {groups} groups "
        f"with at least {TINY} test rows of each label, {words.the(best['approach'])}, which uses "
        f"the group {words.USES[best['uses_group']]}, narrows the gap most: from "
        f"{points(base['large_groups_gap'])} to {points(best['large_groups_gap'])} points, a "
        f"change of {change}, as its {words.cost_name(config)} goes from {fixed(base['cost'])} "
        f"to {fixed(best['cost'])}."
    )


def _effect(row: Row, base: Row, config: Config) -> str:
    criterion = config.criterion
    value, low, high = limits(row, criterion)
    gap = ""
    if not missing(value):
        verdict = _VERDICTS[row[f"{criterion}_verdict"]]
        gap = f"Its gap is {points(value)} points ({span(low, high, points)}), {verdict}"
        if not base["degenerate"]:
            change = with_span(*limits(row, f"{criterion}_change"), signed_points)
            gap += f"; the change from the {words.approach_name(base['approach'])} is {change}"
        gap += "."
    against, column = words.approach_name(base["approach"]), "cost_change"
    if "price" in row and row["approach"] != SINGLE.name:
        against, column = "best single threshold", "price"
    cost = (
        f"Its {words.cost_name(config)} is {fixed(row['cost'])}, a difference of "
        f"{with_span(*limits(row, column), signed)} from the {against}."
    )
    others = [c for c in CRITERIA if c != criterion and row[f"{c}_verdict"] == "exceeds"]
    return sentences(
        gap,
        cost,
        f"It exceeds the tolerance on {joined(map(words.spoken, others))}." if others else "",
        "It levels down." * flag(row["levels_down"]),
    )


def _degenerate_base(base: Row) -> str:
    if not base["degenerate"]:
        return ""
    does = words.degeneracy(base["selection_rate"], 1)
    return (
        f"The {words.approach_name(base['approach'])} {does} in the test rows, so neither its gaps "
        f"nor its accuracy of {percent(base['accuracy'])} can be a standard for the others."
    )


def _blind(blind: Row | None, best: Row | None, base: Row, config: Config) -> str:
    if blind is None:
        return "No group-blind option is usable here."
    lead = f"The best group-blind option is {words.the(blind['approach'])}"
    if blind is best:
        return f"{lead} as well: it needs no one's group when a decision is made."
    if _is_fix(blind, base, config):
        return f"{lead}. {_effect(blind, base, config)}"
    doubts = ["not shown to do better than chance"] * (not _beats_chance(blind))
    if not (_is_within(base, config) or _narrows(blind, base, config.criterion)):
        doubts.append(f"not shown to {'close' if base['degenerate'] else 'narrow'} the gap")
    caveat = f", but it is no fix: it is {joined(doubts)}" if doubts else ""
    return f"{lead}, by {words.cost_name(config)}{caveat}. {_effect(blind, base, config)}"


def _alike(usable: list[Row], base: Row, config: Config) -> str:
    """The approaches whose paired intervals include no change."""

    def undecided(column: str, rows: list[Row]) -> list[Row]:
        return [r for r in rows if column in r and r[f"{column}_low"] <= 0 <= r[f"{column}_high"]]

    def tell(rows: list[Row], other: str, figure: str) -> str:
        names = "any of the approaches" if len(rows) == len(usable) > 3 else _names(rows)
        return f"The data cannot tell {names} apart from the {other} in {figure}."

    in_cost = undecided("price", [row for row in usable if row["approach"] != SINGLE.name])
    in_gap = [] if base["degenerate"] else undecided(f"{config.criterion}_change", usable)
    return sentences(
        tell(in_cost, "single threshold", words.cost_name(config)) if in_cost else "",
        tell(in_gap, words.approach_name(base["approach"]), "the gap") if in_gap else "",
    )


def _thin(content: Content, attribute: str, rows: list[Row]) -> str:
    """The group whose few test rows leave these approaches' gaps unsettled."""
    config, names = content.config, [row["approach"] for row in rows]
    gap = content.first(
        "gaps",
        approach=names,
        attribute=attribute,
        criterion=config.criterion,
        verdict="inconclusive",
    )
    thin = thin_group(gap, config) if gap else ""
    crossed = isinstance(config.data, UserTable) and attribute not in config.data.groups
    means = (
        "Setting mitigate.attribute to one group column"
        if crossed
        else "Merging small groups (data.merge)"
    )
    advice = f"{means} gives larger groups." * isinstance(config.data, UserTable)
    return thin and sentences(f"In the test rows, {thin}", advice)


def _cautions(rows: list[Row]) -> list[str]:
    meanings = {
        "tuned on test": "A rule fitted on the rows that judge it looks better than it is",
        "degenerate": "To select nobody or everybody, or catch no positive, is not fairness",
        "may be chance": "The data does not show a gain over guessing",
        "levels down": "The gap narrows because some group is worse off and none better off",
    }
    found = {row["approach"]: flaws(row) for row in rows}
    return [
        f"{capitalised(flaw)}: {_names(flawed)}. {meaning}."
        for flaw, meaning in meanings.items()
        if (flawed := [row for row in rows if flaw in found[row["approach"]]])
    ]
