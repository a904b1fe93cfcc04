"""The tables about where one approach's errors gather."""

from functools import cached_property

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.data.dates import date_text
from fairgap.data.people import NEGATIVE, POSITIVE, UNLABELLED, Attribute, People
from fairgap.mitigate.lineup import LINEUP_SETTINGS, searched_approach
from fairgap.pockets import error_map as maps
from fairgap.pockets.confirm import Findings, find
from fairgap.pockets.declared import declared_rules, declared_table
from fairgap.pockets.expected import predicted_rates
from fairgap.pockets.sample import Sample, features_of, halves
from fairgap.pockets.summary import summary_table
from fairgap.steps import deciding, rows
from fairgap.steps.declaring import table
from fairgap.steps.graph import Inputs, step
from fairgap.steps.scoring import are_probabilities
from fairgap.tables import Array, Table, flags, length, objects

# The label of the rows that can hold each kind of error.
_AMONG = {"false_negatives": POSITIVE, "false_positives": NEGATIVE}

# No model's probabilities are exact, and with enough rows any difference is shown.
_ALLOWANCE = 1.1

_MOST_SCATTERED = 3000
_MAP = {
    "text": "approach rule panel x_column x_label y_column y_label",
    "whole": "x_index y_index",
    "number": "x_low x_high y_low y_high error_rate",
    "count": "rows errors",
    "flag": "inside",
}


class Errors:
    """One approach's errors, and the search among them."""

    def __init__(self, config: Config, inputs: Inputs) -> None:
        self.decisions, self.approach = inputs[deciding.decisions], searched_approach(config)
        self.declared = declared_rules(config.pockets, features_of(inputs[rows.data]))
        self._config, self.among = config, _AMONG.get(config.pockets.target)
        self.obstacle = None
        if not config.labelled:
            self.obstacle = "Without a label column there are no errors"
        elif self.approach.name not in [approach.name for approach in self.decisions.approaches]:
            self.obstacle = f"The rows are too few to fit {self.approach.name}"

    def named(self, found: Table) -> Table:
        """A table with the approach in its first column."""
        return {"approach": objects([self.approach.name] * length(found)), **found}

    def _sample(self, people: People, score: Array) -> Sample:
        """Labelled rows with their errors, or their chances of one."""
        chance = self.decisions.chance(self.approach, people, score)
        positive = people.label == POSITIVE
        error = chance != positive if chance.dtype == bool else np.abs(positive - chance)
        return Sample(features_of(people), error, people.weight, people.survey, people.person)

    def probabilities(self, config: Config) -> Array | None:
        """The test rows' chances of a positive label, where the scores are that."""
        source = self.decisions.audited if self.approach.corrects else self.approach
        if source.rule == "none":
            return None
        parts = self.decisions.parts
        return (
            parts.test(source)[1] if are_probabilities(config, parts.judging(source)[1]) else None
        )

    def _targeted(self, sample: Sample, people: People) -> Sample:
        if self.among is None:
            return sample
        return sample.take(np.flatnonzero(people.label == self.among))

    @cached_property
    def all_test(self) -> Sample:
        return self._sample(*self.decisions.parts.test(self.approach))

    @cached_property
    def test(self) -> Sample:
        """The test rows that can hold the kind of error that is looked for."""
        return self._targeted(self.all_test, self.decisions.parts.test(self.approach)[0])

    @cached_property
    def samples(self) -> tuple[Sample, Sample]:
        """The rows to search, and those to confirm on."""
        if self.obstacle:
            return (Sample((), np.empty(0, bool)),) * 2
        people, score = self.decisions.parts.train(self.approach)
        if np.isnan(score).any():
            # Errors on the rows that a model was trained on are not those that it will make.
            return halves(self.test, self._config.seed)
        return self._targeted(self._sample(people, score), people), self.test


