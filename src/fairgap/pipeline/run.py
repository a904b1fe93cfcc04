"""A request laid out in a folder: the paths and parameters that the Snakefile's rules use."""

import json
from collections.abc import Callable
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from fairgap.config.request import REFERENCE, Request, digest
from fairgap.config.schema import Config
from fairgap.config.sources import UserTable
from fairgap.errors import InputError
from fairgap.limits import BYTES_A_ROW
from fairgap.pipeline.batches import Cell
from fairgap.pipeline.dependencies import CELL, STEPS, Needs
from fairgap.pipeline.folder import STATE, Folder
from fairgap.provenance import code_hash, estimator_hash, file_hash, versions

RESULTS = Path("results")


class Run:
    """Hands out paths, and remembers them so that the folder can be claimed and tidied.

    Each step also writes a stamp named by a hash of all that it depends on, and the final rule asks
    for every stamp. So a change reruns the step even where Snakemake's own records are missing, or
    were made from another working directory.
    """

    def __init__(self, request: Request, out: Path | None = None, inside: bool = False) -> None:
        """`inside` says that Snakemake's working directory is the run's folder."""
        self.request, self.is_sweep = request, bool(request.axes)
        default = Path(request.directory, RESULTS, request.name)
        self.folder = Folder(out or default)
        self.shares_batches = self.folder.path == default.resolve()
        self._prefix = "" if inside else f"{out or RESULTS / request.name}/"
        self.planned: dict[str, None] = {}
        self.logs: list[str] = []
        self.input_hash = cache(file_hash)
        reference = default.with_name(REFERENCE).resolve()
        if self.folder.path == reference and request.name != REFERENCE:
            raise InputError(f"{reference} is kept for the reference study. Choose another --out.")
        first = {key: values[0] for key, values in request.axes.items()}
        self.config = request.config(first)

    @cached_property
    def points(self) -> list[tuple[dict[str, Any], Config]]:
        """Each setting of a sweep besides the seed, checked; for a single run, its own."""
        request = self.request
        for extreme in (min, max) if "seed" in request.axes else ():
            odd = [seed for seed in request.axes["seed"] if type(seed) is not int]
            request.config(
                {**next(request.points()), "seed": extreme(odd[:1] or request.axes["seed"])}
            )
        neutral = {"seed": 0} if "seed" in request.axes else {}
        return [(point, request.config({**point, **neutral})) for point in request.points()]

    @cached_property
    def cells(self) -> list[Cell]:
        """A sweep's cells in the order of its tables, each named by all that it depends on."""
        cells = []
        for point, config in self.points:
            unseeded = config.model_copy(update={"seed": 0})
            name = digest(self._values(CELL, unseeded))
            rows = getattr(config.data, "n", 0)
            for seed in self.request.axes.get("seed", [config.seed]):
                cells.append(Cell(f"{name}-{seed}", {**point, "seed": seed}, rows))
        return cells

    def source(self, config: Config) -> dict[str, str] | None:
        """The input file and its hash."""
        if not isinstance(config.data, UserTable) or config.data.path is None:
            return None
        return {"path": config.data.path, "sha256": self.input_hash(config.data.path)}

    @property
    def sources(self) -> dict[str, str]:
        """The hash of every input file."""
        return {s["path"]: s["sha256"] for _, config in self.points if (s := self.source(config))}

    def _values(self, needs: Needs, config: Config) -> dict[str, str]:
        settings = {name: attrgetter(name)(config) for name in needs.settings}
        return {
            "settings": json.dumps(to_jsonable_python(settings, fallback=str)),
            "code": digest(
                _code(needs.code), "models" in needs.code and estimator_hash(config.model.estimator)
            ),
            "data": digest(self.source(config)),
        }

    @cached_property
    def _grid(self) -> str:
        return digest(self.request.axes, [c.name for c in self.cells]) if self.is_sweep else ""

    def depends_on(self, step: str) -> dict[str, str]:
        """The step's slice of the settings, and hashes of its code and of outside data."""
        params = {**self._values(STEPS[step], self.config), "grid": self._grid}
        if "report" in STEPS[step].code:
            golden = self.request.golden and self.input_hash(self.request.golden)
            params["request"] = digest(self.request.name, self.request.command, golden)
        return params

    def params(self, step: str) -> dict[str, Any]:
        """The same for a rule. As functions, or Snakemake would take braces for wildcards."""
        return {name: _constant(value) for name, value in self.depends_on(step).items()}

    def path(self, name: str) -> str:
        """A path in the folder, as Snakemake sees it."""
        return self._prefix + name

    def locate(self, path: str) -> Path:
        """Where a path that Snakemake hands back is."""
        return self.folder.path / path.removeprefix(self._prefix)

    def _expanded(self, name: str) -> list[str]:
        return [name.format(model=m) for m in self.config.models] if "{model}" in name else [name]

    def file(self, name: str) -> str:
        """An output."""
        self.planned.update(dict.fromkeys(self._expanded(name)))
        return self.path(name)

    def tables(self, *names: str) -> dict[str, str]:
        """Outputs that are result tables."""
        return {name: self.file(f"{name}.parquet") for name in names}

    def log(self, name: str) -> str:
        """A step's log."""
        self.logs += self._expanded(f"logs/{name}.log")
        return self.path(f"logs/{name}.log")

    def stamp_name(self, step: str, suffix: str = "") -> str:
        return f"{STATE}/done/{step}{suffix}-{digest(self.depends_on(step))}"

    def stamp(self, step: str, suffix: str = "") -> str:
        """The output that says that the step finished with today's settings, code and data."""
        return self.file(self.stamp_name(step, suffix))

    @property
    def finished(self) -> bool:
        """Whether the folder holds a run with today's settings, code and data that passed."""
        return (self.folder.path / self.stamp_name("check_results")).exists()

    def made(self, step: str) -> list[str]:
        """Outputs whose names depend on the data, as the step's stamp lists them."""
        stamp = self.folder.path / self.stamp_name(step)
        return [self.file(name) for name in stamp.read_text().split()] if stamp.exists() else []

    @property
    def result_tables(self) -> dict[str, str]:
        """The tables that the rules so far write."""
        names = (
            name.removesuffix(".parquet") for name in self.planned if name.endswith(".parquet")
        )
        return {name: self.path(f"{name}.parquet") for name in names}

    @cached_property
    def resources(self) -> dict[str, int]:
        """What a cluster should give one job, from the size of the largest data."""
        rows = max(getattr(config.data, "n", 0) for _, config in self.points)
        size = max([rows * BYTES_A_ROW, *(Path(path).stat().st_size * 30 for path in self.sources)])
        return {"mem_mb": 1500 + size // 2**20, "runtime": 60 + size // 2**26}

    @property
    def targets(self) -> list[str]:
        """Every output."""
        return [self.path(name) for name in self.planned]


def _constant(value: str) -> Callable[[Any], str]:
    return lambda wildcards: value


@cache
def _code(parts: tuple[str, ...]) -> str:
    return digest([code_hash(part) for part in parts], versions())
