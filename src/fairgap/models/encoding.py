"""Numeric and categorical features, with missing values, as one matrix for any classifier."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairgap.data.people import Attribute, Column
from fairgap.limits import require_memory
from fairgap.tables import Array

# Rarer values of a category share the all-zero row, so an identifier cannot blow up the matrix.
MOST_INDICATORS = 100


@dataclass(frozen=True)
class _Numeric:
    fill: float
    centre: float
    scale: float
    has_missing: bool


@dataclass(frozen=True)
class Encoder:
    """What the training rows say about each feature. `names` are the matrix's columns."""

    features: dict[str, _Numeric | Array]  # for categories, the codes that get an indicator
    names: tuple[str, ...]

    def matrix(self, columns: Mapping[str, Column]) -> Array:
        """Numbers with blanks filled by the training mean and flagged; categories as indicators."""
        rows = len(next(iter(columns.values())))
        require_memory(24 * rows * len(self.names), f"{rows:,} rows of {len(self.names):,} inputs")
        matrix = np.empty((rows, len(self.names)), order="F")
        slots = iter(matrix.T)
        for name, plan in self.features.items():
            column = columns[name]
            if isinstance(plan, _Numeric):
                assert not isinstance(column, Attribute)
                missing, slot = np.isnan(column), next(slots)
                slot[:] = column
                slot[missing] = plan.fill
                slot -= plan.centre
                slot /= plan.scale
                if plan.has_missing:
                    next(slots)[:] = missing
            else:
                assert isinstance(column, Attribute)
                for code in plan:
                    next(slots)[:] = column.codes == code
        return matrix


def fit_encoder(
    columns: Mapping[str, Column], standardise: bool, weight: Array | None = None
) -> Encoder:
    """Learn the encoding from the training rows alone."""
    features: dict[str, _Numeric | Array] = {}
    names: list[str] = []
    for name, column in columns.items():
        if isinstance(column, Attribute):
            sizes = np.bincount(column.codes, weight)
            commonest = np.argsort(-sizes, kind="stable")[:MOST_INDICATORS]
            features[name] = codes = np.sort(commonest[sizes[commonest] > 0])
            values = [*column.groups, "(missing)"]
            names += [f"{name} = {values[code]}" for code in codes]
            continue
        missing = np.isnan(column)
        has_missing, mean, deviation = bool(missing.any()), 0.0, 0.0
        if not missing.all():
            known, share = column[~missing], None if weight is None else weight[~missing]
            mean = float(np.average(known, weights=share))
            deviation = float(np.average((known - mean) ** 2, weights=share) ** 0.5)
        # Rounding leaves a constant column a deviation near zero, which must not be scaled up.
        varies = deviation > 1e-12 * abs(mean)
        centre, scale = (mean, deviation if varies else 1.0) if standardise else (0.0, 1.0)
        features[name] = _Numeric(mean, centre, scale, has_missing)
        names += [name, f"{name} is missing"] if has_missing else [name]
    return Encoder(features, tuple(names))