@step(
    reads=[rows.data, deciding.decisions],
    settings=f"seed pockets audit.confidence {LINEUP_SETTINGS}",
)
def errors(config: Config, inputs: Inputs) -> Errors:
    return Errors(config, inputs)


@step(reads=[errors], settings="pockets.depth audit.confidence")
def findings(config: Config, inputs: Inputs) -> Findings:
    return find(*inputs[errors].samples, config.pockets.depth, config.audit.alpha)


@table(
    "find_pockets",
    keys="approach rule",
    columns={
        "text": "approach rule",
        "conditions": "conditions",
        "whole": "rank",
        "count": "rows errors",
        "number": "share error_rate low high lift p_value predicted_error_rate?",
        "flag": "as_predicted?",
    },
    reads=[errors, findings],
    settings="data model decision.direction",
    fitted=True,
)
def pockets(config: Config, inputs: Inputs) -> Table:
    """Confirmed pockets, ranked by the lower limit of their error rate. Every figure is from the
    confirming rows, and `p_value` is adjusted for the other candidates. Where the scores are
    probabilities, one is `as_predicted`, and no failure, unless its errors are shown to be a tenth
    over the `predicted_error_rate`."""
    found, own = inputs[errors], inputs[findings].table()
    predicted = np.full(length(own), np.nan)
    if length(own) and (probability := found.probabilities(config)) is not None:
        chance = found.decisions.chance(found.approach, *found.decisions.parts.test(found.approach))
        rules = inputs[findings].rules
        predicted = predicted_rates(rules, found.all_test, chance, probability, found.among)
    own["predicted_error_rate"] = predicted
    own["as_predicted"] = flags(own["low"] <= _ALLOWANCE * predicted, ~np.isnan(predicted))
    return found.named(own)


@table(
    "find_pockets",
    keys="approach",
    columns={
        "text": "approach target note",
        "whole": "depth candidates confirmed",
        "count": "rows errors",
        "number": "search_rows error_rate low high detectable_share detectable_rate",
    },
    reads=[errors, findings],
    settings="pockets.target",
    fitted=True,
)
def pocket_search(config: Config, inputs: Inputs) -> Table:
    """The overall error rate, the number of candidates, and the pocket that could have been
    found."""
    found, target = inputs[errors], config.pockets.target
    summary = summary_table(inputs[findings], target.replace("_", " "))
    if found.obstacle:
        summary["note"] = objects([f"{found.obstacle}, so no pocket was searched for."])
    return found.named({"target": objects([target]), **summary})


@table(
    "find_pockets",
    keys="approach name",
    columns={
        "text": "approach name rule parent",
        "conditions": "conditions",
        "count": "rows errors parent_rows parent_errors",
        "number": "error_rate low high accuracy_inside accuracy_outside error_outside p_value "
        "error_parent p_value_parent",
    },
    reads=[errors],
    settings="audit.confidence",
    fitted=True,
)
def declared_pockets(config: Config, inputs: Inputs) -> Table:
    """Each of `pockets.declared` on the test rows, with two-sided Fisher tests against everyone
    else and against the rest of its `parent`: its group conditions, or else all but the last."""
    found = inputs[errors]
    if found.obstacle:
        return {}
    alpha = config.audit.alpha
    return found.named(declared_table(found.declared, found.test, found.all_test, alpha))


@table(
    "find_pockets",
    keys="panel x_index y_index",
    columns=_MAP,
    reads=[errors, findings],
    settings="",
    swept=False,
    fitted=True,
)
def error_map(config: Config, inputs: Inputs) -> Table:
    """Rows and errors on a grid around the leading pocket."""
    found = inputs[findings]
    if not found.rules:
        return {}
    return inputs[errors].named(maps.error_map(found.rules[0], found.confirming))


