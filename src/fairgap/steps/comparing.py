"""The tables that set the approaches side by side."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.measure.degeneracy import MISTAKES
from fairgap.mitigate.comparison import mitigations_table
from fairgap.mitigate.frontier import HeldOut, frontier_table, policy_frontiers
from fairgap.mitigate.paired import Paired
from fairgap.steps import correcting, counting, deciding, fitting, measuring, rows
from fairgap.steps.declaring import Declare, each_criterion, table
from fairgap.steps.graph import Inputs, Step, step
from fairgap.steps.truth import truths
from fairgap.tables import Table, stack

_LIMITS = ("", "_low", "_high")
_CHANGES = ("_change", "_change_low", "_change_high")
_PERCENTILES = ("_bootstrap_low", "_bootstrap_high")


def _each(names: str, *suffixes: str) -> str:
    return " ".join(name + suffix for name in names.split() for suffix in suffixes)


@step(reads=[deciding.decisions], settings="data audit mitigate")
def paired(config: Config, inputs: Inputs) -> Callable[[str], Paired] | None:
    """By attribute, every approach on the held-out people. None if there is nothing to compare."""
    decided = inputs[deciding.decisions]
    alone = decided.audited.given and len(decided.approaches) == 1
    if alone or not len(decided.held_out):
        return None
    people = decided.held_out
    chances = [*decided.compared.values()]
    saved = [*decided.as_saved.values()]
    return cache(
        lambda name: Paired(
            people, people.attribute(name), decided.approaches, chances, saved, config
        )
    )


@table(
    "compare_mitigations",
    keys="approach attribute",
    columns={
        "text": "approach attribute uses_group thin_groups large_groups_verdict "
        + each_criterion("_verdict")
        + " *_verdict",
        "flag": "group_blind tuned_on_test cross_fitted degenerate levels_down "
        "narrows recommended best_group_blind",
        "count": "rows labelled fp fn",
        "whole": "large_groups",
        "number": " ".join(
            [
                _each("accuracy balanced_accuracy cost", *_LIMITS, *_CHANGES),
                each_criterion(*_LIMITS, *_CHANGES, *_PERCENTILES),
                _each("large_groups_gap", *_LIMITS, *_CHANGES, *_PERCENTILES),
                "selection_rate randomised_share accuracy_loss_points price? price_low? "
                "price_high? tpr_* *_truth *",
            ]
        ),
    },
    reads=[
        deciding.decisions,
        paired,
        measuring.gaps,
        counting.found_blanks,
        counting.cell_draws,
        truths,
        rows.data,
    ],
    settings="data seed split.test_share bootstrap audit mitigate",
    fitted=True,
    of_all="*_verdict degenerate levels_down narrows recommended best_group_blind "
    "large_groups thin_groups",
)
def mitigations(config: Config, inputs: Inputs) -> Table:
    """Every approach on the same held-out people, with its change from the audited one, its `price`
    over the single threshold, and each group's true positive rate. Approaches are ranked on the
    `large_groups`, and `thin_groups` lists the others. One that `narrows` is shown to. One at most
    is `recommended`."""
    decided, compare = inputs[deciding.decisions], inputs[paired]
    if compare is None or not config.labelled:
        return {}
    people = decided.held_out
    attribute, gaps = people.attribute(config.mitigate.attribute).name, inputs[measuring.gaps]
    audited = (gaps["approach"] == decided.audited.name) & (gaps["attribute"] == attribute)
    (at,) = np.flatnonzero(audited & (gaps["criterion"] == config.criterion))
    # Labels on one side only say nothing of any rule's errors.
    if (gaps["reason"][audited] == "one_sided_labels").any() and decided.approaches[-1].given:
        return {}
    unsound = gaps["may_be_blanks"][at] or gaps["flaw"][at] in MISTAKES
    wanted = gaps["verdict"][at] not in ("within", "undefined") and not unsound
    blanks = inputs[counting.found_blanks].get((decided.audited.name, attribute))
    own = compare(attribute)
    share = rows.held_out_share(config, inputs[rows.data])
    in_doubt = None if blanks is None else blanks.in_doubt(own.counts.known, share)
    truth = inputs[truths].get(attribute)
    return mitigations_table(
        own, config, wanted, in_doubt, truth and truth.shares, inputs[counting.cell_draws]
    )


@table(
    "compare_mitigations",
    keys="approach attribute measure",
    columns={
        "text": "approach against attribute measure shown",
        "whole": "large_groups",
        "number": "value low high large_value large_low large_high",
    },
    reads=[rows.data, paired],
    settings="data audit mitigate",
    fitted=True,
    of_all="shown large_groups",
)
def changes(config: Config, inputs: Inputs) -> Table:
    """Each approach less the one that it is set `against`, on the same people: in every gap, and in
    `accuracy`, `selection_rate`, `cost` and your own metrics. The leading gap is also given among
    the large groups, where a given challenger's may be `shown` to be narrower or wider, allowing
    for all that were tried."""
    compare, attributes = inputs[paired], inputs[rows.data].attributes
    return {} if compare is None else stack(compare(own.name).table() for own in attributes)


def _frontier(*reads: Step[Any]) -> Declare:
    return table(
        "trace_frontier",
        keys="criterion tolerance",
        columns={
            "text": "criterion",
            "number": f"tolerance {_each('gap cost accuracy', *_LIMITS)} fitted_gap fitted_cost "
            "fitted_accuracy",
            "flag": "degenerate",
        },
        reads=[deciding.decisions, *reads],
        settings="data seed split.folds bootstrap mitigate audit.confidence audit.criterion "
        "audit.criteria",
        fitted=True,
    )


@_frontier(fitting.problems)
def frontier(config: Config, inputs: Inputs) -> Table:
    """Each policy's held-out cost, accuracy and gap among the large groups, as its tolerance moves.
    The `fitted_gap` is among the groups that have their own cut-offs."""
    decided = inputs[deciding.decisions]
    criteria = [a.criterion for a in decided.approaches if a.criterion and not a.plain]
    if not (criteria and config.mitigate.frontier):
        return {}
    held_out = HeldOut(*decided.parts.held_out(decided.audited), config)
    problems = inputs[fitting.problems](decided.audited.name)
    return stack(policy_frontiers(criteria, problems, held_out, config))


@_frontier(correcting.corrected)
def blind_frontier(config: Config, inputs: Inputs) -> Table:
    """The same for `blind_correction`, on the leading criterion."""
    decided, found = inputs[deciding.decisions], inputs[correcting.corrected]
    if found is None or not config.mitigate.frontier:
        return {}
    people, score = decided.parts.held_out(decided.audited)
    selected = found.frontier[:, found.frontier.shape[1] - len(people) :]
    judged = HeldOut(people, score, config).count(((own, 1) for own in selected), "blind")
    return frontier_table(config.leading, found.fitted[1:], found.covered, judged, config)
