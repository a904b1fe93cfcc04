"""The steps that work on rows: the data, its split, the models and their scores."""

import pickle
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.data.files import Layout, read_cells
from fairgap.data.people import People
from fairgap.data.prepare import needed_columns, prepare
from fairgap.data.split import Split, in_folds, split_rows
from fairgap.data.synthetic import generate
from fairgap.errors import InputError
from fairgap.measure.thresholds import cut_off
from fairgap.mitigate.aims import aim_of
from fairgap.mitigate.approaches import BASELINE, Approach
from fairgap.mitigate.lineup import LINEUP_SETTINGS, is_scored_out_of_fold, lineup
from fairgap.models.recipe import Aim, Training
from fairgap.steps import row_files
from fairgap.steps.graph import Inputs, Step, Store, step
from fairgap.tables import Array
from fairgap.writing import write_bytes

if TYPE_CHECKING:
    from fairgap.models.training import Model


def _data_settings(config: Config) -> str:
    if isinstance(config.data, Synthetic):
        return "data seed decision.direction"
    return "data decision.direction audit.intersections pockets.columns pockets.declared"


def _source(config: Config) -> list[str]:
    if isinstance(config.data, Synthetic):
        return []
    if config.data.path is None:
        raise InputError("data.path must name the file to audit.")
    return [config.data.path]


@step(
    settings=_data_settings,
    files=_source,
    store=Store("prepare_data", "data.parquet", row_files.write_people, row_files.read_people),
)
def data(config: Config, inputs: Inputs) -> People:
    """Generate the population, or read and clean the user's table."""
    source = config.data
    if isinstance(source, Synthetic):
        return generate(source, config.seed)
    path, names = Path(*_source(config)), needed_columns(config, source)
    return prepare(
        read_cells(path, names, Layout(source.header, source.sheet, source.encoding)), config
    )


@step(
    reads=[data],
    settings="data.kind seed split mitigate.attribute",
    store=Store("split_rows", "split.parquet", row_files.write_split, row_files.read_split),
)
def split(config: Config, inputs: Inputs) -> Split:
    """Hold out test rows and deal folds. A population's rows are split as drawn, as the study's
    were."""
    people = inputs[data]
    attribute = people.attribute(config.mitigate.attribute)
    return split_rows(people, attribute, config.split, config.seed, config.data.kind == "synthetic")


@step(reads=[data, split])
def train(config: Config, inputs: Inputs) -> People:
    return inputs[split].train(inputs[data])


@step(reads=[data, split])
def test(config: Config, inputs: Inputs) -> People:
    return inputs[split].test(inputs[data])


@step(reads=[data, split], settings="seed split mitigate.attribute")
def folded(config: Config, inputs: Inputs) -> People:
    people = inputs[data]
    attribute = people.attribute(config.mitigate.attribute)
    return in_folds(people, inputs[split], attribute, config.split, config.seed)


@step(settings=LINEUP_SETTINGS)
def approaches(config: Config, inputs: Inputs) -> tuple[Approach, ...]:
    return lineup(config)


def _aim(config: Config, people: People, baseline: "Model") -> Aim | None:
    score = baseline.out_of_fold
    assert score is not None
    return aim_of(people, score, cut_off(config.decision, people, score), config)


@cache
def _model(name: str, how: Training, cross_fitted: bool) -> Step["Model"]:
    # A method that fits for itself has no cut-off to move, so it is told the audited rule's share.
    baseline = None if how.fit is None else _model(BASELINE.name, Training(), True)

    def run(config: Config, inputs: Inputs) -> "Model":
        from fairgap.models.training import train_model  # scikit-learn is slow to import

        rows = inputs[train]
        aim = None if baseline is None else _aim(config, rows, inputs[baseline])
        return train_model(how, rows, inputs[split].fold[: len(rows)], config, cross_fitted, aim)

    def write(path: Path, model: "Model", inputs: Inputs) -> None:
        write_bytes(path, pickle.dumps(model))

    def read(path: Path) -> Any:
        return pickle.loads(path.read_bytes())

    # A method that fits for itself may be constrained by the criterion and the objective.
    more = (
        "mitigate.attribute"
        if how.fit is None
        else "mitigate audit.criterion audit.confidence decision"
    )
    store = Store(f"train_{name}", f"models/{name}.pickle", write, read)
    return Step(
        f"model_{name}",
        run,
        [train, split, *filter(None, [baseline])],
        f"data seed model {more}",
        store,
        cross_fitted,
    )


def _model_steps(config: Config) -> list[Step["Model"]]:
    return [
        _model(approach.name, approach.training, is_scored_out_of_fold(approach, config))
        for approach in lineup(config)
        if approach.training is not None
    ]


@step(reads=_model_steps)
def models(config: Config, inputs: Inputs) -> dict[str, "Model"]:
    """Each trained approach's model."""
    return {trained.name.removeprefix("model_"): inputs[trained] for trained in inputs.declared}


def given_output(people: People, approach: Approach) -> Array:
    """The scores or decisions that the user supplied."""
    if approach.place:
        return people.challengers[approach.name]
    given = people.decision if people.score is None else people.score
    assert given is not None
    return given


def _write_scores(path: Path, found: dict[str, Array], inputs: Inputs) -> None:
    row_files.write_scores(path, found, inputs[data], inputs[split], inputs.config)


@step(
    reads=[data, split, test, models, approaches],
    settings="data decision.direction",
    store=Store("score_rows", "scores.parquet", _write_scores, row_files.read_scores),
)
def scores(config: Config, inputs: Inputs) -> dict[str, Array]:
    """Each approach's own scores in the split's order: out of fold, then on the test rows."""
    parts = inputs[split]
    found = {
        a.name: given_output(inputs[data], a)[parts.rows] for a in inputs[approaches] if a.given
    }
    for name, model in inputs[models].items():
        unseen = np.full(parts.boundary, np.nan) if model.out_of_fold is None else model.out_of_fold
        found[name] = np.append(unseen, model.score(inputs[test]))
    return found


Scored = tuple[People, Array]


class Parts:
    """Sets of rows, each with the scores that an approach decides on."""

    def __init__(self, inputs: Inputs, trains: bool) -> None:
        self._inputs, self._trains = inputs, trains

    def train(self, approach: Approach) -> Scored:
        people = self._inputs[train]
        return people, self._inputs[scores][approach.scores][: len(people)]

    def test(self, approach: Approach) -> Scored:
        people, score = self._inputs[test], self._inputs[scores][approach.scores]
        return people, score[len(score) - len(people) :]

    def _folded(self, approach: Approach) -> Scored:
        return self._inputs[folded], given_output(self._inputs[folded], approach)

    def fitting(self, approach: Approach) -> Scored:
        """What a rule is fitted on. With given scores that is every row."""
        return self.train(approach) if self._trains else self._folded(approach)

    def held_out(self, approach: Approach) -> Scored:
        """What it is judged on. With given scores that is every row too, fold by fold."""
        return self.test(approach) if self._trains else self._folded(approach)

    def judging(self, approach: Approach) -> Scored:
        """Given output was fitted on none of the rows, so all of them judge it."""
        if not approach.given:
            return self.held_out(approach)
        return self._inputs[data], given_output(self._inputs[data], approach)


@step(reads=[data, train, test, folded, scores], settings="data")
def scored_parts(config: Config, inputs: Inputs) -> Parts:
    return Parts(inputs, config.trains)