@table(
    "find_pockets",
    keys="panel x_index y_index",
    columns=_MAP,
    reads=[errors],
    settings="",
    swept=False,
    fitted=True,
)
def declared_map(config: Config, inputs: Inputs) -> Table:
    """Rows and errors on a grid around the first declared pocket."""
    found = inputs[errors]
    if found.obstacle or not found.declared:
        return {}
    return found.named(maps.error_map(next(iter(found.declared.values())), found.test))


def _margins(found: Errors, attribute: Attribute, score: Array) -> tuple[Array, Array]:
    """Each row's decision, and how far past the cut-off its score is; negative if in doubt."""
    if found.approach.rule == "none":
        return score >= 0.5, np.abs(score - 0.5)
    mixtures = found.decisions.fits[found.approach.name].rule.mixtures(attribute.groups)
    cuts = np.array([(mixture[0][0], mixture[-1][0]) for mixture in mixtures])
    # A rule that selects nobody has no cut-off to measure from, so the top score stands in.
    cuts[np.isinf(cuts[:, 1]), 1] = score.max()
    alike = (cuts == cuts[0]).all()
    highest, lowest = cuts[0] if alike else cuts.T.take(attribute.codes, axis=1)
    decision = score >= highest
    return decision, np.where(decision, score - highest, lowest - score)


@table(
    "find_pockets",
    keys="row",
    columns={
        "text": "approach",
        "whole": "row label decision",
        "number": "score margin",
        "any": "*",
    },
    reads=[errors],
    settings="data decision.direction mitigate.attribute pockets.confident",
    swept=False,
    row_level=True,
    fitted=True,
)
def confident_errors(config: Config, inputs: Inputs) -> Table:
    """The errors furthest past their cut-off, with their features. `row` is the position in the
    input, from 0."""
    found, wanted = inputs[errors], config.pockets.confident
    if found.obstacle or not (config.scored and wanted):
        return {}
    people, score = found.decisions.parts.judging(found.approach)
    if not len(people):
        return {}
    decision, margin = _margins(found, people.attribute(config.mitigate.attribute), score)
    eligible = people.label != UNLABELLED if found.among is None else people.label == found.among
    wrong = np.flatnonzero(eligible & (decision != people.label) & (margin >= 0))
    if len(wrong) > wanted:
        wrong = wrong[margin[wrong] >= np.partition(margin[wrong], -wanted)[-wanted]]
    source = wrong if people.source_row is None else people.source_row[wrong]
    order = np.lexsort((source, -margin[wrong]))[:wanted]
    wrong = wrong[order]
    listed = found.named(
        {
            "row": source[order].astype(np.int64),
            "label": people.label[wrong].astype(np.int64),
            "score": score[wrong] * config.decision.sign,
            "decision": decision[wrong].astype(np.int64),
            "margin": margin[wrong],
        }
    )
    for name, column, _, dated in features_of(people.take(wrong)):
        while name in listed:
            name += " (input)"
        if isinstance(column, Attribute):
            column = objects([*column.groups, None])[column.codes]
        elif dated:
            column = objects(None if np.isnan(day) else date_text(day) for day in column)
        listed[name] = column
    return listed


@table(
    "find_pockets",
    keys="row",
    columns={"text": "approach group", "whole": "row", "number": "income tenure error"},
    reads=[errors],
    settings="data",
    swept=False,
    compared=False,
    row_level=True,
    fitted=True,
)
def error_scatter(config: Config, inputs: Inputs) -> Table:
    """The first 3,000 synthetic test rows, each with its chance of an `error`."""
    found = inputs[errors]
    if found.obstacle or not isinstance(config.data, Synthetic):
        return {}
    shown = np.arange(min(len(found.all_test), _MOST_SCATTERED))
    people = found.decisions.parts.test(found.approach)[0].take(shown)
    group, features = people.grouping[0], {n: np.asarray(c) for n, c in people.columns.items()}
    error = found.all_test.take(shown).error.astype(float)
    names = objects(group.groups)[group.codes]
    return found.named(
        {"row": np.asarray(people.source_row), "group": names, **features, "error": error}
    )
