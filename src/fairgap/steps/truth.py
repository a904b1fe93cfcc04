"""Each rule's true counts: by integration in the synthetic population, and from a large
independent draw in a generated one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import Generated, Synthetic
from fairgap.data.generated import draw
from fairgap.data.people import UNLABELLED, Attribute, People
from fairgap.data.spelling import key
from fairgap.data.synthetic import GROUP, population
from fairgap.measure.counts import OUTCOMES, Tally
from fairgap.measure.rates import Truth
from fairgap.measure.tallying import count_cells
from fairgap.mitigate.approaches import CORRECTED
from fairgap.models.features import columns_named, telling_features
from fairgap.seeds import stream
from fairgap.steps import correcting, deciding, rows, training
from fairgap.steps.declaring import table
from fairgap.steps.graph import Inputs, step
from fairgap.tables import Array, Table, cross, stack, where

_CELLS = {
    **OUTCOMES,
    "unlabelled_rejected": (UNLABELLED, 0),
    "unlabelled_selected": (UNLABELLED, 1),
}


@step(settings=rows.READING)
def large_draw(config: Config, inputs: Inputs) -> People | None:
    """It is the same for every seed, and no seed's sample."""
    if not isinstance(config.data, Generated):
        return None
    return draw(config, config.data.truth_rows, stream(0, "truth"))


def _chances(config: Config, inputs: Inputs, people: People) -> Iterator[Array]:
    """Under each approach's saved rule."""
    decisions = inputs[deciding.decisions]
    scores = {name: model.nearly_score(people) for name, model in inputs[training.models].items()}
    scores |= {a.name: training.given_output(people, a) for a in decisions.approaches if a.given}
    if (corrected := inputs[correcting.corrected]) is not None:
        features = columns_named(people, telling_features(config, inputs[rows.data]))
        scores[CORRECTED.name] = corrected.margins(features, scores[decisions.audited.name])
    return (decisions.deployed(a, people, scores[a.scores]) for a in decisions.approaches)


def _integrated(config: Config, inputs: Inputs, spec: Synthetic, names: list[str]) -> Table:
    everyone, groups = population(spec, config.model.points), tuple(spec.groups)
    cells = np.zeros((len(names), 1, len(groups), 2, 2))
    for own, chance in zip(cells, _chances(config, inputs, everyone.people), strict=True):
        chance = chance.reshape(len(groups), -1).astype(float, copy=False)
        for decision, share in enumerate((1 - chance, chance)):
            own[..., decision] = np.vecdot(share, everyone.mass).T
    return cross(
        {"approach": names, "attribute": [GROUP], "group": groups},
        **{name: cells[..., *place] for name, place in OUTCOMES.items()},
    )


def _coded_as(sampled: Attribute, drawn: Attribute) -> Array:
    """A group that the sample lacks is not audited, and so counts as unknown."""
    places, unknown = {key(g): at for at, g in enumerate(sampled.groups)}, len(sampled.groups)
    codes: Array = np.array([*(places.get(key(g), unknown) for g in drawn.groups), unknown])
    return codes.take(drawn.codes)


def _effective_size(people: People) -> float:
    """Kish's, with a person's rows counted as one."""
    if not people.dependent:
        return len(people) if people.weight is None else float(people.weight.sum())
    each = people.weight if people.person is None else np.bincount(people.person, people.weight)
    assert each is not None
    return float(each.sum() ** 2 / (each**2).sum())


def _drawn(config: Config, inputs: Inputs, people: People, names: list[str]) -> Table:
    attributes = inputs[rows.data].attributes
    places = [people.cells(_coded_as(a, people.attribute(a.name))) for a in attributes]
    counted = [
        [
            count_cells(place, 3 * len(a.groups) + 3, chance, people.weight)
            for a, place in zip(attributes, places, strict=True)
        ]
        for chance in _chances(config, inputs, people)
    ]
    tables = []
    for attribute, own in zip(attributes, zip(*counted, strict=True), strict=True):
        cells = np.reshape(own, (len(names), 1, -1, 3, 2)) / own[0].sum()
        axes: dict[str, Sequence[Any]] = {
            "approach": names,
            "attribute": [attribute.name],
            "group": [*attribute.groups, None],
        }
        shares = {name: cells[..., *place] for name, place in _CELLS.items()}
        tables.append(cross(axes, **shares, drawn=_effective_size(people)))
    return stack(tables)


@table(
    "integrate_truth",
    keys="approach attribute group",
    columns={
        "text": "approach attribute group",
        "number": "tp fp fn tn unlabelled_rejected? unlabelled_selected? drawn?",
    },
    reads=[rows.data, large_draw, training.models, correcting.corrected, deciding.decisions],
    settings="data model",
    swept=False,
    open=True,
)
def truth(config: Config, inputs: Inputs) -> Table:
    """The share of the whole population in each cell. A generator's is from as many people as were
    `drawn`."""
    if not config.has_truth:
        return {}
    names = [approach.name for approach in inputs[deciding.decisions].approaches]
    if isinstance(config.data, Synthetic):
        return _integrated(config, inputs, config.data, names)
    people = inputs[large_draw]
    assert people is not None
    return _drawn(config, inputs, people, names)


@step(reads=[truth], settings="data")
def truths(config: Config, inputs: Inputs) -> dict[str, Truth]:
    """By attribute, where the population is known."""
    found = {}
    for attribute in dict.fromkeys(inputs[truth]["attribute"]) if config.has_truth else ():
        own = where(inputs[truth], inputs[truth]["attribute"] == attribute)
        approaches, drawn = len(set(own["approach"])), "drawn" in own
        listed = len(own["tp"]) // approaches  # a draw's has the unknown group too
        cells = np.zeros((approaches, listed + (not drawn), 3, 2))
        for name, place in (_CELLS if drawn else OUTCOMES).items():
            cells[:, :listed, *place] = own[name].reshape(approaches, listed)
        found[attribute] = Truth(Tally(cells), own["drawn"][0] if drawn else None)
    return found
