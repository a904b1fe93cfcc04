"""Making the process at home in a container, a bare locale or a pipe that closes."""

import atexit
import getpass
import io
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, TextIO


class _Unheard(io.FileIO):
    """A reader that has gone, such as `head`, must not change the exit status."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _forgiving(stream: TextIO) -> TextIO:
    raw = _Unheard(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(
        io.BufferedWriter(raw), stream.encoding, "backslashreplace", line_buffering=True
    )


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def forgive_output() -> None:
    sys.stdout, sys.stderr = _forgiving(sys.stdout), _forgiving(sys.stderr)


def provide_home() -> None:
    """Snakemake asks for the user's name, and it and matplotlib keep files in the user's home."""
    try:
        getpass.getuser()
    except (KeyError, OSError):
        os.environ["USER"] = "unknown"
    home = Path(os.path.expanduser("~"))  # noqa: PTH111  (Path's raises where there is none)
    for variable, usual in (("XDG_CACHE_HOME", ".cache"), ("XDG_CONFIG_HOME", ".config")):
        folder = Path(os.environ.get(variable) or home / usual)
        if not (folder.is_absolute() and _can_write(folder)):
            os.environ[variable] = tempfile.mkdtemp(prefix="fairgap-")
            atexit.register(shutil.rmtree, os.environ[variable], ignore_errors=True)
    if not home.is_absolute():
        os.environ["HOME"] = os.environ["XDG_CACHE_HOME"]
