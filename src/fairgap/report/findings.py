"""One gap in words: what was measured, whether it is proven, and what to do next."""

from dataclasses import dataclass

from fairgap.config.schema import Config
from fairgap.criteria import CRITERIA
from fairgap.measure.gaps import TINY
from fairgap.mitigate.lineup import lineup
from fairgap.report import words
from fairgap.report.content import Row
from fairgap.report.formats import (
    capitalised,
    count,
    fixed,
    missing,
    percent,
    points,
    quoted,
    sentences,
    span,
)

_NO_EVIDENCE = (
    "The rule is degenerate: it selects nobody or everybody, or catches no positive. "
    "A small gap is then no evidence of fairness."
)


@dataclass(frozen=True)
class Finding:
    """The sentences about one gap; any but the title and the step may be empty."""

    verdict: str
    title: str
    definition: str
    groups: str
    size: str
    proof: str
    step: str

    @property
    def body(self) -> str:
        return sentences(self.groups, self.size, self.proof)


def finding(gap_row: Row, config: Config) -> str:
    """A row of the gaps table as a short paragraph that is safe to print."""
    found = describe(gap_row, config)
    head = f"{found.title} ({found.definition}): {found.verdict}."
    return sentences(head, found.body, f"Next: {found.step}")


def describe(gap: Row, config: Config) -> Finding:
    """A row of the gaps table in parts, for a page to lay out."""
    title = f"{capitalised(words.spoken(gap['criterion']))} by {quoted(gap['attribute'])}"
    if gap["approach"] != lineup(config)[0].name:
        title += f", for {words.approach_name(gap['approach'])}"
    return Finding(
        verdict=gap["verdict"],
        title=title,
        definition=CRITERIA[gap["criterion"]].meaning,
        groups=_groups(gap, config),
        size=_size(gap, config),
        proof=sentences(_proof(gap, config), thin_group(gap, config)),
        step=_step(gap, config),
    )


def on_ratio(gap: Row, config: Config) -> bool:
    """Whether demographic parity's verdict comes from the ratio and not from the points."""
    if missing(gap["ratio"]):
        return False
    if gap["verdict"] == "exceeds":
        return bool(gap["low"] <= gap["tolerance"])
    open_ratio = gap["verdict"] == "inconclusive" and gap["ratio_low"] < config.audit.min_ratio
    return bool(open_ratio and gap["high"] <= gap["tolerance"])


def thin_group(gap: Row, config: Config) -> str:
    """The group that is too small to measure well, or that has no rate, as the reason."""
    size, verdict = gap["smallest_size"], gap["verdict"]
    if verdict in ("within", "degenerate") or missing(gap["smallest"]) or not size < TINY:
        return ""
    name, metrics = quoted(gap["smallest"]), CRITERIA[gap["criterion"]].rates
    among = words.AMONG[metrics[0]] if len(metrics) == 1 else " with one of the labels"
    if size == 0:
        effect = " and the verdict cannot be within" * (verdict == "inconclusive")
        return f"{name} has no people{among}, so its rate is undefined{effect}."
    if verdict == "undefined":
        return ""
    few = f"only {words.people(size, config, among)}"
    if words.weighted(config):
        few = f"an effective size of only {count(size)}{among}"
    if verdict == "exceeds":
        return f"{name} has {few}; the interval allows for that."
    return f"{name} has {few}, which widens the interval."


def _groups(gap: Row, config: Config) -> str:
    if missing(gap["value"]):
        return ""
    size = "weight" if words.weighted(config) else "of"
    highest, lowest = (
        f"{percent(gap[f'{side}_rate'])} for {quoted(gap[side])} "
        f"({size} {count(gap[f'{side}_people'])})"
        for side in ("highest", "lowest")
    )
    said = f"The {words.METRICS[gap['metric']]} is {highest} and {lowest}."
    if gap["verdict"] != "exceeds" or gap["metric"] == "ppv":
        return said
    reading = {
        "good": "Selection helps a person, so the lower rate is the worse one.",
        "bad": "Selection harms a person, so the higher rate is the worse one.",
    }
    return sentences(said, reading.get(config.audit.selected_is or "", ""))


