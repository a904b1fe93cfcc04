"""Deciding on new rows."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd

from fairgap.config.checking import checked
from fairgap.config.fields import Section, Stated
from fairgap.config.sources import by_column
from fairgap.data.frames import Frame, as_features, as_frame
from fairgap.data.grouping import Grouping
from fairgap.data.people import JOINER, Attribute, intersect
from fairgap.data.scale import check_scale
from fairgap.data.values import RawTable
from fairgap.deploy import lottery
from fairgap.deploy.policy_file import PolicyFile
from fairgap.deploy.reading import read_features
from fairgap.deploy.stored_model import StoredModel
from fairgap.errors import InputError, listing
from fairgap.models.inputs import Input, frame_of
from fairgap.outside import blamed
from fairgap.tables import Array


class _Values(Section):
    unknown: Stated
    known: Stated


def _warn(raw: RawTable) -> None:
    for note in sorted(raw.surprises):
        warnings.warn(note, stacklevel=3)


class Policy(PolicyFile):
    """Selects a row when its score reaches a cut-off, which may depend on its group and on chance.

    The score is a column's, or that of the policy's own model. Thin groups, rows whose group is
    blank, and everyone under a group-blind policy get `shared_cut_off`. A group that the policy has
    never seen is an error.
    """

    @property
    def model(self) -> Any:
        """The scikit-learn Pipeline that scores rows; None where the scores are given."""
        return self.scorer and self.scorer.pipeline

    def inputs(self, df: Frame) -> pd.DataFrame:
        """A table's features as `model` takes them: spelt as in training, with dates as days."""
        if self.scorer is None:
            raise InputError(f"This policy has no model. It reads its scores from {self.score!r}.")
        raw = self._raw(df)
        unknown, known = (
            {n: own[n] for n in own if n in self._features} for own in (self.unknown, self.known)
        )
        raw.declare(unknown, known, ())
        return self._inputs(raw, self.scorer).set_axis(raw.frame.index)

    @property
    def _features(self) -> dict[str, Input]:
        found = {
            n: own
            for part in (self.scorer, self.correction)
            if part
            for n, own in part.inputs.items()
        }
        return {name: own for name, own in found.items() if own.constant is None}

    @property
    def columns(self) -> list[str]:
        """Those that it reads."""
        score = [self.score] if self.scorer is None else []
        return list(
            dict.fromkeys([*score, *self._features, *self.groups, *self.unknown, *self.known])
        )

    def on_scores(self, column: str | None = None) -> Self:
        """The policy without its model, for rows that have that model's scores in a column."""
        groups = self.groups if self.cut_offs or self.thin_groups else []
        bare = self.model_copy(
            update={"scorer": None, "score": column or self.score, "groups": groups}
        )
        gone = {*self._features, *self.groups} - {*bare._features, *groups}

        def kept(stated: dict[str, list[str]]) -> dict[str, list[str]]:
            return {
                bare.score if n == self.score else n: v for n, v in stated.items() if n not in gone
            }

        return bare.model_copy(update={"unknown": kept(self.unknown), "known": kept(self.known)})

    def _raw(self, df: Frame) -> RawTable:
        is_matrix = self._features and len(getattr(df, "shape", ())) == 2 and hasattr(df, "dtype")
        return RawTable(as_features(df) if is_matrix else as_frame(df))

    def _for(self, raw: RawTable) -> Self:
        """Rows that lack the features may have the scores."""
        if self.scorer is None or all(map(raw.has, self._features)) or not raw.has(self.score):
            return self
        return self.on_scores()

    def declaring(self, unknown: object = None, known: object = None) -> Self:
        """The policy with more values taken for blanks, or not, as in an audit."""
        if unknown is None and known is None:
            return self
        stated, update = checked(_Values, {"unknown": unknown, "known": known}), {}
        for name, own in (("unknown", self.unknown), ("known", self.known)):
            more = by_column(vars(stated)[name], self.groups)
            update[name] = {c: [*own.get(c, ()), *more.get(c, ())] for c in {**own, **more}}
        return self.model_copy(update=update)

    def probability(
        self, df: Frame, *, unknown: object = None, known: object = None
    ) -> "pd.Series[float]":
        """Each row's chance of being selected; null where it has no score."""
        raw = self._raw(df)
        *_, chance = self.declaring(unknown, known)._for(raw)._read(raw)
        _warn(raw)
        return pd.Series(chance, index=raw.frame.index, name="selection_probability")

    def decide(
        self, df: Frame, *, id: str | None = None, unknown: object = None, known: object = None
    ) -> "pd.Series[int]":
        """1 for each selected row and 0 for the others; null where it has no score.

        The same rows always get the same decisions. With an `id` column, so does the same person,
        whatever the order of the rows or the batch that they come in.

        Raises:
            InputError: if the policy would not keep its gap: for an id that is no id, a batch too
                small to draw on without one, scores on another scale, or a group never seen.
        """
        raw = self._raw(df)
        _, decision = self.declaring(unknown, known).outcomes(raw, id)
        _warn(raw)
        series = pd.Series(decision, index=raw.frame.index, name="decision")
        return series.astype("Int64" if series.hasnans else "int64")

    def outcomes(self, raw: RawTable, id: str | None = None) -> tuple[Array, Array]:
        """Chances and decisions as floats, NaN for rows with no score."""
        grouping, score, chance = self._for(raw)._read(raw)
        identity = None if id is None else lottery.by_id(raw, id)
        if not ((chance > 0) & (chance < 1)).any():
            return chance, chance
        if id is not None and identity is not None:
            lottery.check_id(id, identity, [a for a in grouping if a.name not in self.bands])
        elif self.format_version == 1:
            identity = lottery.as_version_1(raw, score)
        else:
            identity = lottery.by_batch(raw, score, self.scale.ties if self.scale else 0)
        drawn = lottery.uniform(identity, self.seed) < chance
        return chance, np.where(np.isnan(chance), np.nan, drawn)

    @property
    def _grouping(self) -> Grouping:
        return Grouping(self.groups, self.bands, self.merge, dict(self.ranges), fitted=True)

    def _inputs(self, raw: RawTable, scorer: StoredModel) -> pd.DataFrame:
        return frame_of(scorer.inputs, read_features(raw, scorer.inputs, self._grouping))

    def _scores(self, raw: RawTable, attribute: Attribute | None) -> Array:
        """Turned so that higher is selected."""
        if self.scorer is not None:
            from fairgap.models.estimators import positive_score  # scikit-learn is slow to import

            groups = attribute.names if attribute and self.scorer.groups else None
            inputs = self._inputs(raw, self.scorer)
            with blamed("Scoring these rows with the policy's model"):
                return positive_score(self.model, inputs, groups)
        score = raw.numbers(self.score)
        cuts = [self.shared_cut_off, *(s.cut_off for own in self.cut_offs.values() for s in own)]
        check_scale(self.score, score, self.scale, [c for c in cuts if not isinstance(c, str)])
        return score * self._sign

    def _read(self, raw: RawTable) -> tuple[tuple[Attribute, ...], Array, Array]:
        """The group columns, the scores that are cut, and the chances."""
        raw.literal = self.format_version == 1
        for name in self.columns:
            raw.series(name)
        raw.declare(self.unknown, self.known, self.groups)
        if raw.frame.empty:
            return (), np.empty(0), np.empty(0)
        grouping = tuple(self._grouping.read(raw, name) for name in self.groups)
        attribute = self._as_fitted(raw, intersect(grouping)) if grouping else None
        score = self._scores(raw, attribute)
        if self.correction is not None:
            score = self.correction.margin(raw, score)
        chance = (
            np.clip(score, 0, 1) if self.score_is_chance else self.rule.chance(attribute, score)
        )
        chance = chance.astype(float)
        if (blank := np.isnan(score)).any():
            chance[blank] = np.nan
            raw.note(f"Rows with no score, and so no decision: {blank.sum():,}.")
        return grouping, score, chance

    def _as_fitted(self, raw: RawTable, found: Attribute) -> Attribute:
        """With the groups under the policy's own spellings."""

        def fold(group: str) -> tuple[str, ...]:
            return tuple(map(raw.fold, group.split(JOINER)))

        handed = self.scorer.groups if self.scorer else ()
        known = {fold(group): group for group in (*self.cut_offs, *self.thin_groups, *handed)}
        if unseen := [group for group in found.groups if fold(group) not in known]:
            raise InputError(
                f"The policy was not fitted for {listing(unseen)} in {found.name!r}. It knows "
                f"{listing(known.values())}. Fit it on rows that include every group, or give "
                "--unknown for a value that means not known."
            )
        if blank := np.count_nonzero(found.codes == len(found.groups)):
            raw.note(f"Rows with no group, decided at the shared cut-off: {blank:,}.")
        return Attribute(found.name, tuple(known[fold(g)] for g in found.groups), found.codes)
