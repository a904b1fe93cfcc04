"""A model inside a policy: its inputs, its Pipeline, and the scores that prove it unchanged."""

from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from fairgap.config.fields import Number, Section
from fairgap.data.people import Attribute, Column, People
from fairgap.data.scale import Scale
from fairgap.errors import InputError
from fairgap.models.inputs import Input, frame_of
from fairgap.provenance import versions
from fairgap.tables import Array, objects

_PROBES, _SAME = 16, 1e-7
_LIBRARIES = ("scikit-learn", "numpy", "skops")


def described(own: Input, name: str, column: Column, people: People) -> Input:
    """An input with what it takes to read and check its column in a new table."""
    if isinstance(column, Attribute):
        is_group = any(column is attribute for attribute in people.grouping)
        if not is_group:
            return own
        unseen = [group for group in column.groups if group not in own.values]
        return own.model_copy(update={"kind": "group", "also": unseen})
    if name in people.dates:
        return own.model_copy(update={"kind": "date"})
    known = column[~np.isnan(column)]
    return own.model_copy(update={"scale": Scale.of(known, None, 1) if len(known) else None})


def _probes(inputs: Mapping[str, Input], columns: Mapping[str, Column]) -> dict[str, list[Any]]:
    """Made-up rows: each column goes through its own values in its own order."""
    found = {}
    for at, (name, own) in enumerate(inputs.items()):
        places, column = (np.arange(1, _PROBES + 1) * (2 + at + 0.37) ** 0.5) % 1, columns[name]
        if isinstance(column, Attribute):
            values: list[Any] = own.values or [None]
            found[name] = [values[int(place * len(values))] for place in places]
        else:
            known = column[~np.isnan(column)]
            some = np.quantile(known if len(known) else [0.0], places, method="lower")
            found[name] = some.tolist()
    return found


class StoredModel(Section):
    inputs: Annotated[dict[str, Input], Field(min_length=1)]
    groups: list[str] = Field(default_factory=list)  # if it is handed each row's group
    versions: dict[str, str]  # of the libraries that wrote it
    probes: dict[str, list[Number | str | None]]
    expected: Annotated[list[Number], Field(min_length=1)]  # its answer for each probe
    skops: Annotated[str, Field(repr=False)]  # the Pipeline's file, in base 64

    @classmethod
    def of(
        cls,
        pipeline: Any,
        inputs: Mapping[str, Input],
        columns: Mapping[str, Column],
        people: People,
        groups: Sequence[str] = (),
    ) -> Self | None:
        """None if skops cannot hold the model."""
        from fairgap.deploy.archive import dumps  # skops is slow to import

        try:
            content = b64encode(dumps(pipeline)).decode()
        except Exception:  # a user's estimator can hold anything
            return None
        inputs = {n: described(own, n, columns[n], people) for n, own in inputs.items()}
        probes = _probes(inputs, columns)
        found = cls(
            inputs=inputs,
            groups=list(groups),
            versions={name: versions()[name] for name in _LIBRARIES},
            probes=probes,
            expected=_answers(pipeline, inputs, probes, groups).round(10).tolist(),
            skops=content,
        )
        vars(found)["pipeline"] = pipeline
        return found

    @property
    def content(self) -> bytes:
        return b64decode(self.skops)

    @cached_property
    def pipeline(self) -> Any:
        return self.open(())

    @property
    def holds_rows(self) -> bool:
        """As nearest neighbours and kernel methods do."""
        return any(hasattr(self.pipeline[-1], name) for name in ("n_samples_fit_", "support_"))

    @property
    def reopens(self) -> bool:
        """skops can write a user's object that it cannot make again. For one just stored."""
        from fairgap.deploy.archive import untrusted  # skops is slow to import

        try:
            self.open(untrusted(self.content))
        except InputError:
            return False
        return True

    def open(self, trust: Collection[str]) -> Any:
        """Load the Pipeline, and refuse it unless it answers as it did."""
        from fairgap.deploy.archive import loads  # skops is slow to import

        try:
            pipeline = loads(self.content, trust)
            answers = _answers(pipeline, self.inputs, self.probes, self.groups)
            np.testing.assert_allclose(answers, self.expected, 0, _SAME)
        except InputError:
            raise
        except Exception as error:  # another version of a library can fail in any way
            fault = "gives other scores" if isinstance(error, AssertionError) else "cannot be run"
            raise InputError(f"Its model {fault} here. {self._advice()}") from error
        vars(self)["pipeline"] = pipeline
        return pipeline

    def _advice(self) -> str:
        moved = [f"{n}=={v}" for n, v in self.versions.items() if versions().get(n) != v]
        if not moved:
            return "The file is damaged or edited, or the model's own code has changed."
        return f"Install {' '.join(moved)}, which wrote it, or run the audit again."


def _answers(
    pipeline: Any,
    inputs: Mapping[str, Input],
    probes: Mapping[str, list[Any]],
    groups: Sequence[str],
) -> Array:
    """One number a probe: the score, or for a model of several groups the mean of their places."""
    from fairgap.models.estimators import positive_score  # scikit-learn is slow to import

    def column(name: str, own: Input) -> Column:
        if own.is_numeric:
            return np.array(probes[name], float)
        places = {value: at for at, value in enumerate([*own.values, None])}
        return Attribute(name, tuple(own.values), np.array([places[v] for v in probes[name]]))

    frame = frame_of(inputs, {name: column(name, own) for name, own in inputs.items()})
    if len(getattr(pipeline, "classes_", ())) <= 2:
        return positive_score(
            pipeline, frame, np.resize(objects(groups), len(frame)) if groups else None
        )
    chances = pipeline.predict_proba(frame)
    found: Array = chances @ np.linspace(0, 1, chances.shape[1])
    return found
