"""A computation with its steps as attributes, for tests of what lies between the tables."""

from fairgap.steps import TABLES, deciding, deploying, fitting, rows, training, truth
from fairgap.steps.graph import Computation

_STEPS = {
    step.name: step
    for step in (
        *(rows.data, rows.split, rows.train, rows.test, training.models, training.scores),
        *(fitting.fits, deploying.policies, deciding.decisions, truth.truths),
    )
}


class Walk(Computation):
    def __getattr__(self, name):
        return self[_STEPS[name]]

    def table(self, name):
        """As users get it, once it has passed the check of a table that is written."""
        spec, found = TABLES[name].spec, self[TABLES[name]]
        spec.arrow(found)
        return spec.frame(found)

    def train_score(self, approach):
        return self.scores[approach][: self.split.boundary]

    def test_score(self, approach):
        return self.scores[approach][self.split.boundary :]
