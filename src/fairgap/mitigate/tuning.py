"""The reference study's cut-offs, which are tuned on the rows that judge them."""

import numpy as np

from fairgap.data.people import POSITIVE, Attribute, People
from fairgap.mitigate.rules import Rule
from fairgap.tables import Array

_STUDY_GRID = np.arange(5, 96) / 100


def tuned_on_test(test: People, attribute: Attribute, score: Array, threshold: float) -> Rule:
    """The published study's unsound recipe: on the test rows, give each group the lowest cut-off
    whose TPR is nearest the mean of the baseline's TPRs."""
    positives = {
        group: own
        for code, group in enumerate(attribute.groups)
        if len(own := score[(attribute.codes == code) & (test.label == POSITIVE)])
    }
    if not positives:
        return Rule(threshold)
    target = np.mean([(own >= threshold).mean() for own in positives.values()])
    mixtures = {}
    for group, own in positives.items():
        tpr = 1 - np.searchsorted(np.sort(own), _STUDY_GRID) / len(own)
        mixtures[group] = ((float(_STUDY_GRID[np.abs(tpr - target).argmin()]), 1.0),)
    return Rule(threshold, mixtures, tuple(g for g in attribute.groups if g not in positives))
