"""Stated limits on input, the refusals that hold them, and the use of memory."""

import gc
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fairgap.errors import InputError

MAX_GROUPS = 1000
BYTES_A_ROW = 350  # at the peak of a whole run with few features

_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By a line's controller: where its hierarchy is mounted, and the file of its limit.
_LIMIT_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


def _cgroup_limits() -> Iterator[int]:
    """Those of this process's control group and of all above it, of version 1 or 2."""
    with suppress(OSError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controllers, own = line.split(":", 2)
            for controller in _LIMIT_FILES.keys() & set(controllers.split(",")):
                mount, file = _LIMIT_FILES[controller]
                for group in (Path(own.lstrip("/")), *Path(own.lstrip("/")).parents):
                    with suppress(OSError, ValueError):
                        yield int((_CGROUPS / mount / group / file).read_text())


def require_memory(needed: float, what: str) -> None:
    """Refuse work of about `needed` bytes that cannot fit in this process's memory."""
    if needed < 1e7:  # less than the program itself
        return
    import psutil  # `fairgap --help` should not wait for it

    ceilings = [psutil.virtual_memory().total, *_cgroup_limits()]
    if hasattr(psutil, "RLIMIT_AS"):
        ceilings.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    allowed = min(ceiling for ceiling in ceilings if ceiling > 0)
    if needed > allowed:
        raise InputError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, and there are "
            f"{allowed / 1e9:,.1f} GB. Use fewer, or a larger machine."
        )


def collect_garbage_seldom() -> None:
    """In a process of our own. Imports and figures make millions of objects that all stay alive,
    and by default a tenth of a run goes on walking them."""
    gc.set_threshold(200_000)
