"""A request laid out in a folder: its rules, and which of them are out of date."""

from functools import cached_property
from pathlib import Path
from typing import Any

from fairgap.config.request import REFERENCE, Request, digest
from fairgap.config.schema import Config
from fairgap.deploy.policy_file import policy_file
from fairgap.errors import InputError
from fairgap.mitigate.lineup import lineup, searched_approach
from fairgap.outside import search_in
from fairgap.pipeline.concluding import Conclusion
from fairgap.pipeline.folder import GOLDEN, PASSED, REPORT, SNAKEMAKE_LOG, Folder
from fairgap.pipeline.rules import WorkflowRule, rules_for
from fairgap.pipeline.sweeping import PLAN_RULE, Sweep
from fairgap.provenance import file_hash
from fairgap.steps import TABLES, deploying, rows, training
from fairgap.steps.checking import check_names
from fairgap.steps.graph import Step

RESULTS = Path("results")


def default_folder(request: Request) -> Path:
    return Path(request.directory, RESULTS, request.name)


class Run:
    """Each job records a key: a hash of its settings, code and files, and of its inputs' keys.

    A rule is stale unless its record has today's key and its files are as it wrote them. That holds
    where Snakemake's own records are missing, or were made from another working directory.
    """

    def __init__(self, request: Request, out: Path | None = None) -> None:
        self.request = request
        default = default_folder(request)
        self.folder = Folder(out or default)
        reference = default.with_name(REFERENCE).resolve()
        if self.folder.path == reference and request.name != REFERENCE:
            raise InputError(f"{reference} is kept for the reference study. Choose another --out.")
        self.config = request.first
        self.points = _points(request)
        files = (file for _, config in self.points for file in rows.data.files(config))
        self.sources = list(dict.fromkeys(files))
        self.sweep = None
        if request.swept:
            shared = self.folder.path == default.resolve()
            self.sweep = Sweep(request, self.points, self.sources, self.folder.path, shared)

    @cached_property
    def rules(self) -> dict[str, WorkflowRule]:
        tables: dict[str, Step[Any]] = dict(self.sweep.tables if self.sweep else TABLES)
        ending = Conclusion(self.request, self.points, self.sources, tables).steps()
        others: list[Step[Any]] = [] if self.sweep else [training.scores, deploying.policies]
        return rules_for([*tables.values(), *others, *ending], self.config)

    @cached_property
    def policy_files(self) -> list[str]:
        """Those that the run writes if it has the rows to fit them."""
        approaches = () if self.sweep else lineup(self.config)
        return [
            policy_file(approach.name)
            for approach in approaches
            if approach.rule != "none" or approach.training
        ]

    def written_by(self, rule: WorkflowRule) -> list[str]:
        """A rule's files and its log."""
        copies = self.policy_files if deploying.policies in rule.outputs else []
        return [*rule.files, *copies, rule.log]

    @cached_property
    def names(self) -> list[str]:
        """Every file that the run may write, but for a sweep's batches."""
        return [SNAKEMAKE_LOG, *(n for rule in self.rules.values() for n in self.written_by(rule))]

    def later(self, name: str) -> list[WorkflowRule]:
        """The rules that wait for this one."""
        found = {name}
        for other in self.rules.values():
            if not found.isdisjoint(other.after):
                found.add(other.name)
        return [self.rules[other] for other in sorted(found - {name})]

    def outdated_by(self, rule: WorkflowRule) -> list[WorkflowRule]:
        """The later rules whose files speak for the whole run, and so go when this one runs."""
        whole = {REPORT, PASSED, GOLDEN}
        return [other for other in self.later(rule.name) if whole.intersection(other.files)]

    def key(self, rule: WorkflowRule, before: list[str | None]) -> str:
        """`before` are the keys of the rules that it comes after."""
        needs = rule.needs
        return digest(needs.settings, needs.code, [*map(file_hash, needs.files)], before)

    @cached_property
    def stale(self) -> set[str]:
        """The rules that must run before their files can be believed, as of the first call."""
        keys: dict[str, str | None] = {}
        for name, rule in self.rules.items():
            before = [keys[n] for n in rule.after]
            record = self.folder.record(name)
            keys[name] = None
            if (
                record is None
                or None in before
                or not all(Path(f).exists() for f in rule.needs.files)
            ):
                continue
            if self.sweep and name == PLAN_RULE and self.sweep.waiting():
                continue
            whole = (self.folder.holds(*file) for file in record.files.items())
            if record.key == self.key(rule, before) and all(whole):
                keys[name] = record.key
        return {name for name, key in keys.items() if key is None}


def _points(request: Request) -> list[tuple[dict[str, Any], Config]]:
    """Each setting of a sweep besides the seed, checked; for a single run, its own."""
    for extreme in (min, max) if "seed" in request.axes else ():
        odd = [seed for seed in request.axes["seed"] if type(seed) is not int]
        request.config({**next(request.points()), "seed": extreme(odd[:1] or request.axes["seed"])})
    neutral = {"seed": 0} if "seed" in request.axes else {}
    points = [(point, request.config({**point, **neutral})) for point in request.points()]
    for _, config in points:
        search_in(config.outside, request.directory)
        check_names(config)
        searched_approach(config)
    return points
