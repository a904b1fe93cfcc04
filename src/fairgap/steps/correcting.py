"""The step that fits the group-blind correction."""

from typing import TYPE_CHECKING, Any

from fairgap.config.schema import Config
from fairgap.measure.thresholds import cut_off
from fairgap.mitigate.aims import aim_of
from fairgap.mitigate.folds import can_cross_fit
from fairgap.mitigate.lineup import lineup
from fairgap.models.features import telling_features
from fairgap.steps import rows, training
from fairgap.steps.graph import Inputs, Step, pickled, step

if TYPE_CHECKING:
    from fairgap.mitigate.corrected import Corrected


@step(
    reads=[rows.train, rows.folded, rows.approaches, training.scores],
    settings="data seed decision mitigate audit.criterion audit.criteria audit.confidence",
    store=pickled("correct_scores", ".fairgap/corrected.pickle"),
)
def correction(config: Config, inputs: Inputs) -> "Corrected | None":
    """In the order of the folded rows. None if the criterion or the rows allow none."""
    from fairgap.mitigate.blind import covered_groups  # scikit-learn is slow to import
    from fairgap.mitigate.corrected import correct

    audited, everyone = inputs[rows.approaches][0], inputs[rows.folded]
    criterion, features = config.leading, telling_features(config, everyone)
    if config.trains:
        people, score = inputs[rows.train], inputs[training.scores][audited.name]
    else:
        people, score = everyone.with_other_label(), training.given_output(everyone, audited)
    attribute, own = people.attribute(config.mitigate.attribute), score[: len(people)]
    cut = cut_off(config.decision, people, own)
    if not (criterion.has_policy and features):
        return None
    covered = covered_groups(people, attribute, criterion, config.mitigate.min_class)
    if len(covered) < 2 or not (config.trains or can_cross_fit(people, attribute, own >= cut)):
        return None
    return correct(people, covered, features, score, aim_of(people, own, cut, config), config)


def _if_asked(config: Config) -> list[Step[Any]]:
    return [correction] if any(approach.corrects for approach in lineup(config)) else []


@step(reads=_if_asked)
def corrected(config: Config, inputs: Inputs) -> "Corrected | None":
    return inputs[correction] if inputs.declared else None
