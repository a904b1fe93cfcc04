"""The steps that end a run or a sweep: its record, golden check, figures, page and gate."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairgap.assess.assessment import assess
from fairgap.assess.content import Content
from fairgap.config.checking import as_yaml, shared
from fairgap.config.overrides import GROUPS
from fairgap.config.request import Request
from fairgap.config.schema import Config
from fairgap.errors import CheckFailedError
from fairgap.pipeline import golden
from fairgap.pipeline.finished import SPECS, origin
from fairgap.pipeline.folder import (
    ASSESSMENT,
    CONFIG,
    FIGURES,
    GOLDEN,
    PASSED,
    PROVENANCE,
    REPORT,
    SUMMARY,
)
from fairgap.provenance import package_hash, provenance
from fairgap.report.drawing import FileType
from fairgap.report.figures import WORDING_SETTINGS, Plate, plates, reported_tables
from fairgap.report.gate import failures
from fairgap.report.page import render_page
from fairgap.report.summary import summary_text
from fairgap.report.sweep import answer as sweep_answer
from fairgap.report.sweep import figures as sweep_figures
from fairgap.report.sweep import page as sweep_page
from fairgap.steps.graph import Inputs, Step, Store
from fairgap.steps.parquet import read_frame
from fairgap.steps.withholding import shown_steps
from fairgap.sweeps.tables import SUMMARIES
from fairgap.sweeps.withholding import shown_table
from fairgap.writing import write_bytes, write_text

_EVERY_SETTING = " ".join(Config.model_fields)


def _json(rule: str, file: str) -> Store[Any]:
    def write(path: Path, value: Any, inputs: Inputs) -> None:
        write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")

    return Store(rule, file, write, lambda path: json.loads(path.read_bytes()))


def _text(rule: str, file: str, caption: str | None = None) -> Store[str]:
    return Store(rule, file, lambda path, text, _: write_text(path, text), Path, caption)


class Conclusion:
    """`tables` are the steps that store the run's or the sweep's tables."""

    def __init__(
        self,
        request: Request,
        points: list[tuple[dict[str, Any], Config]],
        sources: list[str],
        tables: Mapping[str, Step[Any]],
    ) -> None:
        self._request, self._points, self._sources = request, points, sources
        self._configs = configs = [config for _, config in points]
        self._tables = {name: table for name, table in tables.items() if name in SPECS}
        self._shown = {} if request.swept else shown_steps(configs[0])
        self._goldens = golden.golden_files(request)
        self._provenance = Step(
            "provenance",
            self._record,
            settings=_EVERY_SETTING,
            store=_json("record_run", PROVENANCE),
            facts=[
                request.name,
                request.command,
                request.axes,
                request.grids,
                request.unapplied,
                package_hash(),
            ],
            files=lambda config: [*sources, *self._goldens],
        )
        self._golden = [self._compare_golden()] if self._goldens else []

    def steps(self) -> list[Step[Any]]:
        settings = Step(
            "config",
            lambda config, inputs: as_yaml(self._settings()),
            settings=_EVERY_SETTING,
            store=_text("record_run", CONFIG),
        )
        page, *others = self._write_report()
        return [settings, *others, self._check_results(page)]

    def _settings(self) -> dict[str, Any]:
        settings = self._request.first.model_dump(mode="json")
        if self._request.grids or not set(GROUPS).isdisjoint(self._request.axes):
            # What one data set or model sets must not pass to the others when this file is run.
            kind = settings["data"]["kind"]
            each = [config.model_dump(mode="json") for config in self._configs]
            settings = {**shared(each), "seed": settings["seed"]}
            settings["data"] = {"kind": kind, **settings["data"]}
        settings["sweep"] = {**settings["sweep"], "over": self._request.axes}
        return settings

    def _record(self, config: Config, inputs: Inputs) -> dict[str, Any]:
        request = self._request
        outside = {name for each in self._configs for name in each.outside}
        record = provenance(request.name, request.command, self._sources, sorted(outside))
        return {**record, "swept": request.swept, "golden_not_applied": request.unapplied}

    def _compare_golden(self) -> Step[Any]:
        """It never fails, since Snakemake removes a failed job's outputs."""

        def run(config: Config, inputs: Inputs) -> dict[str, Any]:
            files = {name: inputs.file(table) for name, table in self._tables.items()}
            now = origin(self._settings(), inputs[self._provenance])
            return golden.compare([*map(Path, self._goldens)], files, now)

        reads = [self._provenance, *self._tables.values()]
        return Step("golden", run, reads, store=_json("compare_golden", GOLDEN))

    def _content(self, config: Config, inputs: Inputs, names: list[str]) -> Content:
        tables = {name: read_frame(inputs.file(self._tables[name])) for name in names}
        files = {name: inputs.file(self._shown[name]) for name in names if name in self._shown}
        shown = {name: read_frame(file) for name, file in files.items() if file.stat().st_size}
        swept = self._request.swept
        if swept and any(each.withholds for each in self._configs):
            listed = read_frame(inputs.file(self._tables["withheld"]))
            for name in SUMMARIES.keys() & tables.keys():
                shown[name] = shown_table(SPECS[name], tables[name], listed, 0)
        return Content.showing(
            config, tables, shown, provenance={"swept": swept}, points=self._points
        )

    def _reading(self, names: Iterable[str]) -> list[Step[Any]]:
        """The steps that hold some tables, whole and as they are shown."""
        listed = ["withheld"] if self._request.swept else []
        steps = (
            each[n] for n in (*names, *listed) for each in (self._tables, self._shown) if n in each
        )
        return list(dict.fromkeys(steps))

    def _draw(self, figure: Plate, kind: FileType) -> Step[bytes]:
        store: Store[bytes] = Store(
            f"draw_{figure.name}",
            f"{FIGURES}/{figure.name}.{kind}",
            lambda path, image, _: write_bytes(path, image),
            Path.read_bytes,
            figure.caption if kind == "png" else None,
        )
        return Step(
            f"{kind}_{figure.name}",
            lambda config, inputs: figure.image(self._content(config, inputs, figure.tables), kind),
            self._reading(figure.tables),
            WORDING_SETTINGS,
            store,
        )

    def _write_report(self) -> list[Step[Any]]:
        swept, config, rule = self._request.swept, self._configs[0], "write_report"
        applying = sweep_figures.plates(self._configs, swept) if swept else plates(config)
        figures = {figure.name: self._draw(figure, "png") for figure in applying}
        in_pdf = bool(swept) if config.report.pdf is None else config.report.pdf
        printed = [self._draw(figure, "pdf") for figure in applying if in_pdf]
        needed = sweep_figures.TABLES if swept else reported_tables(config)

        def read(config: Config, inputs: Inputs) -> Content:
            # The page lists every setting, so it takes the whole of them.
            outcome = inputs[self._golden[0]] if self._golden else None
            return replace(
                self._content(config, inputs, needed),
                config=self._request.first,
                provenance=inputs[self._provenance],
                golden=outcome,
            )

        # The page waits for every table, so that a folder with a report is a finished run.
        reads = [self._provenance, *self._golden, *self._reading(self._tables)]
        content = Step("content", read, reads, _EVERY_SETTING)
        assessment = Step("assessed", lambda config, inputs: assess(inputs[content]), [content])

        def page(config: Config, inputs: Inputs) -> str:
            def png(figure: Plate) -> bytes:
                return inputs[figures[figure.name]]

            if swept:
                return sweep_page.render_page(inputs[content], png)
            return render_page(inputs[content], inputs[assessment], png)

        def text(config: Config, inputs: Inputs) -> str:
            if swept:
                return sweep_answer.summary_text(inputs[content]) + "\n"
            return summary_text(inputs[content], inputs[assessment]) + "\n"

        def data(config: Config, inputs: Inputs) -> dict[str, Any]:
            return inputs[assessment].as_dict()

        both: list[Step[Any]] = [content, assessment]
        caption = "The findings and their evidence, on one page."
        return [
            Step(
                "page",
                page,
                [*both, *figures.values(), *printed],
                store=_text(rule, REPORT, caption),
            ),
            Step("text", text, both, store=_text(rule, SUMMARY)),
            *([] if swept else [Step("assessment", data, both, store=_json(rule, ASSESSMENT))]),
        ]

    def _check_results(self, page: Step[Any]) -> Step[str]:
        """Fail on a golden mismatch, or on a gate that does not hold everywhere."""
        names: list[str] = [name for name in ("gaps", "cells") if name in self._tables]

        def run(config: Config, inputs: Inputs) -> str:
            tables = self._content(
                config, inputs, names if config.audit.gate or config.audit.alarm else []
            ).tables
            outcome = inputs[self._golden[0]] if self._golden else None
            if problems := list(failures(Content(config, tables, {}, outcome))):
                raise CheckFailedError("\n".join(problems))
            return ""

        reads = [page, *self._golden, *self._reading(names)]
        return Step("passed", run, reads, WORDING_SETTINGS, _text("check_results", PASSED))
