"""Rules whose gaps are small by construction, and so say nothing about fairness."""

import numpy as np

from fairgap.measure.counts import Tally
from fairgap.measure.intervals import ROUNDING, difference_low
from fairgap.measure.rates import rates
from fairgap.tables import Array

NEARLY_CONSTANT, _FEWEST_FAULTLESS = 0.05, 100

# These void every gap. The other flaws void those that use the label, unless one exceeds.
FATAL = ("selects_nobody", "selects_everybody", "catches_no_positive")
# These point to a mistake in the data or the settings, which no mitigation mends.
MISTAKES = ("no_errors", "worse_than_chance")


def flaws(known: Tally, alpha: float) -> dict[str, Array]:
    """Whether a rule has each flaw, over everyone in a group."""
    pooled = rates(known, ["selection_rate", "tpr", "fpr", "accuracy"]).pooled
    selected, tpr, fpr, accuracy = np.moveaxis(pooled.value, -1, 0)
    limits = pooled.limits(alpha)
    return {
        "selects_nobody": selected == 0,
        "selects_everybody": (known.cells[..., 0].sum(axis=(-2, -1)) == 0) & (selected > 0),
        "catches_no_positive": tpr == 0,
        "no_errors": (accuracy > 1 - ROUNDING) & (pooled.seen(known)[..., 3] >= _FEWEST_FAULTLESS),
        "worse_than_chance": difference_low(limits.at((..., 2)), limits.at((..., 1))) > 0,
        # Labels that are mostly on one side make any rule look constant.
        "nearly_nobody": (np.maximum(tpr, fpr) < NEARLY_CONSTANT)
        & (selected < 2 * NEARLY_CONSTANT),
        "nearly_everybody": (np.minimum(tpr, fpr) > 1 - NEARLY_CONSTANT)
        & (selected > 1 - 2 * NEARLY_CONSTANT),
    }


def beats_chance(known: Tally, alpha: float) -> Array:
    """Whether a rule's TPR is shown to be over its FPR."""
    limits = rates(known, ["tpr", "fpr"]).pooled.limits(alpha)
    shown: Array = difference_low(limits.at((..., 0)), limits.at((..., 1))) > 0
    return shown


def any_flaw(found: dict[str, Array]) -> Array:
    holds: Array = np.logical_or.reduce(list(found.values()))
    return holds


def is_degenerate(known: Tally, alpha: float) -> Array:
    """Whether a rule has any flaw."""
    return any_flaw(flaws(known, alpha))
