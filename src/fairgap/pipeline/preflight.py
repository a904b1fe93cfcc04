"""The checks that need more than the schema, made before any earlier result is touched."""

from pathlib import Path
from typing import Any

import numpy as np

from fairgap.config.schema import Config
from fairgap.config.sources import Generated, Synthetic
from fairgap.data.people import People
from fairgap.data.synthetic import generate
from fairgap.errors import InputError
from fairgap.limits import BYTES_A_ROW, require_memory
from fairgap.pipeline.golden import golden_files, load_golden
from fairgap.pipeline.rules import Needs
from fairgap.pipeline.run import Run
from fairgap.provenance import file_hash
from fairgap.steps import rows
from fairgap.steps.checking import check_outside, check_rows
from fairgap.steps.graph import Computation

_BYTES_A_POINT = 150


def preflight(run: Run, stored: bool = True) -> dict[str, Any]:
    """Check every setting of the run. Returns a user's rows, if a step would read them again.

    With `stored`, rows that the folder holds and that are up to date are taken from there.
    """
    configs, store, read = [config for _, config in run.points], rows.data.store, {}
    assert store is not None
    for config in {Needs([rows.data], c).settings: c for c in configs}.values():
        if isinstance(config.data, Synthetic):
            _check_population(config, config.data)
        elif isinstance(config.data, Generated):
            size = max(config.data.n, config.data.truth_rows)
            require_memory(BYTES_A_ROW * size, f"data.n or data.truth_n, of {size:,} rows,")
            read[rows.data.name] = Computation(config)[rows.data]
            check_rows(config, read[rows.data.name])
        elif stored and not run.sweep and store.rule not in run.stale:
            _check_table(config, store.read(run.folder.path / store.file))
        else:
            read[rows.data.name] = _check_table(config, _read_table(run, config))
    for path in golden_files(run.request):
        load_golden(Path(path))
    for config in {repr((c.model, c.outside, c.mitigate.approaches)): c for c in configs}.values():
        check_outside(config)
    return {} if run.sweep else read


def _check_population(config: Config, spec: Synthetic) -> None:
    require_memory(BYTES_A_ROW * spec.n, f"data.n={spec.n:,}")
    points = config.model.points * len(spec.groups)
    require_memory(_BYTES_A_POINT * points, f"model.truth_points in each group, {points:,} in all,")
    # One row has every group and column that a setting can name.
    one = spec.model_copy(update={"n": 1, "prevalence": None})
    check_rows(config, generate(one, config.seed))


def _read_table(run: Run, config: Config) -> People:
    (path,) = rows.data.files(config)
    if Path(path).resolve() in {run.folder.path / name for name in run.folder.owned()}:
        raise InputError(f"{path} is a result that this run would replace. Choose another --out.")
    if run.folder.path.is_relative_to(Path(path).resolve()):
        raise InputError(
            f"The results would go into {path}, and be read as data. Give another --out."
        )
    if Path(path).is_file() or Path(path).is_dir():
        file_hash(path)  # first, so that a change while it is read shows in the next run
    return Computation(config)[rows.data]


def _check_table(config: Config, people: People) -> People:
    check_rows(config, people)
    if config.trains and not np.bincount(people.with_other_label().label, minlength=2)[:2].all():
        raise InputError("The label has one value in every row, so no model can be trained.")
    return people
