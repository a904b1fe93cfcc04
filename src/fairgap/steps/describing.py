"""Tables that describe a run's rows, models and rules, and the notes on how they were read."""

from collections.abc import Iterator, Sequence

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.data.people import POSITIVE, UNLABELLED, People
from fairgap.data.synthetic import LABEL
from fairgap.errors import listing
from fairgap.measure.intervals import divide
from fairgap.measure.tallying import count_cells
from fairgap.mitigate.approaches import CORRECTED
from fairgap.steps import correcting, counting, deciding, fitting, rows, training
from fairgap.steps.declaring import table
from fairgap.steps.graph import Inputs
from fairgap.tables import Array, Table, cross, objects, stack

_PARTS = [rows.data, rows.train, rows.test]


def _parts(inputs: Inputs) -> dict[str, People]:
    """Each with the label that judges."""
    train = inputs[rows.train].with_other_label()
    return {"all": inputs[rows.data], "train": train, "test": inputs[rows.test]}


def _sizes(people: People, codes: Array, groups: int) -> dict[str, Array]:
    index = codes * 2 + (people.label == UNLABELLED)
    cells = count_cells(index, groups * 2, people.label == POSITIVE, people.weight)
    cells = cells.reshape(groups, 2, 2)
    size = cells.sum(axis=(1, 2))
    prevalence = divide(cells[:, 0, 1], cells[:, 0].sum(axis=1))
    return {"rows": size, "share": divide(size, size.sum()), "prevalence": prevalence}


@table(
    "count_people",
    keys="part",
    columns={"text": "part", "count": "rows", "number": "prevalence"},
    reads=_PARTS,
    settings="",
    swept=False,
)
def parts(config: Config, inputs: Inputs) -> Table:
    """The size and prevalence of the data and of each part of the split."""
    tables = []
    for name, part in _parts(inputs).items():
        sizes = _sizes(part, np.zeros_like(part.label), 1)
        tables.append(cross({"part": [name]}, rows=sizes["rows"], prevalence=sizes["prevalence"]))
    return stack(tables)


@table(
    "count_people",
    keys="part attribute group",
    columns={"text": "part attribute group", "count": "rows", "number": "share prevalence"},
    reads=_PARTS,
    settings="",
)
def composition(config: Config, inputs: Inputs) -> Table:
    """Each group's size and prevalence in the data and in each part of the split."""
    return stack(
        cross(
            {"part": [name], "attribute": [a.name], "group": a.groups},
            **{k: v[:-1] for k, v in _sizes(part, a.codes, len(a.groups) + 1).items()},
        )
        for name, part in _parts(inputs).items()
        for a in part.attributes
    )


@table(
    "score_rows",
    keys="approach term",
    columns={"text": "approach term", "number": "value"},
    reads=[training.models],
    settings="",
)
def coefficients(config: Config, inputs: Inputs) -> Table:
    """The linear models' coefficients, on the encoded features."""
    return stack(model.coefficients(name) for name, model in inputs[training.models].items())


@table(
    "fit_policies",
    keys="approach attribute group step",
    columns={
        "text": "approach attribute group",
        "whole": "step",
        "number": "cut_off weight",
        "flag": "thin",
    },
    reads=[rows.data, fitting.fits],
    settings="decision.direction mitigate.attribute",
    fitted=True,
    open=True,
)
def cut_offs(config: Config, inputs: Inputs) -> Table:
    """Every policy's cut-offs in the scores' own units, with the chance that each is used."""
    attribute, sign = inputs[rows.data].attribute(config.mitigate.attribute), config.decision.sign
    records = [
        (name, group, step, cut * sign, weight, group in rule.thin)
        for name, rule in ((name, p.rule) for name, p in inputs[fitting.fits].items())
        if name != CORRECTED.name
        for group, mixture in zip(attribute.groups, rule.mixtures(attribute.groups), strict=False)
        for step, (cut, weight) in enumerate(mixture, 1)
    ]
    if not records:
        return {}
    approach, group, step, cut, weight, thin = zip(*records, strict=True)
    return {
        "approach": objects(approach),
        "attribute": objects([attribute.name] * len(records)),
        "group": objects(group),
        "step": np.array(step),
        "cut_off": np.array(cut),
        "weight": np.array(weight),
        "thin": np.array(thin),
    }


def _stated(column: str, yes: str | None, no: str | None) -> list[tuple[str, str, str]]:
    """A side that never occurs is named by the other."""
    return [
        (column, "is not", str(b)) if a is None else (column, "=", a)
        for a, b in ((yes, no), (no, yes))
    ]


def _audited_cut(config: Config, inputs: Inputs) -> float:
    """In the scores' own units."""
    return inputs[fitting.fits][inputs[rows.approaches][0].name].rule.shared * config.decision.sign


def _cut(column: str | None, cut: float, sign: int) -> list[tuple[str | None, str, str]]:
    return [(column, side, f"{cut:.10g}") for side in ((">=", "<") if sign > 0 else ("<=", ">"))]


