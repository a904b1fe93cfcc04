"""Numeric and categorical features, with missing values, as one matrix for any classifier."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairgap.data.people import Attribute, Column
from fairgap.limits import require_memory
from fairgap.models.inputs import Input, frame_of
from fairgap.tables import Array

# Rarer values of a category share the all-zero row, so an identifier cannot blow up the matrix.
MOST_INDICATORS = 100


@dataclass(frozen=True)
class Plan:
    """How one feature is encoded. Only a number is filled, centred and scaled."""

    has_missing: bool
    fill: float = 0.0
    centre: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True)
class Encoder:
    """What the training rows say about each feature. `names` are the matrix's columns."""

    inputs: dict[str, Input]
    plans: dict[str, Plan]
    names: tuple[str, ...]

    def unscaled(self, name: str) -> "Encoder":
        """With one number left as it is."""
        return replace(self, plans={**self.plans, name: Plan(False)})

    def matrix(self, columns: Mapping[str, Column]) -> Any:
        """Numbers with blanks filled by the training mean and flagged; categories as indicators."""
        rows = len(next(iter(columns.values())))
        require_memory(24 * rows * len(self.names), f"{rows:,} rows of {len(self.names):,} inputs")
        matrix = np.empty((rows, len(self.names)), order="F")
        slots = iter(matrix.T)
        for name, plan in self.plans.items():
            column = columns[name]
            if isinstance(column, Attribute):
                codes = {value: code for code, value in enumerate(column.groups)}
                for value in self.inputs[name].values:
                    next(slots)[:] = column.codes == codes.get(value, -1)
                missing = column.codes == len(column.groups)
            else:
                missing, slot = np.isnan(column), next(slots)
                slot[:] = column
                slot[missing] = plan.fill
                slot -= plan.centre
                slot /= plan.scale
            if plan.has_missing:
                next(slots)[:] = missing
        return matrix


@dataclass(frozen=True)
class Passing:
    """For a Pipeline that encodes for itself, and so is handed the columns by name."""

    inputs: dict[str, Input]

    def matrix(self, columns: Mapping[str, Column]) -> Any:
        return frame_of(self.inputs, columns)


def fit_encoder(
    columns: Mapping[str, Column], standardise: bool, weight: Array | None = None
) -> Encoder:
    """Learn the encoding from the training rows alone."""
    inputs = {name: Input.of(column, MOST_INDICATORS, weight) for name, column in columns.items()}
    plans, names = {}, []
    for name, column in columns.items():
        if isinstance(column, Attribute):
            plans[name] = Plan(bool((column.codes == len(column.groups)).any()))
            names += [f"{name} = {value}" for value in inputs[name].values]
            flag = f"{name} = (missing)"
        else:
            plans[name] = _numeric(column, standardise, weight)
            names.append(name)
            flag = f"{name} is missing"
        if plans[name].has_missing:
            names.append(flag)
    return Encoder(inputs, plans, tuple(names))


def _numeric(column: Array, standardise: bool, weight: Array | None) -> Plan:
    missing = np.isnan(column)
    mean = deviation = 0.0
    if not missing.all():
        known, share = column[~missing], None if weight is None else weight[~missing]
        mean = float(np.average(known, weights=share))
        deviation = float(np.average((known - mean) ** 2, weights=share) ** 0.5)
    # Rounding leaves a constant column a deviation near zero, which must not be scaled up.
    varies = deviation > 1e-12 * abs(mean)
    centre, scale = (mean, deviation if varies else 1.0) if standardise else (0.0, 1.0)
    return Plan(bool(missing.any()), mean, centre, scale)


def fit_passing(
    columns: Mapping[str, Column], dtypes: Mapping[str, str], dropped: Collection[str]
) -> Passing:
    """The Pipeline may ask for a `dropped` column by name, so it gets one that says nothing."""
    inputs = {}
    for name, column in columns.items():
        own = Input.of(column, None)
        constant = next(iter(own.values), 0.0) if name in dropped else None
        inputs[name] = own.model_copy(update={"dtype": dtypes.get(name), "constant": constant})
    return Passing(inputs)