def _size(gap: Row, config: Config) -> str:
    among = words.AMONG[gap["metric"]]
    who = words.people(gap["people"], config, among)
    held_out = config.trains or gap["approach"] != lineup(config)[0].name
    rows = f"{count(gap['rows'])} {'test ' * held_out}row{'s' * int(gap['rows'] != 1)}"
    if words.weighted(config):
        return f"This rests on {who}, from an effective sample of {rows}."
    if among:
        return f"This rests on {who}, out of {rows}."
    return f"This rests on {who}{' in the test rows' * held_out}."


def _proof(gap: Row, config: Config) -> str:
    verdict, limit = gap["verdict"], gap["tolerance"]
    if verdict == "degenerate":
        return _NO_EVIDENCE
    if verdict == "undefined":
        return "There is no gap to measure: fewer than two groups have the rates that it needs."

    def show(value: float) -> str:
        return points(value, limit)

    over = gap["value"] > limit + 1e-12
    observed = (
        f"The gap is {show(gap['value'])} points, {'over' if over else 'not over'} the tolerance "
        f"of {words.tolerance(limit)} ({words.level(config)} interval "
        f"{span(gap['low'], gap['high'], show)})."
    )
    truth = gap.get("truth")
    known = "" if missing(truth) else f"The true gap in the population is {points(truth)} points."
    return sentences(observed, _ratio(gap, config), _standing(gap, config, over), known)


def _ratio(gap: Row, config: Config) -> str:
    least = config.audit.min_ratio
    if missing(gap["ratio"]) or not least:
        return ""

    def show(value: float) -> str:
        return fixed(value, 2, edge=least)

    return (
        f"The lowest rate is {show(gap['ratio'])} of the highest "
        f"({span(gap['ratio_low'], gap['ratio_high'], show)}), where {least:g} is needed."
    )


def _standing(gap: Row, config: Config, over: bool) -> str:
    verdict = gap["verdict"]
    if on_ratio(gap, config):
        how = "proven too low" if verdict == "exceeds" else "not proven high enough"
        return f"The verdict turns on that ratio, which is {how}, rather than on the points."
    if verdict == "exceeds":
        return "The gap is proven: its whole interval is over the tolerance."
    if verdict == "within":
        return "The gap is proven to be within the tolerance: so is its whole interval."
    if over:
        return "That is not proven: the true gap could be within the tolerance."
    return "Parity is not proven: the true gap could be over the tolerance."


def _step(gap: Row, config: Config) -> str:
    verdict = gap["verdict"]
    if verdict == "degenerate":
        what = "choose a cut-off" if config.scored else "check the decisions, or use a rule"
        return f"{what} that tells people apart, then audit again."
    if verdict == "undefined":
        return "add rows until at least two groups have the rates, or audit another attribute."
    if verdict == "within":
        return "keep this result, and audit again when the rule or the population changes."
    if verdict == "exceeds":
        if len(lineup(config)) > 1:
            return "find out what drives the gap, and weigh the mitigations before using this rule."
        needs = "; with scores and labels, mitigations can be compared"
        return f"find out what drives the gap{needs * (not (config.scored and config.labelled))}."
    name = quoted(gap["smallest"])
    if gap["smallest_size"] == 0:
        return f"collect the missing cases for {name}, or merge it with a similar group."
    merge = f" Or merge {name} with a similar group." * int(gap["smallest_size"] < TINY)
    if missing(gap["rows_needed"]):
        return (
            "treat it as open. At these rates more rows would not settle it: the gap is too near "
            f"the limit for groups of this size.{merge}"
        )
    kind = "effective " * words.weighted(config) + "test " * config.trains
    return (
        f"collect more data. At the same rates about {count(gap['rows_needed'])} {kind}rows in "
        f"all would settle it.{merge}"
    )
