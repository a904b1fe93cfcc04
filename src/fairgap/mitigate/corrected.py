"""An audit's group-blind correction: the rule to deploy, and how it treats every row held out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairgap.config.schema import Config
from fairgap.data.people import UNLABELLED, Column, People
from fairgap.measure.counts import Tally
from fairgap.measure.tallying import tallies
from fairgap.mitigate.blind import Fitting, GroupModel, Objective
from fairgap.mitigate.correction import Correction
from fairgap.models.recipe import Aim
from fairgap.tables import Array


@dataclass(frozen=True)
class Corrected:
    """The arrays are of the fitting rows, then of any test rows."""

    correction: Correction
    model: GroupModel
    covered: list[int]
    margin: Array  # over the cut; of a test row by the saved rule, and else out of fold
    saved: Array  # whom the saved weights select
    frontier: Array  # `[tolerance, row]`: who is selected, as the margins have it
    fitted: Tally  # on the fitting rows: of the saved rule, then at each tolerance

    def take(self, rows: Array) -> "Corrected":
        return replace(
            self, margin=self.margin[rows], saved=self.saved[rows], frontier=self.frontier[:, rows]
        )

    def margins(self, features: Mapping[str, Column], score: Array) -> Array:
        """Of new rows."""
        return self.correction.margin(score, self.model.infer(features, np.arange(len(score))))


def correct(
    fitting: People,
    covered: Array,
    features: Mapping[str, Column],
    score: Array,
    aim: Aim | None,
    config: Config,
) -> Corrected:
    """`features` and `score` go on past the fitting rows if there are test rows. If there are none,
    each fold is judged under the weights of the others."""
    settings, size = config.mitigate, len(fitting)
    attribute, criterion = fitting.attribute(settings.attribute), config.leading
    found = Fitting(fitting, attribute, covered, criterion, features, score[:size], config.seed)
    fp_cost, fn_cost = settings.unit_costs(*np.bincount(fitting.label, fitting.weight)[:UNLABELLED])
    objective = Objective(aim and aim.share, fp_cost / (fp_cost + fn_cost), settings.budget)
    tolerances = [settings.tolerance, *np.unique(settings.frontier).tolist()]
    rules, tested = found.corrections(objective, tolerances), np.arange(size, len(score))
    margin, selected = np.empty(len(score)), np.empty((len(rules), len(score)), bool)

    def decide(own: list[Correction], rows: Array | slice, groups: Array) -> None:
        for at, rule in reversed(list(enumerate(own))):
            margin[rows] = rule.margin(score[rows], groups)
            selected[at, rows] = margin[rows] >= 0

    decide(rules, slice(size), found.inferred)
    decide(rules, tested, found.model.infer(features, tested))
    fitted, saved = tallies(fitting, attribute, selected[:, :size]), selected[0].copy()
    assert fitting.fold is not None
    for fold in () if config.trains else np.unique(fitting.fold):
        held = np.flatnonzero(fitting.fold == fold)
        decide(found.corrections(objective, tolerances, fold), held, found.inferred[held])
    return Corrected(rules[0], found.model, covered.tolist(), margin, saved, selected[1:], fitted)
