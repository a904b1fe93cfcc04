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
from fairgap.data.split import Split, split_rows
from fairgap.data.synthetic import generate
from fairgap.errors import InputError
from fairgap.mitigate.approaches import Approach
from fairgap.mitigate.lineup import LINEUP_SETTINGS, is_cross_fitted, lineup
from fairgap.models.recipe import Training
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
    settings="seed split mitigate.attribute",
    store=Store("split_rows", "split.parquet", row_files.write_split, row_files.read_split),
)
def split(config: Config, inputs: Inputs) -> Split:
    """Hold out test rows and deal the rest into folds, stratified on group x label."""
    people = inputs[data]
    attribute = people.attribute(config.mitigate.attribute)
    return split_rows(people, attribute, config.split, config.seed)


@step(reads=[data, split])
def train(config: Config, inputs: Inputs) -> People:
    return inputs[split].train(inputs[data])


@step(reads=[data, split])
def test(config: Config, inputs: Inputs) -> People:
    return inputs[split].test(inputs[data])


@step(settings=LINEUP_SETTINGS)
def approaches(config: Config, inputs: Inputs) -> tuple[Approach, ...]:
    return lineup(config)


@cache
def _model(name: str, how: Training, cross_fitted: bool) -> Step["Model"]:
    def run(config: Config, inputs: Inputs) -> "Model":
        from fairgap.models.training import train_model  # scikit-learn is slow to import

        rows = inputs[train]
        return train_model(how, rows, inputs[split].fold[: len(rows)], config, cross_fitted)

    def write(path: Path, model: "Model", inputs: Inputs) -> None:
        write_bytes(path, pickle.dumps(model))

    def read(path: Path) -> Any:
        return pickle.loads(path.read_bytes())

    # A method that fits for itself may be constrained by the criterion and the objective.
    more = "mitigate.attribute" if how.fit is None else "mitigate audit.criterion"
    store = Store(f"train_{name}", f"models/{name}.pickle", write, read)
    return Step(
        f"model_{name}", run, [train, split], f"data seed model {more}", store, cross_fitted
    )


def _model_steps(config: Config) -> list[Step["Model"]]:
    return [
        _model(approach.name, approach.training, is_cross_fitted(approach, config))
        for approach in lineup(config)
        if approach.training is not None
    ]


@step(reads=_model_steps)
def models(config: Config, inputs: Inputs) -> dict[str, "Model"]:
    """Each trained approach's model."""
    return {trained.name.removeprefix("model_"): inputs[trained] for trained in inputs.declared}


def given_output(people: People) -> Array:
    """The scores or decisions that the user supplied."""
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
    found = {a.name: given_output(inputs[data])[parts.rows] for a in inputs[approaches] if a.given}
    for name, model in inputs[models].items():
        unseen = np.full(parts.boundary, np.nan) if model.out_of_fold is None else model.out_of_fold
        found[name] = np.append(unseen, model.score(inputs[test]))
    return found
