"""Steps, and computing them. A step is handed the settings and the steps that it declares."""

import pickle
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from fairgap.config.schema import Config
from fairgap.outside import blamed
from fairgap.writing import write_bytes

T = TypeVar("T")

# Either can be a function of the settings, where they decide what a step needs.
Reads = Sequence["Step[Any]"] | Callable[[Config], Sequence["Step[Any]"]]
SettingNames = str | Callable[[Config], str]


class UndeclaredError(Exception):
    """A step read a setting or an input that it does not declare."""


@dataclass(frozen=True)
class Store(Generic[T]):
    """The file in a run's folder that holds a step's value, and the rule that writes it."""

    rule: str
    file: str
    write: Callable[[Path, T, "Inputs"], None]
    read: Callable[[Path], Any]
    caption: str | None = None  # for Snakemake's report
    by_value: bool = True  # False if `write` works from the inputs, and is handed None


def pickled(rule: str, file: str) -> Store[Any]:
    def write(path: Path, value: Any, inputs: "Inputs") -> None:
        with blamed(f"Pickling {file}"):
            content = pickle.dumps(value)
        write_bytes(path, content)

    return Store(rule, file, write, lambda path: pickle.loads(path.read_bytes()))


@dataclass(frozen=True, eq=False)
class Step(Generic[T]):
    """A function of some settings and of other steps' values.

    One without a `store` is computed wherever it is needed, and its readers inherit its needs.
    """

    name: str
    run: Callable[[Config, "Inputs"], T]
    reads: Reads = ()
    settings: SettingNames = ""  # dotted, separated by spaces
    store: Store[T] | None = None
    facts: Any = None  # plain values besides the settings that `run` has built in
    files: Callable[[Config], Sequence[str]] = lambda config: ()  # outside the run, that it reads
    shared: bool = True  # False if its value reaches past its inputs, into the job that made it

    def inputs(self, config: Config) -> Sequence["Step[Any]"]:
        return self.reads(config) if callable(self.reads) else self.reads

    def setting_names(self, config: Config) -> str:
        return self.settings(config) if callable(self.settings) else self.settings


def step(**declared: Any) -> Callable[[Callable[[Config, "Inputs"], T]], Step[T]]:
    """Declare a function as the step of the same name."""
    return lambda run: Step(run.__name__, run, **declared)


def upstream(
    steps: Iterable[Step[Any]], config: Config, stop: Callable[[Step[Any]], bool] = lambda _: False
) -> list[Step[Any]]:
    """These steps and all that they need, each after its inputs. Nothing behind `stop` is taken."""
    found: dict[str, Step[Any]] = {}

    def visit(current: Step[Any]) -> None:
        if current.name not in found:
            for needed in () if stop(current) else current.inputs(config):
                visit(needed)
            found[current.name] = current
        elif found[current.name] is not current:
            raise ValueError(f"Two steps are named {current.name}.")

    for each in steps:
        visit(each)
    return list(found.values())


@cache
def _tree(names: str) -> dict[str, str | None]:
    """Each first part of the dotted names, with the names under it; None for all of them."""
    tree: dict[str, list[str]] = {}
    for first, _, rest in (name.partition(".") for name in names.split()):
        tree.setdefault(first, []).append(rest)
    return {first: " ".join(rest) if all(rest) else None for first, rest in tree.items()}


class _Declared:
    """Stands in for a section of the settings, and holds only what a step declares."""

    def __init__(self, section: Any, names: str, step: str, path: str = "") -> None:
        self._section, self._names, self._step, self._path = section, _tree(names), step, path

    def __getattr__(self, name: str) -> Any:
        if name in self._names:
            value = getattr(self._section, name)
            if (inner := self._names[name]) is not None:
                value = _Declared(value, inner, self._step, f"{self._path}{name}.")
        elif hasattr(derived := getattr(type(self._section), name, None), "__get__"):
            # A property or a method works on what is declared, and fails like any other reader.
            value = cast(Any, derived).__get__(self)
        else:
            raise UndeclaredError(
                f"The step {self._step} reads the setting {self._path}{name}, and does not "
                "declare it."
            )
        setattr(self, name, value)
        return value


