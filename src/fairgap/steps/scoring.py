"""The tables about scores: every threshold, how well they rank, and their calibration."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.data.people import Attribute, People
from fairgap.measure.calibration import (
    Bins,
    calibration_table,
    calibration_tests_table,
    reliability,
)
from fairgap.measure.counts import Tally
from fairgap.measure.curves import Curve, curve_pieces, group_curves, tally_at
from fairgap.measure.score_metrics import score_metrics_table
from fairgap.measure.scored_rows import ScoredRows, scored_rows
from fairgap.measure.tallying import persons_above
from fairgap.measure.thresholds import sweep_grid, thresholds_table
from fairgap.mitigate.approaches import CALIBRATED
from fairgap.mitigate.calibrators import calibrated_scores, calibrators_table
from fairgap.steps import fitting, rows
from fairgap.steps.declaring import each_criterion, table
from fairgap.steps.graph import Inputs, Store, step
from fairgap.steps.parquet import read_table, write_arrow
from fairgap.steps.parts import audited_curves, scored_parts
from fairgap.tables import Array, Table, length, stack, where

_GROUP = "approach attribute group"
_PROBABILITIES = np.arange(51) / 50


@table(
    "fit_policies",
    keys="group step",
    columns={"text": "group", "whole": "step", "number": "score probability"},
    reads=[fitting.fits, fitting.problems, rows.approaches],
    settings="decision.direction",
    swept=False,
    fitted=True,
)
def calibrators(config: Config, inputs: Inputs) -> Table:
    """Group calibration's `probability` from each `score` on."""
    if CALIBRATED.name not in inputs[fitting.fits]:
        return {}
    return calibrators_table(
        inputs[fitting.problems](inputs[rows.approaches][0].name)[0], config.decision.sign
    )


def _write_folds(path: Path, found: Table, inputs: Inputs) -> None:
    write_arrow(path, pa.table(found))


@step(
    reads=[fitting.fits, fitting.problems, rows.approaches],
    settings="decision.direction",
    store=Store("fit_policies", ".fairgap/calibrators.parquet", _write_folds, read_table),
)
def fold_calibrators(config: Config, inputs: Inputs) -> Table:
    """Where they are cross-fitted, the same for each `fold`, from the other folds' rows."""
    if CALIBRATED.name not in inputs[fitting.fits]:
        return {}
    _, *folds = inputs[fitting.problems](inputs[rows.approaches][0].name)
    tables = (calibrators_table(problem, config.decision.sign) for problem in folds)
    return stack({**own, "fold": np.full(length(own), at)} for at, own in enumerate(tables) if own)


@dataclass(frozen=True)
class Scores:
    """An approach's own scores, on the rows that judge it."""

    approach: str
    people: People
    score: Array
    sign: int
    probabilities: bool
    traced: Mapping[str, list[Curve]] | None = None  # by attribute, if that is done already

    @cached_property
    def curves(self) -> list[tuple[Attribute, list[Curve]]]:
        people, traced = self.people, self.traced
        return [
            (a, traced[a.name] if traced else group_curves(people, a, self.score))
            for a in people.attributes
        ]

    def tally_at(self, attribute: Attribute, curves: list[Curve], grid: Array) -> Tally:
        """The counts at each cut-off in the user's direction. Curves do not know who is who."""
        cuts, found = grid * self.sign, tally_at(curves, grid * self.sign)
        if self.people.person is None:
            return found
        return replace(found, persons=persons_above(self.people, attribute, self.score, cuts))


def in_unit_range(config: Config, score: Array) -> bool:
    """Whether given scores could be probabilities of the positive label."""
    return bool(config.decision.sign > 0 and 0 <= score.min() <= score.max() <= 1)


def are_probabilities(config: Config, score: Array) -> bool:
    if isinstance(config.data, UserTable) and config.data.probabilities is not None:
        return config.data.probabilities
    if not config.trains:
        return in_unit_range(config, score)
    from fairgap.models.estimators import gives_probabilities  # scikit-learn is slow to import

    return gives_probabilities(config.model)


@step(
    reads=[rows.approaches, scored_parts, audited_curves, calibrators, fold_calibrators],
    settings="data model decision.direction mitigate.attribute",
)
def scorers(config: Config, inputs: Inputs) -> list[Scores]:
    """The audited scores, those of the other models, and last the group-calibrated ones."""
    if not config.scored:
        return []
    parts, sign, approaches = inputs[scored_parts], config.decision.sign, inputs[rows.approaches]
    traced = {approaches[0].name: inputs[audited_curves]}
    models = (a for a in approaches if (a.given or a.training) and a.rule != "none")
    own = {a.name: parts.judging(a) for a in models}
    found = [
        Scores(name, people, score, sign, are_probabilities(config, score), traced.get(name))
        for name, (people, score) in own.items()
    ]
    if length(inputs[calibrators]):
        test, raw = parts.test(approaches[0])
        attribute = test.decided_by(config.mitigate.attribute)
        score, folds = np.full(len(raw), np.nan), inputs[fold_calibrators]
        if config.trains:
            score = calibrated_scores(inputs[calibrators], attribute, raw, sign)
        for fold in np.unique(folds.get("fold", [])):
            at = np.flatnonzero(test.fold == fold)
            score[at] = calibrated_scores(
                where(folds, folds["fold"] == fold), attribute[at], raw[at], sign
            )
        if np.isnan(score).any():
            kept = np.flatnonzero(~np.isnan(score))
            test, score = test.take(kept), score[kept]
        found.append(Scores(CALIBRATED.name, test, score, 1, probabilities=True))
    return found


