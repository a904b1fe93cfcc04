"""Finding out what Snakemake was asked to run."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairgap.config.request import Request, build_request
from fairgap.errors import InputError
from fairgap.pipeline.execution import REQUEST, Execution, for_snakemake


def open_execution(workflow: Any, config: Mapping[str, Any]) -> Execution:
    """The execution that Snakemake's `--config` asks for."""
    try:
        execution = Execution.handed_over or _from_config(Path(workflow.basedir), config)
    except InputError as error:
        raise for_snakemake(error) from None
    cores = workflow.resource_settings.nodes or workflow.resource_settings.cores
    execution.cores = min(cores or 1, 64)
    return execution


def _from_config(base: Path, config: Mapping[str, Any]) -> Execution:
    if "request" in config:
        return Execution(Request(**json.loads(Path(REQUEST).read_bytes())), Path.cwd(), inside=True)
    if unknown := set(config) - {"experiment", "set"}:
        raise InputError(
            f"Unknown --config key {min(unknown)!r}. The keys are experiment=NAME and "
            'set="KEY=VALUE ...", as in: --config set="seed=7 data.n=20000"'
        )
    try:
        overrides = shlex.split(str(config.get("set", "")))
    except ValueError as error:
        raise InputError(f"Cannot read set={config['set']!r}: {error}.") from None
    if "experiment" in config:
        overrides.insert(0, f"experiment={config['experiment']}")
    execution = Execution(build_request(overrides, base / "config"))
    execution.depends_on("record_run")  # Checks every cell, and that the input can be read.
    return execution
