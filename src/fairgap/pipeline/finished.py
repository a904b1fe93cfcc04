"""Reading a finished run's folder: its tables, and the settings, code and inputs behind them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import yaml

from fairgap.config.checking import dotted
from fairgap.errors import InputError, choices
from fairgap.pipeline.folder import CONFIG, PROVENANCE, REPORT, read_json
from fairgap.report.export import TO_PUBLISH, to_publish
from fairgap.steps import TABLES
from fairgap.steps.declaring import TableSpec
from fairgap.steps.parquet import read_arrow
from fairgap.steps.withholding import SHOWN_FOLDER
from fairgap.sweeps.tables import SWEEP_TABLES
from fairgap.sweeps.withholding import shown_table

SPECS = {**{name: table.spec for name, table in TABLES.items()}, **SWEEP_TABLES}


@dataclass(frozen=True)
class Finished:
    folder: Path
    settings: dict[str, Any]
    provenance: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "Finished":
        try:
            settings = yaml.safe_load((folder / CONFIG).read_bytes())
        except (OSError, yaml.YAMLError):
            settings = None
        record = read_json(folder / PROVENANCE)
        if not (isinstance(settings, dict) and record and (folder / REPORT).exists()):
            raise InputError(f"{folder} does not hold a finished run.")
        return cls(folder, settings, record)

    @property
    def swept(self) -> list[str]:
        """The columns that say which cell of a sweep a row is of."""
        keys = self.provenance["swept"]
        return list(dict.fromkeys(["seed", *keys])) if keys else []

    @property
    def specs(self) -> dict[str, TableSpec]:
        """The tables that a run of its kind has."""
        if self.swept:
            kept = self.settings["sweep"].get("scores")
            return {
                name: spec
                for name, spec in SPECS.items()
                if spec.swept and (kept or not spec.row_level)
            }
        return {name: spec for name, spec in SPECS.items() if name in TABLES}

    @property
    def withholds(self) -> bool:
        """Whether some group is too small to be shown. An earlier version's run does not say."""
        return (self.folder / "withheld.parquet").exists() and len(self.table("withheld")) > 0

    def _shown(self, name: str) -> pd.DataFrame:
        table: pd.DataFrame = self.table(name).to_pandas()
        if not self._least or SPECS[name].open:
            return table
        if self.swept:
            return shown_table(SPECS[name], table, self.table("withheld").to_pandas(), self._least)
        file = self.folder / SHOWN_FOLDER / f"{name}.parquet"
        if not (file.exists() and file.stat().st_size == 0):
            table = self.table(f"{SHOWN_FOLDER}/{name}").to_pandas()
        return table

    @property
    def _least(self) -> int:
        """The fewest people that a rate is shown for; 0 where nothing is withheld."""
        least = self.settings.get("report", {}).get("min_people", 2)
        return least if self.inputs and least > 1 else 0  # A population has no file.

    def table(self, name: str) -> pa.Table:
        path = self.folder / f"{name}.parquet"
        try:
            return read_arrow(path)
        except (OSError, pa.ArrowException):
            raise InputError(f"{path} is missing or damaged. Run it again first.") from None

    @property
    def inputs(self) -> list[Path]:
        return [Path(file["path"]).resolve() for file in _inputs(self.provenance)]

    @property
    def headers(self) -> list[Sequence[str]]:
        """The columns that each table has when it is handed on."""
        return [TO_PUBLISH, *([n for n in s.required if n != "conditions"] for s in SPECS.values())]

    def to_read(self, name: str) -> pd.DataFrame:
        """A table as it is handed on. `ratios` is cut down to what is published of it."""
        of_rows = name not in self.specs or (self.specs[name].row_level and self._least)
        if of_rows and (self.folder / f"{name}.parquet").is_file():
            raise InputError(
                f"{name}.parquet holds the rows, and is no table of results to hand on."
            )
        if name not in self.specs:
            raise InputError(f"{self.folder} has no table {name!r}. {choices(name, self.specs)}")
        table = self._shown(name)
        if name != "ratios":
            return table
        weighted = bool(self.settings["data"].get("weight"))
        return to_publish(table, self.table("totals").to_pandas(), self.swept, weighted)


def _inputs(provenance: Mapping[str, Any]) -> list[dict[str, str]]:
    return list(provenance.get("inputs", filter(None, [provenance["input"]])))


def origin(settings: Mapping[str, Any], provenance: Mapping[str, Any]) -> dict[str, Any]:
    """What results came from. Files go by their name and content, wherever they are."""
    flat = dotted(settings)
    if flat.get("data.path"):
        flat["data.path"] = Path(flat["data.path"]).name
    return {
        "settings": flat,
        "inputs": {Path(file["path"]).name: file["sha256"] for file in _inputs(provenance)},
        "code": {
            "fairgap": provenance["code"],
            "the estimator or your own modules": provenance.get("estimator_code"),
        },
        "versions": provenance["versions"],
    }


def causes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """What differs between two origins: settings, inputs, code, then versions."""
    forms = {
        "settings": "setting {}: {!r} -> {!r}",
        "inputs": "the content of {}",
        "code": "the code of {}",
        "versions": "version of {}: {} -> {}",
    }
    for part, form in forms.items():
        before, after = old.get(part, {}), new[part]
        # A setting that only one side has is a change too, unless it is empty or that side is.
        added = {name: value for name, value in after.items() if value not in ([], {})}
        names = {**before, **added} if before and part == "settings" else before
        for name in names:
            if before.get(name) != after.get(name) and (part == "settings" or name in after):
                yield form.format(name, before.get(name), after.get(name))


def agree(old: Any, new: Any, tolerance: float) -> Any:
    """Whether numbers, or arrays of them, are within a tolerance: relative, or absolute under 1."""
    change = abs(new - old)
    return (change <= tolerance) | (change < tolerance * abs(old))