@table(
    "fit_policies",
    keys="kind",
    columns={"text": "kind column relation value"},
    reads=[rows.data, rows.approaches, fitting.fits],
    settings="data decision.direction",
    swept=False,
    compared=False,
    open=True,
)
def terms(config: Config, inputs: Inputs) -> Table:
    """What `selected`, `rejected`, `positive` and `negative` mean in the data's own words. A
    trained model's score has no `column`."""
    data, spelt = config.data, inputs[rows.data].spellings
    label: Sequence[tuple[str | None, str, str]] = []
    if not isinstance(data, UserTable):
        label = _stated(LABEL, "1", "0")
    elif data.label_at_least is not None:
        label = _cut(data.true_label or data.label, data.label_at_least, 1)
    elif data.label is not None:
        label = _stated(data.true_label or data.label, spelt["positive"], spelt["negative"])
    decision = label
    if config.scored:
        column = data.score[0] if isinstance(data, UserTable) and data.score else None
        decision = _cut(column, _audited_cut(config, inputs), config.decision.sign)
    elif isinstance(data, UserTable) and data.decision:
        decision = _stated(data.decision[0], spelt["selected"], spelt["rejected"])
    elif isinstance(data, UserTable) and data.selected_count is not None:
        decision = _stated(data.selected_count, "yes", "no")
    kinds = ["selected", "rejected", "positive", "negative"][: 2 + len(label)]
    names, relations, values = map(objects, zip(*decision, *label, strict=True))
    return cross({"kind": kinds}, column=names, relation=relations, value=values)


def _decision_notes(config: Config, inputs: Inputs) -> Iterator[str]:
    settings = config.decision
    if config.scored and settings.is_relative:
        aim = "The median score" if settings.top is None else f"The top {settings.top:.4g}"
        cut = _audited_cut(config, inputs)
        cells = inputs[counting.tallies][0].tally.cells[0]
        share = cells[..., 1].sum() / cells.sum()
        where = f"is the cut-off {cut:.6g}" if np.isfinite(cut) else "is past every score"
        yield f"{aim} {where}, which selects {share:.1%}: tied scores are decided alike."


def _unfitted_notes(config: Config, inputs: Inputs) -> Iterator[str]:
    asked, criterion = inputs[rows.approaches], config.leading
    if not asked[-1].given and inputs[deciding.decisions].approaches[-1].given:
        yield (
            "No mitigation was fitted: the rows are too few, lack one of the labels, or have "
            "labels on one side of the cut-off only."
        )
    elif any(approach.corrects for approach in asked) and inputs[correcting.corrected] is None:
        why = "the rows or the features are too few"
        why = why if criterion.has_policy else f"there is none for {criterion.title}"
        yield f"No blind correction was fitted: {why}."


def _mitigation_notes(config: Config, inputs: Inputs) -> Iterator[str]:
    settings, asked, policies = config.mitigate, inputs[rows.approaches], inputs[fitting.fits]
    if len(asked) == 1 or inputs[deciding.decisions].approaches[-1].given:
        return
    attribute = inputs[rows.data].attribute(settings.attribute)
    # A group with no rows here is a withheld one.
    lone = [
        f"{attribute.groups[code]} with label {label}"
        for code, label in inputs[rows.split].lone
        if (attribute.codes == code).any()
    ]
    if lone:
        yield f"One row only, so in one part of the split: {listing(lone, 5)}."
    results = inputs[fitting.fit_results]
    if thin := next(filter(None, (policies[name].rule.thin for name in results)), None):
        yield (
            f"Too thin for their own cut-off, with under {settings.min_class} positives or "
            f"negatives to fit on: {listing(thin, 10)}. They get the shared cut-off and stay "
            "outside the policies' constraint."
        )
    found = inputs[correcting.corrected]
    if found and (others := np.delete(objects(attribute.groups), found.covered).tolist()):
        yield f"Too small for the blind correction to aim at: {listing(others, 10)}."
    for approach in asked:
        if fitted := results.get(approach.name):
            if settings.plain and approach.plain and fitted.gap is not None:
                yield f"{approach.name} reaches a gap of {fitted.gap:.3f} on its fitting rows."
            if settings.budget is not None and fitted.selection_rate == 0:
                yield f"{approach.name} selects nobody: no cut-off within the budget costs less."
    if settings.budget is not None:
        yield f"The budget does not bind {listing(a.name for a in asked if not a.is_fitted)}."


def _model_notes(config: Config, inputs: Inputs) -> Iterator[str]:
    if isinstance(config.data, UserTable) and config.data.features and not config.trains:
        yield "No model was trained on the features, since scores or decisions are given."
    if short := [name for name, model in inputs[training.models].items() if model.stopped_short]:
        yield f"Training did not converge for {listing(short)}: raise model.params.max_iter."


@table(
    "measure_groups",
    keys="note",
    columns={"text": "note about"},
    reads=[
        *(rows.data, rows.split, training.models, rows.approaches),
        *(
            fitting.fits,
            fitting.fit_results,
            correcting.corrected,
            deciding.decisions,
            counting.tallies,
        ),
    ],
    settings="data decision mitigate audit.criterion audit.criteria",
    swept=False,
    compared=False,
)
def notes(config: Config, inputs: Inputs) -> Table:
    """What was merged, left out or assumed, `about` the audit, the mitigations, or why
    some are `unfitted`."""
    audit = [
        *inputs[rows.data].notes,
        *_model_notes(config, inputs),
        *_decision_notes(config, inputs),
    ]
    found = {
        "audit": audit,
        "unfitted": _unfitted_notes(config, inputs),
        "mitigations": _mitigation_notes(config, inputs),
    }
    return stack(cross({"note": [*own]}, about=about) for about, own in found.items())
