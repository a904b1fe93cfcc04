"""The copies of a run's policies, which are the user's to edit."""

from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from fairgap.deploy.policy import Policy
from fairgap.deploy.policy_file import policy_file
from fairgap.pipeline.folder import Folder, read_json


def refit_file(name: str) -> str:
    """Where the run's own policy goes while the user's edit holds its usual place."""
    return name.removesuffix(".json") + ".refit.json"


def _set_aside(path: Path) -> Path:
    numbered = (path.with_suffix(f".kept-{number}.json") for number in count(1))
    return path.rename(next(free for free in numbered if not free.exists()))


def write_policies(folder: Folder, policies: Mapping[str, Policy]) -> tuple[list[str], list[Path]]:
    """Write each, but never over an edit. Returns the files, and those that were set aside.

    A file that is no longer JSON, or of which there is no record, may be an edit, unless it is cut
    short.
    """
    names, aside = [], []
    for approach, policy in policies.items():
        name, text = policy_file(approach), policy.to_json()
        path = folder.path / name
        if folder.is_edited(name) and folder.has_written(name) and read_json(path) is not None:
            names.append(name)
            name = refit_file(name)
            folder.claim([name])
        else:
            folder.remove([refit_file(name)])
        path = folder.path / name
        if folder.is_edited(name) and not text.encode().startswith(path.read_bytes()):
            aside.append(_set_aside(path))
        folder.write_editable(name, text)
        names.append(name)
    return names, aside


def edit_notes(folder: Folder, names: list[str], shown: Path) -> Iterator[str]:
    """A line on each policy that is not the one that the results are of."""
    for name in filter(folder.is_edited, names):
        refit = refit_file(name)
        own = shown / refit if (folder.path / refit).exists() else "the policy before the edit"
        yield f"Your edit of {shown / name} is kept. The results are of {own}."
