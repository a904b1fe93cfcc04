"""What a policy's scores looked like, so that scores on another scale are refused."""

from collections.abc import Sequence

import numpy as np

from fairgap.config.fields import Number, Section, Share
from fairgap.errors import InputError
from fairgap.tables import Array

_SAMPLED = 100_000
_MANY_ROWS, _UNLIKELY = 20, 1e-9


class Scale(Section):
    low: Number
    high: Number
    low_fifth: Number  # a fifth of them are no higher
    in_unit: Share  # the share from 0 to 1
    ties: Share  # the chance that two people have one score

    @classmethod
    def of(cls, score: Array, counts: Array | None, sign: int) -> "Scale":
        """In the user's own direction, of scores that were turned by `sign`."""
        some = slice(None, None, len(score) // _SAMPLED + 1)
        values, code = np.unique(score[some] * sign, return_inverse=True)
        people = np.bincount(code, None if counts is None else counts[some])
        everyone, ends = people.sum(), (float(score.min()) * sign, float(score.max()) * sign)
        return cls(
            low=min(ends),
            high=max(ends),
            low_fifth=float(values[np.searchsorted(people.cumsum(), everyone / 5)]),
            in_unit=round(float(people[(values >= 0) & (values <= 1)].sum() / everyone), 6),
            ties=round(float(people @ (people - 1.0) / max(everyone * (everyone - 1.0), 1)), 6),
        )

    def fits(self, score: Array) -> bool:
        """No, if many are well outside the range, or if all lie in a far smaller one.

        A few rows may be further out, as the tail of any population is.
        """
        low, high = (0, 1) if self.in_unit == 1 else (self.low, self.high)
        many = len(score) >= _MANY_ROWS
        margin = (high - low or abs(high)) * (0.1 if many else 0.5)
        if np.mean((score < low - margin) | (score > high + margin)) > (0.2 if many else 0.5):
            return False
        # The last batch of a sorted file is as low, but is in order.
        in_order = (np.diff(score) >= 0).all() or (np.diff(score) <= 0).all()
        if (
            many
            and not in_order
            and self.in_unit < 1
            and score.max() < min(self.low_fifth, high / 5) > 0
        ):
            return False
        chance = self.in_unit if self.low > 2 else max(self.in_unit, 0.01)
        return not (_are_probabilities(score) and chance ** len(score) < _UNLIKELY)


def _are_probabilities(score: Array) -> bool:
    return bool(0 <= score.min() <= score.max() <= 1 and (score % 1).any())


def _fits_cut_offs(score: Array, cuts: Sequence[float]) -> bool:
    """Without a scale, only probabilities against points can be told apart."""
    if len(score) < _MANY_ROWS or not cuts:
        return True
    if min(cuts) > 10:
        return not _are_probabilities(score)
    return not (_are_probabilities(np.array(cuts)) and score.min() > 10)


def check_scale(name: str, score: Array, scale: Scale | None, cuts: Sequence[float]) -> None:
    score = score[~np.isnan(score)]
    if len(score) and not (scale.fits(score) if scale else _fits_cut_offs(score, cuts)):
        low, high = (scale.low, scale.high) if scale else (min(cuts), max(cuts))
        raise InputError(
            f"The scores in {name!r} run from {score.min():.6g} to {score.max():.6g}, on another "
            f"scale than the policy's {'scores' if scale else 'cut-offs'}, {low:.6g} to "
            f"{high:.6g}. Give the scores that it was fitted on, or fit a policy on these."
        )
