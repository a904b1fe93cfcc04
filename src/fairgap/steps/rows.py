"""The steps that work on rows: the data and its split."""

from pathlib import Path

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.data.files import Layout, read_cells
from fairgap.data.people import People
from fairgap.data.prepare import needed_columns, prepare
from fairgap.data.split import Split, in_folds, split_rows
from fairgap.data.synthetic import generate
from fairgap.errors import InputError
from fairgap.mitigate.approaches import Approach
from fairgap.mitigate.lineup import LINEUP_SETTINGS, lineup
from fairgap.steps import row_files
from fairgap.steps.graph import Inputs, Store, step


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
