"""`fairgap.fit_policy`: the optimal decision rule for a scored, labelled DataFrame."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from fairgap.api.inputs import Names, Values, read_inputs
from fairgap.data.frames import Frame, as_frame
from fairgap.data.scale import Scale
from fairgap.deploy.building import as_policy
from fairgap.deploy.policy import Policy
from fairgap.errors import InputError, choices, listing
from fairgap.mitigate.approaches import GIVEN, MITIGATIONS
from fairgap.mitigate.describing import describe_fit
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.rules import tally_rules

_OWN_KEYWORDS = ("df", "criterion", "tolerance", "randomise")


def fit_policy(
    df: Frame,
    *,
    groups: Names,
    label: str,
    score: str,
    criterion: str = "equalized_odds",
    tolerance: float = 0.0,
    fp_cost: float | None = None,
    fn_cost: float | None = None,
    budget: float | None = None,
    randomise: bool = True,
    weight: str | None = None,
    count: str | None = None,
    positive: object = None,
    negative: object = None,
    where: Values | None = None,
    unknown: Values | None = None,
    known: Values | None = None,
    direction: Literal["higher", "lower"] | None = None,
    bands: Mapping[str, Sequence[object]] | None = None,
    merge: Mapping[str, Mapping[str, Sequence[object]]] | None = None,
    min_class: int | None = None,
    seed: int | None = None,
) -> Policy:
    """Fit the cheapest rule whose gap on these rows is at most `tolerance`.

    Judge it on other rows: `fairgap.audit(...).mitigations` fits and judges on separate parts.

    Args:
        criterion: A criterion to equalise, `single_threshold` for the best group-blind cut-off, or
            `group_calibration`.
        fp_cost, fn_cost: The cost of each kind of error. With neither, balanced error.
        budget: The largest share of people that may be selected.
        randomise: If false, one cut-off a group; `policy.fitted.gap` is the gap that it reaches.
        weight: A column of weights. Whole numbers are read as counts of people.
        min_class: A group with fewer positives or negatives gets the shared cut-off.

    Raises:
        InputError: if a keyword or a column is not as it should be, or the request is infeasible.
    """
    keywords = {name: value for name, value in locals().items() if name not in _OWN_KEYWORDS}
    fitting = [a for a in MITIGATIONS if a.training is None and callable(a.rule)]
    valid = {approach.name: approach for approach in fitting if not approach.plain}
    if criterion not in valid:
        raise InputError(f"There is no policy for {criterion!r}. {choices(criterion, valid)}")
    config, people = read_inputs(
        as_frame(df), {**keywords, "threshold": 0}, {"mitigate.tolerance": tolerance}
    )
    if people.weight is not None and (people.weight == np.floor(people.weight)).all():
        people = replace(people, survey=False)
    assert people.score is not None
    approach = valid[criterion]
    if approach.criterion is not None and not randomise:
        approach = next(a for a in fitting if a.plain and a.criterion is approach.criterion)
    approach = replace(approach, scores=GIVEN.name)
    assert callable(approach.rule)
    problem = Problem.of(people, people.attribute(None), people.score, config.mitigate)
    rule = approach.rule(problem)
    fitted = describe_fit(
        tally_rules([rule], problem.groups, problem.curves)[0],
        problem.covered,
        approach.criterion,
        config,
    )
    if budget is not None and fitted.selection_rate == 0:
        raise InputError(
            f"Within a budget of {budget:g} the best rule selects nobody: the top scores are tied "
            "beyond it, or their errors cost too much. Raise the budget, or change the costs."
        )
    notes = list(people.notes)
    if rule.thin:
        notes.append(f"Too thin for their own cut-off, and unconstrained: {listing(rule.thin)}.")
    if fitted.degenerate:
        notes.append(
            "Degenerate: it selects nearly nobody or everybody, makes no error, or does worse "
            "than chance, so its gap shows no fairness."
        )
    scale = Scale.of(people.score, people.counts, config.decision.sign)
    return as_policy(approach, rule, people, config, scale, fitted).model_copy(
        update={"notes": notes}
    )
