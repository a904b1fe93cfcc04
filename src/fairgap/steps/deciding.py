"""The steps that say whom each approach selects, on the rows that judge it."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairgap.config.schema import Config
from fairgap.data.ordering import like_rows
from fairgap.data.people import People
from fairgap.mitigate.approaches import Approach
from fairgap.mitigate.folds import by_fold
from fairgap.mitigate.rules import place_among
from fairgap.steps import rows
from fairgap.steps.correcting import corrected
from fairgap.steps.fitting import fits
from fairgap.steps.graph import Inputs, step
from fairgap.steps.parts import Scored, scored_parts
from fairgap.tables import Array

# From this many rows on, those that every rule treats alike are counted as one.
_MANY_ROWS = 20_000
# Among the scores, whom the saved correction selects. No column's name is empty.
_SAVED = ""


class Decisions:
    """Whom each approach selects."""

    def __init__(self, config: Config, inputs: Inputs) -> None:
        self.parts, self.fits = inputs[scored_parts], inputs[fits]
        self._corrected = inputs[corrected]
        self._attribute = config.mitigate.attribute
        # Those whose rule could not be fitted are left out.
        found = [a for a in inputs[rows.approaches] if a.name in self.fits or a.rule == "none"]
        self.audited = found[0]
        self.approaches = [replace(a, cross_fitted=self._was_shaped(a)) for a in found]

    def _was_shaped(self, approach: Approach) -> bool:
        """A cross-fitted rule that always comes out as the audited one owes nothing to the rows."""
        if not approach.cross_fitted:
            return False
        if approach.corrects:
            return True
        own, audited = self.fits[approach.name], self.fits[self.audited.name].rule
        return any(rule != audited for rule in (own.rule, *own.folds))

    def deployed(self, approach: Approach, people: People, score: Array) -> Array:
        """Each row's chance of selection. Without a rule the score is that chance already."""
        if approach.rule == "none":
            return score
        return self.fits[approach.name].rule.chance(people.decided_by(self._attribute), score)

    def chance(self, approach: Approach, people: People, score: Array) -> Array:
        """The same under a rule that was not fitted on these rows."""
        if not approach.cross_fitted:
            return self.deployed(approach, people, score)
        assert people.fold is not None
        return by_fold(
            self.fits[approach.name].folds, people.fold, people.decided_by(self._attribute), score
        )

    @cached_property
    def _rows(self) -> tuple[People, dict[str, Array]]:
        """The rows on which all approaches are compared, and by whose they are, their scores."""
        people, _ = self.parts.held_out(self.audited)
        scores = {a.name: self.parts.held_out(a)[1] for a in self.approaches if a.scores == a.name}
        if self._corrected is not None and self.audited.given:
            scores[_SAVED] = self._corrected.saved
        return people, scores

    @cached_property
    def _kinds(self) -> tuple[People, dict[str, Array], Array | slice]:
        """The same of one row of each kind, which weighs as they all do; and each row's kind."""
        people, scores = self._rows
        if people.fold is None or len(people) < _MANY_ROWS:
            return people, scores, slice(None)
        codes = [people.label, people.fold, *(a.codes for a in people.unveiled or people.grouping)]
        codes += [] if people.other_label is None else [people.other_label]
        for name, score in scores.items():
            own = (a.name for a in self.approaches if a.scores == name and a.name in self.fits)
            rules = (
                rule for fit in map(self.fits.__getitem__, own) for rule in (fit.rule, *fit.folds)
            )
            cuts = {cut for rule in rules for cut in rule.cuts}
            codes.append(place_among(cuts, score) if cuts else pd.factorize(score)[0])
        alike, one = like_rows(codes)
        counted = people.take(one, np.bincount(alike, people.weight).astype(float))
        return counted, {name: score[one] for name, score in scores.items()}, alike

    @property
    def held_out(self) -> People:
        """The people on whom all approaches are compared. Only independent ones can be pooled."""
        return self._rows[0] if self._rows[0].dependent else self._kinds[0]

    def _spread(self, chance: Array) -> Array:
        return chance[self._kinds[2]] if self._rows[0].dependent else chance

    @cached_property
    def compared(self) -> dict[str, Array]:
        """Every approach's chances of selection among those people."""
        people, scores, _ = self._kinds
        return {
            a.name: self._spread(self.chance(a, people, scores[a.scores])) for a in self.approaches
        }

    @cached_property
    def as_saved(self) -> dict[str, Array]:
        """The same under the rules that are saved."""
        people, scores, _ = self._kinds

        def saved(approach: Approach) -> Array:
            if not approach.cross_fitted:
                return self.compared[approach.name]
            if approach.corrects:
                return self._spread(scores[_SAVED])
            return self._spread(self.deployed(approach, people, scores[approach.scores]))

        return {approach.name: saved(approach) for approach in self.approaches}

    def judged(self, approach: Approach) -> Scored:
        """The rows that judge an approach, and their chances of selection."""
        if not approach.given:
            return self.held_out, self.compared[approach.name]
        people, score = self.parts.judging(approach)
        return people, self.deployed(approach, people, score)


@step(reads=[rows.approaches, scored_parts, fits, corrected], settings="mitigate.attribute")
def decisions(config: Config, inputs: Inputs) -> Decisions:
    return Decisions(config, inputs)