@table(
    "sweep_thresholds",
    keys="approach attribute threshold",
    columns={
        "text": "approach attribute",
        "number": "threshold accuracy accuracy_low accuracy_high selection_rate "
        + each_criterion("", "_low", "_high")
        + " *",
        "count": "rows",
        "flag": "degenerate",
    },
    reads=[scorers, fitting.fits],
    settings="thresholds audit.confidence audit.criteria",
)
def thresholds(config: Config, inputs: Inputs) -> Table:
    """Accuracy and the gaps over a grid of cut-offs, for each approach with scores of its own.
    Group calibration's are probabilities, of the `rows` whose group has a calibrator."""
    tables, grid = [], _PROBABILITIES
    for own in inputs[scorers]:
        if own.approach != CALIBRATED.name:
            used = inputs[fitting.fits][own.approach].rule.shared * own.sign
            grid = sweep_grid(config.thresholds, own.score * own.sign, used)
        elif config.thresholds.grid and inputs[scorers][0].probabilities:
            grid = np.union1d(grid, [0.5])
        else:
            grid = _PROBABILITIES
        tables += [
            thresholds_table(own.approach, a, own.tally_at(a, curves, grid), grid, config.audit)
            for a, curves in own.curves
        ]
    return stack(tables)


def _curve(config: Config, inputs: Inputs, most: float) -> Iterator[Table]:
    if not config.scored:
        return iter([{}])
    audited, traced = inputs[rows.approaches][0], inputs[audited_curves]
    curves = {
        (audited.name, a.name, group): own
        for a in inputs[rows.data].attributes
        for group, own in zip(a.groups, traced[a.name], strict=False)
    }
    return curve_pieces(curves, config.decision.sign, config.labelled, most)


@table(
    "trace_curve",
    keys=f"{_GROUP} selected",
    columns={"text": _GROUP, "number": "threshold selected tp? fp? fn? tn?"},
    reads=[rows.data, rows.approaches, audited_curves],
    settings="data decision.direction",
    swept=False,
    row_level=True,
    pieces=_curve,
)
def curve(config: Config, inputs: Inputs) -> Table:
    """The audited scores' counts at every distinct score. An infinite `threshold` selects
    nobody."""
    return next(_curve(config, inputs, np.inf))


class Binned(NamedTuple):
    """One attribute's known groups. There are reliability bins if the scores are probabilities."""

    names: tuple[str, str, tuple[str, ...]]  # of the approach, the attribute and its groups
    curves: list[Curve]
    rows: list[ScoredRows | None]
    bins: Bins | None


@step(reads=[scorers], settings="data calibration")
def binned(config: Config, inputs: Inputs) -> list[Binned]:
    found = []
    for own in inputs[scorers] if config.labelled else []:
        for attribute, (*curves, _) in own.curves:
            scored = scored_rows(own.people, attribute, own.score, curves)
            bins = reliability(curves, scored, config.calibration) if own.probabilities else None
            found.append(
                Binned((own.approach, attribute.name, attribute.groups), curves, scored, bins)
            )
    return found


@table(
    "measure_scores",
    keys=f"{_GROUP} metric",
    columns={"text": f"{_GROUP} metric", "number": "value low high noise_floor"},
    reads=[binned],
    settings="audit.confidence",
)
def score_metrics(config: Config, inputs: Inputs) -> Table:
    """Each group's `auc`, and for probabilities its `brier` score and `ece`, with the
    `noise_floor` that perfect scores would show."""
    return stack(
        score_metrics_table(*own.names, own.curves, own.rows, own.bins, config.audit.alpha)
        for own in inputs[binned]
    )


@table(
    "measure_scores",
    keys=f"{_GROUP} bin",
    columns={
        "text": _GROUP,
        "whole": "bin",
        "count": "rows",
        "number": "predicted observed low high",
    },
    reads=[binned],
    settings="audit.confidence",
)
def calibration(config: Config, inputs: Inputs) -> Table:
    """Reliability bins, for probabilities."""
    return stack(
        calibration_table(*own.names, own.bins, config.audit.alpha)
        for own in inputs[binned]
        if own.bins is not None
    )


@table(
    "measure_scores",
    keys=_GROUP,
    columns={
        "text": _GROUP,
        "count": "rows",
        "number": "predicted observed p_value",
        "flag": "miscalibrated",
    },
    reads=[binned],
    settings="audit.confidence",
)
def calibration_tests(config: Config, inputs: Inputs) -> Table:
    """Whether each group's probabilities are shown to be miscalibrated."""
    return stack(
        calibration_tests_table(*own.names, own.curves, own.rows, own.bins, config.audit.alpha)
        for own in inputs[binned]
        if own.bins is not None
    )
