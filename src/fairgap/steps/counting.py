"""Counting each approach's decisions, under the label that judges or the recorded one."""

from collections.abc import Callable

import numpy as np

from fairgap.config.schema import Config
from fairgap.data.people import UNLABELLED, People
from fairgap.measure.blanks import Blanks
from fairgap.measure.bootstrap import CellDraws
from fairgap.measure.counts import Counts, stack_tallies
from fairgap.measure.tallying import Tallier, tally
from fairgap.steps import rows
from fairgap.steps.deciding import decisions
from fairgap.steps.graph import Inputs, step

Found = dict[tuple[str, str], Blanks]  # by approach and attribute
Labelling = Callable[[People], People]


def _blanks(config: Config, inputs: Inputs, labelling: Labelling) -> Found:
    people, decided = labelling(inputs[rows.data]), inputs[decisions]
    if not (people.left_out or (config.labelled and (people.label == UNLABELLED).any())):
        return {}
    chances = {a.name: decided.judged(a)[1] for a in decided.approaches if a.given}
    return {
        (name, a.name): Blanks.of(
            tally(people, a, chance).known,
            np.array(people.left_out.get(a.name, np.zeros((len(a.groups), 3)))),
            config.labelled,
            config.audit.alpha,
        )
        for name, chance in (chances or {decided.audited.name: np.zeros(len(people), bool)}).items()
        for a in people.attributes
    }


def _counts(config: Config, inputs: Inputs, blank: Found, labelling: Labelling) -> list[Counts]:
    decided, found = inputs[decisions], []
    approaches, share = decided.approaches, rows.held_out_share(config, inputs[rows.data])
    names = tuple(approach.name for approach in approaches)
    fitted = np.array([approach.judged_where_fitted for approach in approaches])
    judged = [*map(decided.judged, approaches)]
    # Given approaches share their rows, and so do all the others.
    whose = {a.given: labelling(people) for a, (people, _) in zip(approaches, judged, strict=True)}
    for attribute in inputs[rows.data].attributes:
        name, in_doubt, refit = attribute.name, None, None
        count = {given: Tallier.by_group(own, own.attribute(name)) for given, own in whose.items()}
        own = stack_tallies(
            [count[a.given](c) for a, (_, c) in zip(approaches, judged, strict=True)]
        )
        if any(approach.cross_fitted for approach in approaches):
            saved = (
                count[False](decided.as_saved[a.name]) if a.cross_fitted else own[at]
                for at, a in enumerate(approaches)
            )
            refit = stack_tallies([*saved])
        if blank:
            blanks = (blank[a.name if a.given else names[0], name] for a in approaches)
            in_doubt = np.array([b.in_doubt(own.known[at], share) for at, b in enumerate(blanks)])
        found.append(
            Counts(name, attribute.groups, names, own, config.labelled, in_doubt, refit, fitted)
        )
    return found


@step(reads=[rows.data, decisions], settings="data audit.confidence")
def found_blanks(config: Config, inputs: Inputs) -> Found:
    """For the audited approach and any other given one; empty if nothing is blank."""
    return _blanks(config, inputs, lambda people: people)


@step(reads=[rows.data, decisions, found_blanks], settings="data split.test_share")
def tallies(config: Config, inputs: Inputs) -> list[Counts]:
    """For each attribute, every approach's counts on the rows that judge it."""
    return _counts(config, inputs, inputs[found_blanks], lambda people: people)


@step(reads=[rows.data, decisions], settings="data split.test_share audit.confidence")
def recorded_tallies(config: Config, inputs: Inputs) -> list[Counts]:
    """The same decisions about the same people, where a true label stands beside the recorded."""
    if not config.has_true_label:
        return []
    blank = _blanks(config, inputs, People.with_other_label)
    return _counts(config, inputs, blank, People.with_other_label)


@step(reads=[tallies], settings="seed bootstrap")
def cell_draws(config: Config, inputs: Inputs) -> CellDraws:
    """Of the `tallies`, for independent people."""
    return CellDraws(config.bootstrap.replicates, config.bootstrap_seed)
