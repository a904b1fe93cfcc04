"""Why a gap is not `within`, in words, and what to do next."""

from typing import NamedTuple

from fairgap.assess.content import Content
from fairgap.measure.verdicts import REASONS
from fairgap.report import words


class Reason(NamedTuple):
    """`why` follows "the rule" for a degenerate one, and otherwise stands alone."""

    why: str
    next: str


_APART = "Audit a {rule} that tells people apart."
_MEND = "Look for its cause, and weigh a fix."

_WORDS = {
    "selects_nobody": Reason("selects nobody", _APART),
    "selects_everybody": Reason("selects everybody", _APART),
    "catches_no_positive": Reason("selects nobody with {positive}", _APART),
    "nearly_nobody": Reason("selects nearly nobody", _APART + "{scale}"),
    "nearly_everybody": Reason("selects nearly everybody", _APART + "{scale}"),
    "no_errors": Reason("makes no error at all", "The label has most likely leaked: {leak}."),
    "worse_than_chance": Reason(
        "does worse than chance", "It is most likely upside down: check {turn} and --positive."
    ),
    "over_tolerance": Reason("the gap is over the tolerance", _MEND),
    "under_min_ratio": Reason(
        "the lowest rate of the good outcome is under {least} of the highest", _MEND
    ),
    "rare_ratio": Reason(
        "a rare outcome is over {times} times as common in one group as in another", _MEND
    ),
    "one_sided_labels": Reason(
        "only one side of the decision has labels",
        "Lead with predictive_parity or demographic_parity, or label a sample of the other side.",
    ),
    "too_few_groups": Reason(
        "fewer than two groups have its rate",
        "Add rows or fill in blanks until two groups have it, or lead with another criterion.",
    ),
    "missing_rate": Reason(
        "a group lacks the people for its rate",
        "Add that group's missing rows or blanks, or merge it with a similar group.",
    ),
    "rare_difference": Reason(
        "a rare outcome differs between groups, perhaps by over {times} times",
        "Add rows until the ratio is known.",
    ),
    "uneven_blanks": Reason(
        "blanks fall unevenly, and could hide a gap",
        "Fill in the blanks, or find out why they are there.",
    ),
    "near_limit": Reason(
        "the gap is too near the limit", "At these rates more rows would not settle it."
    ),
    "too_few_rows": Reason("the interval is too wide", "Add rows."),
}
if _WORDS.keys() != REASONS.keys():
    raise ValueError(f"A reason lacks its words or its verdict: {_WORDS.keys() ^ REASONS.keys()}")


def reason(content: Content, name: str) -> Reason:
    config = content.config
    given_scores = config.scored and not config.trains
    fields = {
        "rule": "cut-off" if config.scored else "rule",
        "positive": words.term(content, "positive") if config.labelled else "",
        "scale": " Check that --threshold is on the scores' scale." if given_scores else "",
        "leak": "look for a feature that copies it, or that is known only afterwards"
        if config.trains
        else "check that it was not known to, or copied from, the rule",
        "turn": "--direction"
        if given_scores
        else "the features"
        if config.trains
        else "--selected",
        "least": f"{config.audit.min_ratio:g}",
        "times": f"{config.audit.rare_ratio:g}",
    }
    return Reason(*(part.format_map(fields) for part in _WORDS[name]))
