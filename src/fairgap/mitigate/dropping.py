"""Choosing the features to retrain without, on the training rows alone."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fairgap.config.schema import Config
from fairgap.data.people import Attribute, People
from fairgap.measure.gaps import gap_value
from fairgap.measure.tallying import tally
from fairgap.mitigate.comparison import performance
from fairgap.mitigate.fitting import Problem
from fairgap.mitigate.paired import among, large_groups
from fairgap.models.recipe import Aim
from fairgap.tables import Array

_STRONGEST = 3
_SMALLEST_GAP = 0.02  # under this, closing a share of it is worth less


class Trial(NamedTuple):
    dropped: tuple[str, ...]
    gap: float
    accuracy: float
    balanced_accuracy: float
    cost: float
    chosen: bool = False


def try_dropping(
    ranked: Sequence[str],
    out_of_fold: Callable[[tuple[str, ...]], Array],
    people: People,
    attribute: Attribute,
    covered: Array,
    aim: Aim | None,
    config: Config,
) -> list[Trial]:
    """Nothing, each of the strongest drivers alone, and the first few together.

    The chosen one has the most of the gap closed, less the share lost of the edge over chance.
    """
    strongest = tuple(ranked[:_STRONGEST])
    together = (strongest[:many] for many in range(2, min(_STRONGEST, len(ranked) - 1) + 1))
    alone = ((name,) for name in strongest if len(ranked) > 1)
    criterion, found = config.leading, []
    for dropped in ((), *alone, *together):
        score = out_of_fold(dropped)
        cut = Problem.of(people, attribute, score, config.mitigate, aim).shared
        counts = tally(people, attribute, score >= cut)
        groups = np.intersect1d(large_groups(counts.known, criterion), covered)
        gap = float(gap_value(among(counts, groups), criterion))
        overall = performance(counts.cells, config.mitigate)
        accuracy, balanced, cost = (float(overall[name]) for name in Trial._fields[2:5])
        found.append(Trial(dropped, gap, accuracy, balanced, cost))
    gaps, edges = np.array([(c.gap, c.balanced_accuracy - 0.5) for c in found]).T
    gain = np.nan_to_num(-gaps / np.fmax(gaps[0], _SMALLEST_GAP)) + edges / max(edges[0], 0.01)
    best = 1 + int(gain[1:].round(12).argmax()) if len(found) > 1 else 0
    return [own._replace(chosen=at == best) for at, own in enumerate(found)]
