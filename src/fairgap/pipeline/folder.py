"""A run's folder: who may write in it, and which of its files are ours to replace."""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fairgap.errors import InputError, listing
from fairgap.writing import PARTIAL, write_text

STATE = ".fairgap"
REPORT, SUMMARY, GOLDEN = "report.html", "summary.txt", "golden.json"


def policy_file(approach: str) -> str:
    """Where in the folder an approach's policy goes."""
    return f"policies/{approach}.json"


class Folder:
    """Keeps a list of the files that runs have made. No other file is replaced or removed."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._list = self.path / STATE / "files.json"
        self._lock = FileLock(self.path / STATE / "lock", thread_local=False)
        self._editing = threading.Lock()

    def lock(self) -> None:
        """Hold the folder until the process ends. The system lets go even after a kill."""
        self._list.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is writing to {self.path}. Wait for it, or choose another --out."
            ) from None

    def owned(self) -> set[str]:
        """The files that runs have made or were about to make, relative to the folder."""
        if not self._list.exists():
            return set()
        names = json.loads(self._list.read_bytes())
        # A folder may come from someone else, and its list must not reach outside it.
        return {n for n in names if (self.path / n).parent.resolve().is_relative_to(self.path)}

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse if a file of the user's has one of these names."""
        owned = self.owned()
        paths = {name: self.path / name for name in names if name not in owned}
        if taken := sorted(name for name, p in paths.items() if p.exists() or p.is_symlink()):
            raise InputError(
                f"{self.path} holds {listing(taken, 5)}, which fairgap did not write and would "
                "replace. Choose another --out."
            )

    def claim(self, names: Iterable[str]) -> None:
        """List files as ours before writing them."""
        wanted = set(names)
        with self._editing:
            if not wanted <= (owned := self.owned()):
                self.require_free(wanted)
                self._record(owned | wanted)

    def remove(self, *names: str) -> None:
        """Remove those of these files that are ours."""
        for name in self.owned().intersection(names):
            (self.path / name).unlink(missing_ok=True)

    def keep_only(self, names: Iterable[str]) -> None:
        """Remove what earlier runs made and this one will not, and any half-written files."""
        owned = self.owned()
        stale = owned.difference(names)
        if stale:
            self.remove(REPORT, SUMMARY)
            self.remove(*stale)
            self._record(owned - stale)
        for parent in {(self.path / name).parent for name in owned}:
            for partial in parent.glob(f".*{PARTIAL}"):
                partial.unlink()
            with suppress(OSError):
                parent.rmdir()  # only if empty

    def release_unwritten(self) -> None:
        """Give up the names that a failed run never wrote, so that the user may use them."""
        if self._lock.is_locked:
            self._record({name for name in self.owned() if (self.path / name).exists()})

    def _record(self, names: set[str]) -> None:
        write_text(self._list, json.dumps(sorted(names), indent=0))
