"""Stated limits on input, and the refusals that hold them."""

import resource
from contextlib import suppress
from pathlib import Path

import psutil

from fairgap.errors import InputError

MAX_GROUPS = 1000
BYTES_A_ROW = 350  # at the peak of a whole run with few features

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_memory(needed: float, what: str) -> None:
    """Refuse work of about `needed` bytes that cannot fit in this process's memory."""
    ceilings = [psutil.virtual_memory().total, resource.getrlimit(resource.RLIMIT_AS)[0]]
    with suppress(OSError, ValueError):
        ceilings.append(int(_CONTAINER_LIMIT.read_text()))
    allowed = min(ceiling for ceiling in ceilings if ceiling > 0)
    if needed > allowed:
        raise InputError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, and there are "
            f"{allowed / 1e9:,.1f} GB. Use fewer, or a larger machine."
        )
