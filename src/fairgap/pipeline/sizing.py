"""Roughly how large a run is, before its data is read."""

from pathlib import Path

from fairgap.config.schema import Config
from fairgap.config.sources import Generated, Synthetic
from fairgap.limits import BYTES_A_ROW
from fairgap.mitigate.lineup import lineup
from fairgap.provenance import files_in
from fairgap.steps import rows

_ROWS_A_UNIT, _FILE_BYTES_A_ROW, _MEMORY_A_FILE_BYTE, _SLOWER = 10_000, 60, 30, 20


def _file_bytes(config: Config) -> int:
    """A file that is yet to be made counts as empty."""
    paths = filter(Path.exists, map(Path, rows.data.files(config)))
    return sum(file.stat().st_size for path in paths for file in files_in(path) or [path])


def _drawn(config: Config) -> tuple[int, int]:
    """The rows of a population's sample, and of the draw for its truth."""
    data = config.data
    sample = data.n if isinstance(data, Synthetic | Generated) else 0
    return sample, data.truth_rows if isinstance(data, Generated) else 0


def memory(config: Config) -> int:
    """In bytes, besides the program's own."""
    return BYTES_A_ROW * max(_drawn(config)) + _MEMORY_A_FILE_BYTE * _file_bytes(config)


def work(config: Config) -> int:
    """How many of the study's cells take as long as one of these."""
    sample, truth = _drawn(config)
    size = sample + truth // 10 + _file_bytes(config) // _FILE_BYTES_A_ROW
    slow = any(
        a.corrects or (a.training and (a.training.method or not config.model.is_logistic))
        for a in lineup(config)
    )
    return (1 + size // _ROWS_A_UNIT) * (_SLOWER if slow else 1)
