"""The tables that set the approaches side by side."""

import numpy as np

from fairgap.config.schema import Config
from fairgap.measure.degeneracy import MISTAKES
from fairgap.mitigate.comparison import mitigations_table
from fairgap.mitigate.frontier import HeldOut, frontier_table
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
                "selection_rate randomised_share accuracy_loss_points price? price_low? "
                "price_high? tpr_* *_truth",
            ]
        ),
    },
    reads=[deciding.decisions, measuring.gaps, measuring.found_blanks, true_tally],
    settings="data seed split.test_share bootstrap audit mitigate",
    fitted=True,
    of_all="*_verdict degenerate levels_down recommended best_group_blind large_groups",
)
def mitigations(config: Config, inputs: Inputs) -> Table:
    """Every approach on the same test rows, with its change from the audited one, its `price`
    over the single threshold, and each group's true positive rate. One at most is `recommended`."""
    decided = inputs[deciding.decisions]
    if decided.audited.given and len(decided.approaches) == 1:
        return {}
    test, _ = decided.parts.test(decided.audited)
    attribute, gaps = test.attribute(config.mitigate.attribute).name, inputs[measuring.gaps]
    audited = (gaps["approach"] == decided.audited.name) & (gaps["attribute"] == attribute)
    (at,) = np.flatnonzero(audited & (gaps["criterion"] == config.criterion))
    unsound = gaps["may_be_blanks"][at] or gaps["flaw"][at] in MISTAKES
    wanted = gaps["verdict"][at] not in ("within", "undefined") and not unsound
    blanks = inputs[measuring.found_blanks].get(attribute)
    in_doubt = None if blanks is None else blanks.in_doubt(config.split.test_share)
    return mitigations_table(
        test, decided.approaches, decided.on_test, config, wanted, in_doubt, inputs[true_tally]
    )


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
    test = HeldOut(*decided.parts.test(decided.audited), config)
    problem = inputs[deciding.problems](decided.audited.name)
    return stack(frontier_table(criterion, problem, test, config) for criterion in criteria)
