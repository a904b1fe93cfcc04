"""A study's result tables, by name."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import pandas as pd

from fairgap.data.people import Attribute
from fairgap.measure.bootstrap import bootstrap_table, cell_replicates, row_replicates
from fairgap.measure.calibration import (
    Bins,
    calibration_table,
    calibration_tests_table,
    reliability,
)
from fairgap.measure.contrasts import contrasts_table
from fairgap.measure.counts import Counts, counts_table, totals_table
from fairgap.measure.curves import curve_frame, group_curves
from fairgap.measure.gaps import gaps_table
from fairgap.measure.rates import rates_table
from fairgap.measure.ratios import ratios_table
from fairgap.measure.score_metrics import score_metrics_table
from fairgap.measure.strata import strata_table
from fairgap.measure.thresholds import sweep_grid, thresholds_table
from fairgap.mitigate.comparison import mitigations_table
from fairgap.mitigate.frontier import frontier_table
from fairgap.names import CALIBRATED, POLICY_CRITERIA
from fairgap.study import describing
from fairgap.study.columns import POCKET_TABLES, empty_table
from fairgap.study.pockets import pocket_tables
from fairgap.study.study import Study
from fairgap.tables import Array, Table, length, stack


class Results:
    """Computes each of a study's tables on first use."""

    def __init__(self, study: Study) -> None:
        self.study, self.config, self.alpha = study, study.config, study.config.audit.alpha
        self._tables: dict[str, Table] = {}

    def table(self, name: str) -> Table:
        """The table of that name. One that does not apply has its columns and no rows."""
        if name not in self._tables:
            if name in POCKET_TABLES:
                table = self._pockets.get(name, {})
            elif name in _OF_STUDY:
                table = _OF_STUDY[name](self.study)
            else:
                table = stack(getattr(self, f"_{name}")())
            self._tables[name] = table if length(table) else empty_table(name)
        return self._tables[name]

    def curve(self) -> pd.DataFrame:
        """The audited scores' exact counts at every threshold. It is as long as the data."""
        study, approach = self.study, self.config.audited
        if not self.config.scored:
            return pd.DataFrame(columns=["approach", "attribute", "group", "threshold", "selected"])
        curves = {a.name: (a.groups, study.curves(approach, a.name)) for a in self._attributes}
        return curve_frame(approach, curves, self.config.decision.sign, self.config.labelled)

    @property
    def _attributes(self) -> tuple[Attribute, ...]:
        return self.study.people.attributes

    @cached_property
    def _pockets(self) -> Mapping[str, Table]:
        return pocket_tables(self.study)

    def _counts(self) -> Iterator[Table]:
        return map(counts_table, self.study.counts)

    def _totals(self) -> Iterator[Table]:
        return map(totals_table, self.study.counts)

    def _rates(self) -> Iterator[Table]:
        return (rates_table(c, self.alpha, self.study.true_tally) for c in self.study.counts)

    def _gaps(self) -> Iterator[Table]:
        return (gaps_table(c, self.config.audit, self.study.true_tally) for c in self.study.counts)

    def _ratios(self) -> Iterator[Table]:
        return (ratios_table(counts, self.config.audit) for counts in self.study.counts)

    def _contrasts(self) -> Iterator[Table]:
        for counts, attribute in zip(self.study.counts, self._attributes, strict=True):
            yield contrasts_table(counts, self.study.reference(attribute), self.alpha)

    def _strata(self) -> Iterator[Table]:
        if self.study.people.within is not None:
            name, labelled = self.config.audited, self.config.labelled
            people, chance = self.study.judged(name)
            for attribute in people.attributes:
                yield strata_table(name, people, attribute, chance, labelled, self.alpha)

    def _replicates(self, counts: Counts) -> Iterator[Array]:
        replicates, seed = self.config.bootstrap.replicates, self.config.bootstrap_seed
        people = self.study.people
        # Resampling aggregated rows would not be resampling people.
        if self.config.bootstrap.method == "cells" or not (people.weight is None or people.survey):
            yield from cell_replicates(counts, replicates, seed)
            return
        for people, chance in map(self.study.judged, counts.approaches):
            yield row_replicates(
                people, people.attribute(counts.attribute), chance, replicates, seed
            )

    def _bootstrap(self) -> Iterator[Table]:
        return (bootstrap_table(c, self._replicates(c), self.alpha) for c in self.study.counts)

    def _thresholds(self) -> Iterator[Table]:
        study, sign = self.study, self.config.decision.sign
        for name in study.scorers:
            used = study.policies[name].rule.shared * sign
            grid = sweep_grid(self.config.thresholds, study.scored(name)[1] * sign, used)
            for attribute in self._attributes:
                yield thresholds_table(
                    name,
                    attribute,
                    study.curves(name, attribute.name),
                    grid,
                    sign=sign,
                    alpha=self.alpha,
                )

    @cached_property
    def _binned(self) -> list[tuple[str, Attribute, Bins | None]]:
        """Each set of scores by attribute, with its reliability bins if it is of probabilities."""
        study, settings = self.study, self.config.calibration
        if not self.config.labelled:
            return []
        return [
            (
                name,
                attribute,
                reliability(study.curves(name, attribute.name)[:-1], settings)
                if study.probabilities or name == CALIBRATED
                else None,
            )
            for name in [*study.scorers, *[CALIBRATED] * bool(length(study.calibrators))]
            for attribute in self._attributes
        ]

    def _score_metrics(self) -> Iterator[Table]:
        for name, attribute, bins in self._binned:
            curves = self.study.curves(name, attribute.name)[:-1]
            yield score_metrics_table(
                name, attribute.name, attribute.groups, curves, bins, self.alpha
            )

    def _calibration(self) -> Iterator[Table]:
        for name, attribute, bins in self._binned:
            if bins is not None:
                yield calibration_table(name, attribute.name, attribute.groups, bins, self.alpha)

    def _calibration_tests(self) -> Iterator[Table]:
        for name, attribute, bins in self._binned:
            if bins is not None:
                yield calibration_tests_table(
                    name, attribute.name, attribute.groups, bins, self.alpha
                )

    def _mitigations(self) -> Iterator[Table]:
        study = self.study
        if self.config.trains or len(study.approaches) > 1:
            yield mitigations_table(study.test, study.test_chances, self.config, study.true_tally)

    def _frontier(self) -> Iterator[Table]:
        study, audited = self.study, self.config.audited
        criteria = [name for name in POLICY_CRITERIA if name in study.policies]
        if criteria and self.config.mitigate.frontier:
            test = group_curves(study.test, study.attribute(study.test), study.test_score(audited))
            for criterion in criteria:
                yield frontier_table(criterion, study.problem(audited), test, self.config)


_OF_STUDY: dict[str, Callable[[Study], Table]] = {
    "parts": describing.parts,
    "composition": describing.composition,
    "coefficients": describing.coefficients,
    "cut_offs": describing.cut_offs,
    "notes": describing.notes,
    "truth": lambda study: study.truth,
    "calibrators": lambda study: study.calibrators,
}
