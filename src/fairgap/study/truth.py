"""Each fitted rule's true counts in the synthetic population, by integration."""

import numpy as np

from fairgap.config.sources import Synthetic
from fairgap.data.synthetic import population
from fairgap.measure.counts import Counts, Tally, counts_table
from fairgap.mitigate.approaches import score_source
from fairgap.study.stages import Stages
from fairgap.tables import Table


def truth_table(stages: Stages) -> Table:
    """The share of the whole population in each cell of each approach."""
    config = stages.config
    if not isinstance(config.data, Synthetic):
        return {}
    everyone = population(config.data, config.model.points)
    points, groups = everyone.people, tuple(config.data.groups)
    scores = {name: model.score(points) for name, model in stages.models.items()}
    approaches = tuple(stages.approaches)
    cells = np.zeros((len(approaches), len(groups) + 1, 3, 2))
    for index, name in enumerate(approaches):
        chance = stages.chance(name, points, scores[score_source(name, config)])
        chance = chance.reshape(len(groups), -1).astype(float, copy=False)
        for decision, share in enumerate((1 - chance, chance)):
            cells[index, :-1, :2, decision] = np.einsum("gp,lgp->gl", share, everyone.mass)
    table = counts_table(Counts(points.grouping[0].name, groups, approaches, Tally(cells), True))
    return {
        name: table[name] for name in ("approach", "attribute", "group", "tp", "fp", "fn", "tn")
    }
