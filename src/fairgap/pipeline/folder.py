"""A run's folder: who may write in it, which of its files are ours, and what made them."""

import hashlib
import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from fairgap.deploy.policy_file import POLICY_FOLDER
from fairgap.errors import InputError, listing
from fairgap.provenance import file_hash
from fairgap.writing import PARTIAL, write_text

STATE, FIGURES = ".fairgap", "figures"
REPORT, SUMMARY, GOLDEN = "report.html", "summary.txt", "golden.json"
CONFIG, PROVENANCE, ASSESSMENT = "config.yaml", "provenance.json", "assessment.json"
PASSED, SNAKEMAKE_LOG = f"{STATE}/passed", "logs/snakemake.log"


def read_json(path: Path) -> Any:
    """What a file of ours holds; None if it is absent or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


class Record(NamedTuple):
    """A finished job: a hash of all that it depended on, and that of each file that it wrote."""

    key: str
    files: dict[str, str]


class Folder:
    """Keeps a list of the files that runs have made. No other file is replaced or removed."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._list, self._done = self.path / STATE / "files.json", self.path / STATE / "done"
        self._hashes = self.path / STATE / "editable.json"
        self._lock = FileLock(self.path / STATE / "lock", thread_local=False)
        # Jobs may be threads or processes, and take turns at the list.
        self.editing = FileLock(self.path / STATE / "editing")

    def lock(self) -> None:
        """Hold the folder until the process ends. The system lets go even after a kill."""
        self._list.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is writing to {self.path}. Wait for it, or choose another --out."
            ) from None

    def record(self, rule: str) -> Record | None:
        """That of the rule's last job, if it finished."""
        match read_json(self._done / f"{rule}.json"):
            case {"key": str(key), "files": dict(files)}:
                return Record(key, files)
        return None

    def _records(self) -> list[Record]:
        return [found for path in self._done.glob("*.json") if (found := self.record(path.stem))]

    def finish(self, rule: str, key: str, names: Iterable[str]) -> None:
        """Record that a job has written these files."""
        record = Record(key, {name: file_hash(self.path / name) for name in names})
        write_text(self._done / f"{rule}.json", json.dumps(record._asdict(), indent=0))

    def forget(self, rule: str) -> None:
        (self._done / f"{rule}.json").unlink(missing_ok=True)

    def holds(self, name: str, written: str) -> bool:
        """Whether a file is as it was written. A policy may have been edited, if it is whole."""
        path = self.path / name
        if name.startswith(POLICY_FOLDER):
            return read_json(path) is not None
        return path.is_file() and file_hash(path) == written

    def _editable(self) -> dict[str, str]:
        found = read_json(self._hashes)
        return found if isinstance(found, dict) else {}

    def has_written(self, name: str) -> bool:
        return name in self._editable()

    def is_edited(self, name: str) -> bool:
        """Whether a policy's file is there, and is not known to be as it was written."""
        path = self.path / name
        editable = name.startswith(POLICY_FOLDER) and path.is_file()
        return editable and file_hash(path) != self._editable().get(name)

    def write_editable(self, name: str, text: str) -> None:
        """A job's record goes when it starts, so these hashes are kept apart."""
        write_text(self.path / name, text)
        written = hashlib.sha256(text.encode()).hexdigest()
        write_text(self._hashes, json.dumps({**self._editable(), name: written}, indent=0))

    def owned(self) -> set[str]:
        """The files that runs have made or were about to make, relative to the folder.

        The list and the jobs' records each stand in where the other is damaged.
        """
        listed = read_json(self._list)
        written = {name: value for found in self._records() for name, value in found.files.items()}
        names = {*written, *(map(str, listed) if isinstance(listed, list) else ())}
        inside = {folder: self._is_inside(folder) for folder in {Path(n).parent for n in names}}
        # A folder may come from someone else, so its list alone cannot claim what a link leads to.
        return {
            name
            for name in names
            if inside[Path(name).parent] or (name in written and self.holds(name, written[name]))
        }

    def _is_inside(self, folder: Path) -> bool:
        return (self.path / folder).resolve().is_relative_to(self.path)

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse if a file of the user's has one of these names. Logs are always a run's own."""
        owned = self.owned()
        used = self._done.is_dir() or self._list.exists()
        paths = {n: self.path / n for n in names if n not in owned and not n.startswith(STATE)}
        taken = [n for n, p in paths.items() if p.exists() or p.is_symlink()]
        if taken := sorted(name for name in taken if not (used and name.endswith(".log"))):
            raise InputError(
                f"{self.path} holds {listing(taken, 5)}, which fairgap did not write and would "
                "replace. Choose another --out."
            )

    def claim(self, names: Collection[str]) -> None:
        """List files as ours before writing them."""
        with self.editing:
            if not (owned := self.owned()).issuperset(names):
                self.require_free(names)
                self._relist(owned.union(names))

    def remove(self, names: Collection[str]) -> None:
        """Remove those that are ours, unedited and inside the folder, and free their names."""
        with self.editing:
            owned = self.owned()
            gone = {
                name
                for name in owned.intersection(names)
                if self._is_inside(Path(name).parent) and not self.is_edited(name)
            }
            for path in (self.path / name for name in gone):
                with suppress(IsADirectoryError):
                    path.unlink(missing_ok=True)
                self.remove_partial(path)
            if gone:
                self._relist(owned - gone)

    def keep_only(self, names: Collection[str], rules: Collection[str]) -> None:
        """Remove what earlier runs made and this one will not."""
        with self.editing:
            stale = self.owned().difference(names)
            self.remove(stale)
            for path in self._done.glob("*.json"):
                if path.stem not in rules:
                    path.unlink()
            for folder in {Path(name).parent for name in stale} - {Path(n).parent for n in names}:
                if self._is_inside(folder):
                    with suppress(OSError):
                        (self.path / folder).rmdir()  # only if empty

    @staticmethod
    def remove_partial(path: Path) -> None:
        """Remove what a killed job left of a file."""
        for partial in path.parent.glob(f".{path.name}.*{PARTIAL}"):
            partial.unlink(missing_ok=True)

    def remove_dangling_links(self, names: Iterable[str]) -> None:
        """A link that leads nowhere holds nothing, and no file could be written under it."""
        for folder in {(self.path / name).parent for name in names}:
            if folder.is_symlink() and not folder.exists():
                folder.unlink()

    def _relist(self, names: set[str]) -> None:
        write_text(self._list, json.dumps(sorted(names), indent=0))