class Inputs:
    """The values of the steps that one step declares, each computed or read on first use."""

    def __init__(self, reader: Step[Any], computation: "Computation") -> None:
        config = computation.config
        self.config = cast(Config, _Declared(config, reader.setting_names(config), reader.name))
        self._reader, self._computation = reader.name, computation
        self.declared = reader.inputs(config)

    def __getitem__(self, needed: Step[T]) -> T:
        return self._computation[self._checked(needed)]

    def file(self, needed: Step[Any]) -> Path:
        """Where another rule has stored a value."""
        assert isinstance(self._computation, Job)
        return self._computation.file(self._checked(needed))

    def variant(self, changed: "Changed") -> "Variant":
        return Variant(self._computation, changed)

    def _checked(self, needed: Step[T]) -> Step[T]:
        if needed not in self.declared:
            raise UndeclaredError(
                f"The step {self._reader} reads {needed.name}, and does not declare it."
            )
        return needed


class Computation:
    """The values of steps under one set of settings, each computed once and on first use."""

    def __init__(self, config: Config, **known: Any) -> None:
        self.config, self._values = config, known

    def __getitem__(self, wanted: Step[T]) -> T:
        if wanted.name not in self._values:
            self._values[wanted.name] = self._find(wanted)
        return cast(T, self._values[wanted.name])

    def _find(self, wanted: Step[T]) -> T:
        return self.recomputed(wanted)

    def recomputed(self, wanted: Step[T]) -> T:
        """A value of the caller's own, which is not kept here."""
        inputs = Inputs(wanted, self)
        return wanted.run(inputs.config, inputs)

    def close(self) -> None:
        """Free the values now. Some refer back here, and would wait for the garbage collector."""
        self._values.clear()


Changed = Mapping[Step[Any], Callable[[Computation], Any]]


class Variant(Computation):
    """Another computation with the values of some steps changed. What it stores is taken from
    it."""

    def __init__(self, original: Computation, changed: Changed) -> None:
        super().__init__(original.config)
        self._original, self._changed = original, changed

    def _find(self, wanted: Step[T]) -> T:
        if wanted in self._changed:
            return cast(T, self._changed[wanted](self._original))
        return self.recomputed(wanted) if wanted.store is None else self._original[wanted]


class Shared:
    """What the jobs of one process have read, or computed on the way, so that it is done once."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._locks: dict[str, threading.Lock] = {}

    def get(self, name: str, find: Callable[[], T]) -> T:
        # Steps wait only for their inputs, so no two threads can wait for each other.
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self._values:
                self._values[name] = find()
            return cast(T, self._values[name])

    def keep_only(self, names: Collection[str]) -> None:
        for name in set(self._values).difference(names):
            self._values.pop(name, None)


class Job(Computation):
    """One rule's computation. What other rules store is read from its inputs, never recomputed."""

    def __init__(
        self, config: Config, rule: str, files: Mapping[str, Path], shared: Shared, **known: Any
    ) -> None:
        super().__init__(config, **known)
        self._rule, self._files, self._shared = rule, files, shared

    def __getitem__(self, wanted: Step[T]) -> T:
        store = wanted.store
        if not wanted.shared or (store is not None and store.rule == self._rule):
            return super().__getitem__(wanted)
        if store is None:
            return self._shared.get(wanted.name, lambda: self._find(wanted))
        file = self.file(wanted)
        return cast(T, self._shared.get(wanted.name, lambda: store.read(file)))

    def file(self, wanted: Step[Any]) -> Path:
        if wanted.name not in self._files:
            raise UndeclaredError(f"The rule {self._rule} has no input {wanted.name}.")
        return self._files[wanted.name]
