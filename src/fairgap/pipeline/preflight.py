"""The checks that need more than the schema, made before any earlier result is touched."""

from pathlib import Path
from typing import Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic, UserTable
from fairgap.data.people import People
from fairgap.data.synthetic import generate
from fairgap.errors import InputError
from fairgap.limits import BYTES_A_ROW, require_memory
from fairgap.pipeline.golden import load_golden
from fairgap.pipeline.row_files import read_people
from fairgap.pipeline.run import Run
from fairgap.study.study import Study

_BYTES_A_POINT = 150


def preflight(run: Run) -> dict[str, Any]:
    """Check every setting of the run. Returns a user's rows, for the step that would read them."""
    configs = [config for _, config in run.points]
    read = {}
    for config in {repr((c.data, c.reading)): c for c in configs}.values():
        if isinstance(config.data, Synthetic):
            _check_population(config, config.data)
        else:
            read = {"people": _checked_rows(run, config, config.data)}
    if run.request.golden is not None:
        load_golden(Path(run.request.golden))
    for config in {repr((c.model, c.models)): c for c in configs if c.trains}.values():
        from fairgap.models.estimators import check_model  # scikit-learn is slow to import

        check_model(config)
    return {} if run.is_sweep or _stored(run) else read


def _stored(run: Run) -> bool:
    """Whether the folder holds the rows as today's settings read today's file."""
    names = (run.stamp_name("prepare_data"), "data.parquet")
    return not run.is_sweep and all((run.folder.path / name).exists() for name in names)


def _check_population(config: Config, spec: Synthetic) -> None:
    require_memory(BYTES_A_ROW * spec.n, f"data.n={spec.n:,}")
    points = config.model.points * len(spec.groups)
    require_memory(_BYTES_A_POINT * points, f"model.truth_points in each group, {points:,} in all,")
    # One row has every group and column that a setting can name.
    one = spec.model_copy(update={"n": 1, "prevalence": None})
    Study(config, people=generate(one, config.seed)).check()


def _checked_rows(run: Run, config: Config, table: UserTable) -> People:
    results = {run.folder.path / name for name in run.folder.owned()}
    if table.path and Path(table.path).resolve() in results:
        raise InputError(
            f"{table.path} is a result that this run would replace. Choose another --out."
        )
    stored = (
        {"people": read_people(run.folder.path / "data.parquet", config)} if _stored(run) else {}
    )
    study = Study(config, **stored)
    study.check()
    if config.trains and not np.bincount(study.people.label, minlength=2).all():
        raise InputError("The label has one value in every row, so no model can be trained.")
    return study.people
