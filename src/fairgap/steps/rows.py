"""The steps that work on rows: the data and its split."""

from pathlib import Path

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import Generated, Synthetic
from fairgap.data.files import Layout, read_raw
from fairgap.data.generated import draw
from fairgap.data.people import UNLABELLED, People
from fairgap.data.prepare import needed_columns, prepare
from fairgap.data.split import Dealing, Split, in_folds, split_rows, with_unlabelled_tests
from fairgap.data.synthetic import generate
from fairgap.errors import InputError
from fairgap.mitigate.approaches import Approach
from fairgap.mitigate.lineup import LINEUP_SETTINGS, lineup
from fairgap.seeds import stream
from fairgap.steps import row_files
from fairgap.steps.graph import Inputs, Store, step

READING = (
    "data decision.direction audit.intersections pockets.columns pockets.declared split.column"
)


def _data_settings(config: Config) -> str:
    if isinstance(config.data, Synthetic):
        return "data seed decision.direction"
    return f"{READING} seed" if config.has_truth else READING


def _source(config: Config) -> list[str]:
    if isinstance(config.data, Synthetic | Generated):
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
    if isinstance(source, Generated):
        return draw(config, source.n, stream(config.seed, "generate"))
    path, names = Path(*_source(config)), needed_columns(config, source)
    return prepare(
        read_raw(path, names, Layout(source.header, source.sheet, source.encoding)), config
    )


def _dealing(config: Config, people: People) -> Dealing:
    attribute = people.attribute(config.mitigate.attribute)
    return Dealing(attribute, config.split, config.seed, config.trains)


@step(
    reads=[data],
    settings="data seed split mitigate.attribute",
    store=Store("split_rows", "split.parquet", row_files.write_split, row_files.read_split),
)
def split(config: Config, inputs: Inputs) -> Split:
    """Hold out test rows and deal folds. A population's rows are split as drawn, as the study's
    were."""
    people = inputs[data]
    how = _dealing(config, people)
    if not (config.trains and config.has_true_label):
        return split_rows(people, how, config.has_truth)
    # The models are those of a run with no true label.
    recorded = people.with_other_label()
    return with_unlabelled_tests(recorded, split_rows(recorded, how, config.has_truth), how)


def held_out_share(config: Config, people: People) -> float:
    """Of the rows, those that judge a fitted rule."""
    if people.published_test is None:
        return config.held_out_share
    return float(np.average(people.published_test, weights=people.weight))


@step(reads=[data, split])
def in_split(config: Config, inputs: Inputs) -> People:
    """The training rows, then the test rows."""
    return inputs[split].everyone(inputs[data])


@step(reads=[in_split, split])
def train(config: Config, inputs: Inputs) -> People:
    """With the label that models learn from."""
    return inputs[in_split].take(slice(inputs[split].boundary)).with_other_label()


@step(reads=[in_split, split])
def test(config: Config, inputs: Inputs) -> People:
    return inputs[in_split].take(slice(inputs[split].boundary, None))


@step(reads=[data, split, in_split], settings="data seed split mitigate.attribute")
def folded(config: Config, inputs: Inputs) -> People:
    """The same, and then those who have given scores and no label."""
    people = inputs[data]
    if config.trains or not (people.label == UNLABELLED).any():
        return inputs[in_split]
    return in_folds(people, inputs[split], _dealing(config, people))


@step(settings=LINEUP_SETTINGS)
def approaches(config: Config, inputs: Inputs) -> tuple[Approach, ...]:
    return lineup(config)
