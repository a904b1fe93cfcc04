"""Comparing like with like: a fitted rule selects as many people as the audited one does."""

import numpy as np

from fairgap.config.schema import Config
from fairgap.data.people import People
from fairgap.measure.degeneracy import is_degenerate
from fairgap.measure.tallying import tally
from fairgap.models.recipe import Aim
from fairgap.tables import Array


def aim_of(people: People, score: Array, cut: float, config: Config) -> Aim | None:
    """None where costs or a budget say what is wanted, or the audited rule is no yardstick."""
    settings, selected = config.mitigate, score >= cut
    if settings.has_costs or settings.budget is not None:
        return None
    known = tally(people, people.attribute(settings.attribute), selected).known
    if is_degenerate(known, config.audit.alpha):
        return None
    return Aim(float(np.average(selected, weights=people.weight)), cut)
