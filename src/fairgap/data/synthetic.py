"""The synthetic credit population: samples from it, and points to integrate over it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from fairgap.config.sources import Synthetic
from fairgap.data.people import UNLABELLED, Attribute, People, code_type
from fairgap.tables import Array

GROUP, LABEL = "group", "default"
FEATURES = ["income", "tenure"]

# Points are spread wider than incomes are, and weighted back, so that the tails are resolved.
_SPREAD = 1.4
_PREVALENCE_POINTS = 100_000


@dataclass(frozen=True)
class Population:
    """Points that stand for everyone. `mass[label, group, point]` sums to 1."""

    people: People
    mass: Array


def generate(spec: Synthetic, seed: int) -> People:
    """Draw a sample. The legacy generator and the order of draws are the published study's."""
    random = np.random.RandomState(seed)
    shares = spec.shares
    codes = np.zeros(spec.n, code_type(len(shares)))
    for code in range(len(shares) - 1):
        undecided = np.flatnonzero(codes == code)
        later = sum(shares[code + 1 :]) / sum(shares[code:])
        codes[undecided] += random.binomial(1, later, len(undecided)).astype(codes.dtype)
    income = random.normal(spec.income.mean, spec.income.sd, spec.n)
    tenure = random.uniform(spec.tenure.low, spec.tenure.high, spec.n)
    people, logit = _placed(spec, codes, income, tenure)
    probability = expit(logit + _intercept_shift(spec))
    label = random.binomial(1, probability).astype(np.int8)
    return People(people.grouping, label, columns=people.columns, probability=probability)


def population(spec: Synthetic, points: int) -> Population:
    """About `points` points in each group, on a Fibonacci lattice."""
    return _population(spec.model_dump_json(), points)


@lru_cache(maxsize=1)
def _population(settings: str, points: int) -> Population:
    spec = Synthetic.model_validate_json(settings)
    people, logit, mass = _lattice(spec, points)
    risk = expit(logit + _intercept_shift(spec))
    by_label = np.stack([mass * (1 - risk), mass * risk])
    return Population(people, by_label.reshape(2, len(spec.groups), -1))


def _lattice(spec: Synthetic, points: int) -> tuple[People, Array, Array]:
    step, size = 1, 2
    while size < points:
        step, size = size, step + size
    index = np.arange(size)
    z = _SPREAD * ndtri((index + 0.5) / size)
    density = np.exp(-0.5 * z**2 * (1 - _SPREAD**-2))
    along = (index * step % size + 0.5) / size
    groups = len(spec.groups)
    people, logit = _placed(
        spec,
        np.repeat(np.arange(groups, dtype=code_type(groups)), size),
        np.tile(spec.income.mean + spec.income.sd * z, groups),
        np.tile(spec.tenure.low + (spec.tenure.high - spec.tenure.low) * along, groups),
    )
    return people, logit, np.outer(spec.shares, density / density.sum()).reshape(-1)


def _placed(spec: Synthetic, codes: Array, income: Array, tenure: Array) -> tuple[People, Array]:
    """People with their group's shifts applied, and their log-odds of default."""

    def each(parameter: str) -> Array:
        values: Array = np.array([getattr(g, parameter) for g in spec.groups.values()])[codes]
        return values

    names = tuple(spec.groups)
    income, tenure = income + each("income_shift"), tenure + each("tenure_shift")
    logit = each("intercept") + each("income") * income + each("tenure") * tenure
    inside = (codes == names.index(spec.pocket.group)) & (tenure > spec.pocket.edge)
    logit[inside] += spec.pocket.strength
    people = People(
        (Attribute(GROUP, names, codes),),
        np.full(len(codes), UNLABELLED, np.int8),
        columns=dict(zip(FEATURES, (income, tenure), strict=True)),
    )
    return people, logit


def _intercept_shift(spec: Synthetic) -> float:
    return 0.0 if spec.prevalence is None else _solve_shift(spec.model_dump_json())


@lru_cache(maxsize=16)
def _solve_shift(settings: str) -> float:
    spec = Synthetic.model_validate_json(settings)
    _, logit, mass = _lattice(spec, _PREVALENCE_POINTS // len(spec.groups))
    reach = np.abs(logit).max() + 50
    return float(brentq(lambda s: (mass * expit(logit + s)).sum() - spec.prevalence, -reach, reach))
