"""The tables that set the approaches side by side."""

from fairgap.config.schema import Config
from fairgap.measure.curves import group_curves
from fairgap.mitigate.comparison import mitigations_table
from fairgap.mitigate.frontier import frontier_table
from fairgap.mitigate.recommending import recommend
from fairgap.steps import deciding, measuring
from fairgap.steps.declaring import each_criterion, table
from fairgap.steps.graph import Inputs
from fairgap.steps.truth import true_tally
from fairgap.tables import Table, stack

_LIMITS = ("", "_low", "_high")
_CHANGES = ("_change", "_change_low", "_change_high")
_PERCENTILES = ("_bootstrap_low", "_bootstrap_high")


def _each(names: str, *suffixes: str) -> str:
    return " ".join(name + suffix for name in names.split() for suffix in suffixes)


@table(
    "compare_mitigations",
    keys="approach attribute",
    columns={
        "text": f"approach attribute uses_group {each_criterion('_verdict')}",
        "flag": "group_blind tuned_on_test degenerate levels_down recommended best_group_blind",
        "count": "rows fp fn",
        "whole": "large_groups",
        "number": " ".join(
            [
                _each("accuracy balanced_accuracy cost", *_LIMITS, *_CHANGES),
                each_criterion(*_LIMITS, *_CHANGES, *_PERCENTILES),
                _each("large_groups_gap", "", *_CHANGES, *_PERCENTILES),
                "selection_rate accuracy_loss_points price? price_low? price_high? tpr_* *_truth",
            ]
        ),
    },
    reads=[deciding.decisions, measuring.gaps, true_tally],
    settings="data seed bootstrap audit mitigate",
    fitted=True,
)
def mitigations(config: Config, inputs: Inputs) -> Table:
    """Every approach on the same test rows, with its change from the audited one, its `price`
    over the single threshold, and each group's true positive rate. One at most is `recommended`."""
    decided = inputs[deciding.decisions]
    if decided.audited.given and len(decided.approaches) == 1:
        return {}
    test, _ = decided.parts.test(decided.audited)
    found = mitigations_table(test, decided.approaches, decided.on_test, config, inputs[true_tally])
    gaps = inputs[measuring.gaps]
    audited = (gaps["approach"] == decided.audited.name) & (
        gaps["attribute"] == found["attribute"][0]
    )
    verdict = gaps["verdict"][audited & (gaps["criterion"] == config.criterion)].item()
    return found | recommend(found, verdict, config)


@table(
    "trace_frontier",
    keys="criterion tolerance",
    columns={
        "text": "criterion",
        "number": f"tolerance {_each('gap cost accuracy', *_LIMITS)} fitted_gap fitted_cost "
        "fitted_accuracy",
        "flag": "degenerate",
    },
    reads=[deciding.decisions, deciding.problems],
    settings="seed bootstrap audit.confidence mitigate",
    fitted=True,
)
def frontier(config: Config, inputs: Inputs) -> Table:
    """Each policy's held-out gap, cost and accuracy as its tolerance moves. The `fitted_gap`
    leaves out thin groups."""
    decided = inputs[deciding.decisions]
    criteria = [a.criterion for a in decided.approaches if a.criterion and not a.plain]
    if not (criteria and config.mitigate.frontier):
        return {}
    people, score = decided.parts.test(decided.audited)
    test = group_curves(people, people.attribute(config.mitigate.attribute), score)
    problem = inputs[deciding.problems](decided.audited.name)
    return stack(frontier_table(criterion, problem, test, config) for criterion in criteria)
