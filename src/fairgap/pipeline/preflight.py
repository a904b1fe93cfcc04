"""The checks that need more than the schema, made before any earlier result is touched."""

from pathlib import Path
from typing import Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import Synthetic
from fairgap.errors import InputError
from fairgap.limits import require_memory
from fairgap.pipeline.golden import load_golden
from fairgap.pipeline.run import Run
from fairgap.study.study import Study

_BYTES_A_ROW = 350  # the peak of a whole synthetic run
_BYTES_A_POINT = 150


def preflight(run: Run) -> dict[str, Any]:
    """Check every setting of the run. Returns the table if it was read, for the step that would."""
    configs = [config for _, config in run.points]
    read = {}
    # A user's table is read once for each way of reading it, unless that was already stored.
    for config in {repr((c.data, c.reading)): c for c in configs}.values():
        if isinstance(config.data, Synthetic):
            _check_population(config)
        elif run.is_sweep or not _stored(run):
            read = {"people": _check_table(run, config).people}
    if run.request.golden is not None:
        load_golden(Path(run.request.golden))
    for config in {repr((c.model, c.models)): c for c in configs if c.trains}.values():
        from fairgap.models.estimators import check_model  # scikit-learn is slow to import

        check_model(config)
    if not run.is_sweep and not read:
        _check_stored(run)
    return {} if run.is_sweep else read


def _stored(run: Run) -> bool:
    names = (run.stamp_name("prepare_data"), "data.parquet")
    return all((run.folder.path / name).exists() for name in names)


def _check_stored(run: Run) -> None:
    """Check the settings against the rows without reading the user's file again."""
    config = run.config
    if isinstance(config.data, Synthetic):
        few = config.model_copy(update={"data": config.data.model_copy(update={"n": 1})})
        Study(few).check()
    elif not (run.folder.path / run.stamp_name("check_results")).exists():
        from fairgap.pipeline.row_files import read_people

        Study(config, people=read_people(run.folder.path / "data.parquet", config)).check()


def _check_population(config: Config) -> None:
    assert isinstance(config.data, Synthetic)
    require_memory(_BYTES_A_ROW * config.data.n, f"data.n={config.data.n:,}")
    points = config.model.points * len(config.data.groups)
    require_memory(_BYTES_A_POINT * points, f"model.truth_points in each group, {points:,} in all,")


def _check_table(run: Run, config: Config) -> Study:
    source = getattr(config.data, "path", None)
    if source and Path(source).resolve() in {run.folder.path / n for n in run.folder.owned()}:
        raise InputError(f"{source} is a result that this run would replace. Choose another --out.")
    study = Study(config)
    study.check()
    if config.trains and not np.bincount(study.people.label, minlength=2).all():
        raise InputError("The label has one value in every row, so no model can be trained.")
    return study
