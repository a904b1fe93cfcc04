"""What each rule does: read its named inputs, and write its named outputs."""

import json
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import yaml

from fairgap.config.schema import Config
from fairgap.errors import CheckFailedError
from fairgap.mitigate.policy import Policy
from fairgap.pipeline import golden, row_files
from fairgap.pipeline.batches import finished_cells
from fairgap.pipeline.collecting import Collector
from fairgap.pipeline.folder import policy_file
from fairgap.pipeline.parquet import read_arrow, read_frame, read_table, to_arrow, write_arrow
from fairgap.pipeline.run import Run
from fairgap.provenance import provenance
from fairgap.report import figures, page, summary
from fairgap.report import sweep as sweep_report
from fairgap.report.content import Content
from fairgap.report.findings import finding
from fairgap.study.columns import REPORTED_TABLES
from fairgap.study.gate import failed_gates
from fairgap.study.results import Results
from fairgap.study.study import Study
from fairgap.sweeps.summary import summarise
from fairgap.writing import replacing, write_text

Files = Mapping[str, Any]  # a Path, or a list of them
Extras = dict[str, bytes]  # files whose names depend on the data

_POLICIES = b"policies"


def _read_models(paths: list[Path], config: Config) -> dict[str, Any]:
    return {path.stem: pickle.loads(path.read_bytes()) for path in paths}


def _read_policies(cut_offs: Path, config: Config) -> dict[str, Policy]:
    """From the table's metadata: the JSON files are the user's to edit and deploy."""
    stored = json.loads(read_arrow(cut_offs).schema.metadata[_POLICIES])
    return {name: Policy.model_validate(fields) for name, fields in stored.items()}


_READERS: dict[str, Callable[[Any, Config], Any]] = {
    "people": row_files.read_people,
    "split": row_files.read_split,
    "models": _read_models,
    "scores": row_files.read_scores,
    "policies": _read_policies,
    "truth": lambda path, config: read_table(path),
    "calibrators": lambda path, config: read_table(path),
}
_ROW_WRITERS = {
    "people": row_files.write_people,
    "split": row_files.write_split,
    "scores": row_files.write_scores,
}


def compute(run: Run, inputs: Files, outputs: Files, **known: Any) -> Extras:
    """Any step of the study: its inputs are handed to a `Study`, and its outputs asked of it."""
    read = {name: _READERS[name](path, run.config) for name, path in inputs.items()}
    study = Study(run.config, **read, **known)
    results = Results(study)
    for name, path in outputs.items():
        if name in _ROW_WRITERS:
            _ROW_WRITERS[name](path, study)
        elif name == "model":
            with replacing(path) as temporary:
                temporary.write_bytes(pickle.dumps(study.fit_model(path.stem)))
        elif name == "cut_offs":
            stored = json.dumps({name: p.model_dump() for name, p in study.policies.items()})
            table = to_arrow(results.table(name))
            write_arrow(path, table.replace_schema_metadata({_POLICIES: stored}))
        elif name == "curve":
            write_arrow(path, pa.Table.from_pandas(results.curve(), preserve_index=False))
        else:
            write_arrow(path, to_arrow(results.table(name)))
    policies = study.policies if "cut_offs" in outputs else {}
    return {policy_file(name): p.to_json().encode() for name, p in policies.items()}


def _json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def record_run(run: Run, inputs: Files, outputs: Files) -> None:
    request, settings = run.request, run.config.model_dump(mode="json")
    settings["sweep"]["over"] = request.axes
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)
    write_text(outputs["config"], text)
    record = provenance(request.name, request.command, run.source(run.config))
    _json(outputs["provenance"], {**record, "swept": list(request.axes)})


def collect_cells(run: Run, inputs: Files, outputs: Files) -> None:
    collector = Collector(run.cells, finished_cells(run.folder.path, run.shares_batches))
    for name, path in outputs.items():
        if name == "cells":
            write_arrow(path, collector.cells_table())
        else:
            collector.write(name, path)


def summarise_sweep(run: Run, inputs: Files, outputs: Files) -> None:
    configs = [config for _, config in run.points]
    tables = summarise(
        lambda name, columns: read_frame(inputs[name], columns), run.request.keys, configs
    )
    for name, path in outputs.items():
        write_arrow(path, pa.Table.from_pandas(tables[name], preserve_index=False))


def compare_golden(run: Run, inputs: Files, outputs: Files) -> None:
    assert run.request.golden is not None
    _json(outputs["golden"], golden.compare(Path(run.request.golden), run.folder.path))


def _golden(inputs: Files) -> Any:
    return json.loads(inputs["golden"].read_bytes()) if "golden" in inputs else None


def _content(run: Run, inputs: Files) -> Content:
    shown = ("summary", "planning", "cells") if run.is_sweep else REPORTED_TABLES
    tables = {name: read_frame(path) for name, path in inputs.items() if name in shown}
    return Content(
        run.config, tables, json.loads(inputs["provenance"].read_bytes()), _golden(inputs)
    )


def draw_figures(run: Run, inputs: Files, outputs: Files) -> Extras:
    draw = sweep_report.draw_figures if run.is_sweep else figures.draw_figures
    return {f"figures/{name}.png": png for name, png in draw(_content(run, inputs)).items()}


def write_report(run: Run, inputs: Files, outputs: Files) -> None:
    content = _content(run, inputs)
    render = sweep_report.render_page if run.is_sweep else page.render_page
    tell = sweep_report.summary_text if run.is_sweep else summary.summary_text
    files = [run.folder.path / name for name in inputs["figures"].read_text().split()]
    write_text(outputs["text"], tell(content))
    write_text(outputs["page"], render(content, {f.stem: f.read_bytes() for f in files}))


def check_results(run: Run, inputs: Files, outputs: Files) -> None:
    """Fail on a golden mismatch, or on a gate that is not proven in every attribute and cell."""
    problems = []
    if (outcome := _golden(inputs)) and not outcome["passed"]:
        problems.append(golden.mismatches(outcome))
    config = run.config
    if config.audit.gate:
        failed = failed_gates(read_frame(inputs["gaps"]), config)
        if run.is_sweep and not read_frame(inputs["cells"])["fitted"].all():
            problems.append("The gate failed: some cells were too thin to fit.")
        problems += [
            f"The gate failed. {finding(row, config)}"
            for row in Content(config, {"gaps": failed.head(10)}, {}).rows("gaps")
        ]
    if problems:
        raise CheckFailedError("\n".join(problems))


OTHER_STEPS: dict[str, Callable[[Run, Files, Files], Extras | None]] = {
    step.__name__: step
    for step in (
        record_run,
        collect_cells,
        summarise_sweep,
        compare_golden,
        draw_figures,
        write_report,
        check_results,
    )
}
