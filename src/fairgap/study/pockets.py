"""A study's error pockets."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from fairgap.data.people import NEGATIVE, POSITIVE, UNLABELLED, Attribute, People
from fairgap.pockets.confirm import Findings, find
from fairgap.pockets.declared import declared_rules, declared_table
from fairgap.pockets.error_map import error_map
from fairgap.pockets.sample import Sample, features_of, halves
from fairgap.pockets.summary import summary_table
from fairgap.study.columns import POCKET_TABLES
from fairgap.study.study import Study
from fairgap.tables import Array, Table, length, objects

# The label of the rows that can hold each kind of error.
_AMONG = {"false_negatives": POSITIVE, "false_positives": NEGATIVE}


def pocket_tables(study: Study) -> Mapping[str, Table]:
    """The tables that `POCKET_TABLES` names."""
    return _PocketTables(study)


def _sample(people: People, chance: Array) -> Sample:
    """Labelled rows with their errors, or their chances of one."""
    positive = people.label == POSITIVE
    error = chance != positive if chance.dtype == bool else np.abs(positive - chance)
    return Sample(features_of(people), error, people.weight, people.survey)


class _PocketTables(Mapping[str, Table]):
    """Computes each table when it is asked for."""

    def __init__(self, study: Study) -> None:
        self.study, self.config, self.settings = study, study.config, study.config.pockets
        self.approach = self.settings.approach or self.config.audited
        self.declared = declared_rules(self.settings, features_of(study.people))

    def __iter__(self) -> Iterator[str]:
        return iter(POCKET_TABLES)

    def __len__(self) -> int:
        return len(POCKET_TABLES)

    def __getitem__(self, name: str) -> Table:
        if name not in POCKET_TABLES:
            raise KeyError(name)
        if self._obstacle and name != "pocket_search":
            return {}
        try:
            table: Table = getattr(self, f"_{name}")()
        except KeyError as error:
            # `get` would take it for a table that does not exist, and report no pockets.
            raise RuntimeError(f"The table {name} could not be computed.") from error
        return {"approach": objects([self.approach] * length(table)), **table}

    @cached_property
    def _obstacle(self) -> str | None:
        """Why there are no errors to look at."""
        if not self.config.labelled:
            return "Without a label column there are no errors, so no pocket was searched for."
        if self.approach not in self.study.approaches:
            return f"The rows are too few to fit {self.approach}, so no pocket was searched for."
        return None

    def _targeted(self, sample: Sample, people: People) -> Sample:
        label = _AMONG.get(self.settings.target)
        return sample if label is None else sample.take(np.flatnonzero(people.label == label))

    def _decided(self, people: People, score: Array) -> Sample:
        return _sample(people, self.study.chance(self.approach, people, score))

    @cached_property
    def _all_test(self) -> Sample:
        return self._decided(self.study.test, self.study.test_score(self.approach))

    @cached_property
    def _test(self) -> Sample:
        return self._targeted(self._all_test, self.study.test)

    @cached_property
    def _findings(self) -> Findings:
        study, depth = self.study, self.settings.depth
        score = study.train_score(self.approach)
        if np.isnan(score).any():
            # Errors on the rows that a model was trained on are not those that it will make.
            search, confirming = halves(self._test, self.config.seed)
        else:
            search = self._targeted(self._decided(study.train, score), study.train)
            confirming = self._test
        return find(search, confirming, depth, self.config.audit.alpha)

    def _pockets(self) -> Table:
        return self._findings.table()

    def _pocket_search(self) -> Table:
        target = self.settings.target
        if self._obstacle:
            nobody = Sample((), np.empty(0, bool))
            nothing = find(nobody, nobody, self.settings.depth, self.config.audit.alpha)
            table = {**summary_table(nothing), "note": objects([self._obstacle])}
        else:
            table = summary_table(self._findings, target.replace("_", " "))
        return {"target": objects([target]), **table}

    def _declared_pockets(self) -> Table:
        return declared_table(self.declared, self._test, self._all_test, self.config.audit.alpha)

    def _error_map(self) -> Table:
        found = self._findings
        return error_map(found.rules[0], found.confirming) if found.rules else {}

    def _declared_map(self) -> Table:
        first = next(iter(self.declared.values()), None)
        return {} if first is None else error_map(first, self._test)

    def _margins(self, people: People, score: Array) -> tuple[Array, Array]:
        """Each row's decision, and how far past the cut-off its score is; negative if in doubt."""
        if self.approach not in self.study.policies:
            return score >= 0.5, np.abs(score - 0.5)
        attribute = self.study.attribute(people)
        mixtures = self.study.policies[self.approach].rule.mixtures(attribute.groups)
        cuts = np.array([(mixture[0][0], mixture[-1][0]) for mixture in mixtures])
        highest, lowest = cuts[:, 0][attribute.codes], cuts[:, 1][attribute.codes]
        decision = score >= highest
        # A rule that selects nobody has no cut-off to measure from, so the top score stands in.
        lowest[np.isinf(lowest)] = score.max()
        return decision, np.where(decision, score - highest, lowest - score)

    def _confident_errors(self) -> Table:
        wanted = self.settings.confident
        if not (self.config.scored and wanted):
            return {}
        people, score = self.study.scored(self.approach)
        if not len(people):
            return {}
        decision, margin = self._margins(people, score)
        label = _AMONG.get(self.settings.target)
        eligible = people.label != UNLABELLED if label is None else people.label == label
        rows = np.flatnonzero(eligible & (decision != people.label) & (margin >= 0))
        if len(rows) > wanted:
            rows = rows[margin[rows] >= np.partition(margin[rows], -wanted)[-wanted]]
        source = rows if people.source_row is None else people.source_row[rows]
        order = np.lexsort((source, -margin[rows]))[:wanted]
        rows = rows[order]
        table: Table = {
            "row": source[order].astype(np.int64),
            "label": people.label[rows].astype(np.int64),
            "score": score[rows] * self.config.decision.sign,
            "decision": decision[rows].astype(np.int64),
            "margin": margin[rows],
        }
        for name, column, _ in features_of(people.take(rows)):
            while name in table or name == "approach":
                name += " (input)"
            if isinstance(column, Attribute):
                column = objects([*column.groups, None])[column.codes]
            table[name] = column
        return table
