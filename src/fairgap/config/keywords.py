"""The setting behind each flag of `fairgap audit` and each keyword of the Python interface."""

from collections.abc import Collection, Mapping
from typing import Any

from fairgap.errors import InputError

_SECTIONS = {
    "data": "path sheet header encoding where unknown known categories groups label positive "
    "negative label_at_least true_label score decision selected rejected features "
    "probabilities count selected_count weight id within control bands merge",
    "decision": "threshold top direction",
    "audit": "criterion tolerance confidence selected_is reference gate alarm",
    "mitigate": "fp_cost fn_cost budget plain min_class",
}
SETTING_OF = {
    **{name: f"{section}.{name}" for section, names in _SECTIONS.items() for name in names.split()},
    "search": "pockets.columns",
    "seed": "seed",
}
_CUT_OFFS = {"decision.threshold", "decision.top"}


def keyword_settings(keywords: Mapping[str, Any], others: Collection[str]) -> dict[str, Any]:
    """Dotted settings for the keywords that were given, beside the `others` that were set."""
    given = dict(keywords)
    rules = [name for name in ("threshold", "top") if name in given]
    if len(rules) > 1:
        raise InputError("Give a threshold or a top share, not both.")
    if (rules or "direction" in given) and {"decision", "selected_count"} & given.keys():
        raise InputError("A threshold, top share or direction applies to scores, not decisions.")
    if (rules or "direction" in given) and {"score", "features"}.isdisjoint(given) and not others:
        raise InputError("A threshold, top share or direction needs --score or --features.")
    if "score" in given and "decision" not in given and not rules and _CUT_OFFS.isdisjoint(others):
        raise InputError(
            "Say which scores are selected: give --threshold (a number, or median) or --top."
        )
    if isinstance(given.get("reference"), str | int):
        groups = given.get("groups", [])
        groups = [groups] if isinstance(groups, str) else groups
        if len(groups) != 1:
            raise InputError("With several group columns, give the reference as COLUMN=GROUP.")
        given["reference"] = {groups[0]: given["reference"]}
    if twice := [name for name in given if SETTING_OF[name] in others]:
        raise InputError(f"{twice[0]} is also given as {SETTING_OF[twice[0]]}. Give it once.")
    return {SETTING_OF[name]: value for name, value in given.items()}
