"""Tables that describe a study's rows, models and rules, and the notes on how they were read."""

import numpy as np

from fairgap.data.people import POSITIVE, UNLABELLED, People
from fairgap.errors import listing
from fairgap.measure.counts import count_cells
from fairgap.measure.intervals import divide
from fairgap.names import CONSTRAINED, PLAIN
from fairgap.study.study import Study
from fairgap.tables import Array, Table, cross, objects, stack


def _parts(study: Study) -> dict[str, People]:
    return {"all": study.people, "train": study.train, "test": study.test}


def _sizes(people: People, codes: Array, groups: int) -> dict[str, Array]:
    index = codes * 2 + (people.label == UNLABELLED)
    cells = count_cells(index, groups * 2, people.label == POSITIVE, people.weight)
    cells = cells.reshape(groups, 2, 2)
    rows = cells.sum(axis=(1, 2))
    prevalence = divide(cells[:, 0, 1], cells[:, 0].sum(axis=1))
    return {"rows": rows, "share": divide(rows, rows.sum()), "prevalence": prevalence}


def parts(study: Study) -> Table:
    """The size and prevalence of the data and of each part of the split."""
    tables = []
    for name, people in _parts(study).items():
        sizes = _sizes(people, np.zeros_like(people.label), 1)
        tables.append(cross({"part": [name]}, rows=sizes["rows"], prevalence=sizes["prevalence"]))
    return stack(tables)


def composition(study: Study) -> Table:
    """The same for each group."""
    return stack(
        cross(
            {"part": [name], "attribute": [a.name], "group": a.groups},
            **{k: v[:-1] for k, v in _sizes(people, a.codes, len(a.groups) + 1).items()},
        )
        for name, people in _parts(study).items()
        for a in people.attributes
    )


def coefficients(study: Study) -> Table:
    """The linear models' coefficients."""
    if not study.config.trains:
        return {}
    from fairgap.models.training import coefficients_table  # scikit-learn is slow to import

    return stack(coefficients_table(name, model) for name, model in study.models.items())


def cut_offs(study: Study) -> Table:
    """Every policy's cut-offs in each group, in the user's score units."""
    attribute, sign = study.attribute(study.people), study.config.decision.sign
    records = [
        (name, group, step, cut * sign, weight, group in rule.thin)
        for name, rule in ((name, policy.rule) for name, policy in study.policies.items())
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


def _decision_notes(study: Study) -> list[str]:
    config, settings = study.config, study.config.decision
    if not config.scored or (settings.top is None and settings.threshold != "median"):
        return []
    aim = "Scores past the median" if settings.top is None else f"The top {settings.top:.4g}"
    cut = study.policies[config.audited].shared_cut_off
    cells = study.counts[0].tally.cells[0]
    share = cells[..., 1].sum() / cells.sum()
    where = f"is the cut-off {cut:.6g}" if isinstance(cut, float) else f"is {cut}"
    return [f"{aim} {where}, which selects {share:.1%}: tied scores are decided alike."]


def _mitigation_notes(study: Study) -> list[str]:
    config, settings = study.config, study.config.mitigate
    if not config.mitigations:
        return []
    if not study.comparable:
        return ["No mitigation was fitted: the rows are too few, or lack one of the labels."]
    notes = list(study.split.notes)
    fitted = {name: policy for name, policy in study.policies.items() if policy.fitted}
    if thin := next((policy.thin_groups for policy in fitted.values() if policy.groups), None):
        notes.append(
            f"Too thin for their own cut-off, with under {settings.min_class} positives or "
            f"negatives to fit on: {listing(thin, 10)}. They get the shared cut-off and stay "
            "outside the policies' constraint."
        )
    for name, policy in fitted.items():
        assert policy.fitted is not None
        if name.endswith(PLAIN) and policy.fitted.gap is not None:
            notes.append(f"{name} reaches a gap of {policy.fitted.gap:.3f} on its fitting rows.")
        if settings.budget is not None and policy.fitted.selection_rate == 0:
            notes.append(f"{name} selects nobody: no cut-off within the budget costs less.")
    unbound = [name for name in ("reweighted", CONSTRAINED) if name in config.models]
    if settings.budget is not None:
        notes.append(f"The budget does not bind {listing([config.audited, *unbound])}.")
    return notes


def _model_notes(study: Study) -> list[str]:
    if not study.config.trains:
        trainable = getattr(study.config.data, "features", None)
        return ["No model was trained: the features are only searched for pockets."] * bool(
            trainable
        )
    from fairgap.models.estimators import stopped_short  # scikit-learn is slow to import

    short = [name for name, model in study.models.items() if stopped_short(model.estimator)]
    said = f"Training did not converge for {listing(short)}: raise model.params.max_iter."
    return [said] * bool(short)


def notes(study: Study) -> Table:
    """What was merged, left out or assumed, a sentence a row."""
    parts = (
        study.people.notes,
        _model_notes(study),
        _decision_notes(study),
        _mitigation_notes(study),
    )
    return {"note": objects(note for part in parts for note in part)}
