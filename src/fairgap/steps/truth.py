"""Each fitted rule's true counts in the synthetic population, by integration."""

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.data.synthetic import GROUP, population
from fairgap.measure.counts import OUTCOMES, Tally
from fairgap.mitigate.approaches import CORRECTED
from fairgap.models.features import telling_features
from fairgap.steps import correcting, deciding, training
from fairgap.steps.declaring import table
from fairgap.steps.graph import Inputs, step
from fairgap.tables import Table, cross


@table(
    "integrate_truth",
    keys="approach attribute group",
    columns={"text": "approach attribute group", "number": "tp fp fn tn"},
    reads=[training.models, correcting.corrected, deciding.decisions],
    settings="data model",
    swept=False,
    open=True,
)
def truth(config: Config, inputs: Inputs) -> Table:
    """The share of the whole synthetic population in each cell."""
    if not isinstance(config.data, Synthetic):
        return {}
    everyone, decisions = population(config.data, config.model.points), inputs[deciding.decisions]
    points, groups = everyone.people, tuple(config.data.groups)
    scores = {name: model.score(points) for name, model in inputs[training.models].items()}
    if (corrected := inputs[correcting.corrected]) is not None:
        features = telling_features(config, points)
        scores[CORRECTED.name] = corrected.margins(features, scores[decisions.audited.name])
    cells = np.zeros((len(decisions.approaches), 1, len(groups), 2, 2))
    for own, approach in zip(cells, decisions.approaches, strict=True):
        chance = decisions.deployed(approach, points, scores[approach.scores])
        chance = chance.reshape(len(groups), -1).astype(float, copy=False)
        for decision, share in enumerate((1 - chance, chance)):
            own[..., decision] = np.einsum("gp,lgp->gl", share, everyone.mass)
    names = [approach.name for approach in decisions.approaches]
    return cross(
        {"approach": names, "attribute": [GROUP], "group": groups},
        **{name: cells[..., label, decision] for name, (label, decision) in OUTCOMES.items()},
    )


@step(reads=[truth], settings="data")
def true_tally(config: Config, inputs: Inputs) -> Tally | None:
    """The population's expected counts, where they are known."""
    if not isinstance(config.data, Synthetic):
        return None
    found, groups = inputs[truth], len(config.data.groups)
    cells = np.zeros((len(found["tp"]) // groups, groups + 1, 3, 2))
    for name, (label, decision) in OUTCOMES.items():
        cells[:, :-1, label, decision] = found[name].reshape(-1, groups)
    return Tally(cells)
