"""Brute-force answers from the rows, sharing no code with the package's policies."""

from itertools import permutations

import numpy as np
from scipy.optimize import linprog

import fairgap

# The labels among which each criterion equalises the share selected.
AMONG = {
    "demographic_parity": [[0, 1]],
    "equal_opportunity": [[1]],
    "predictive_equality": [[0]],
    "equalized_odds": [[0], [1]],
}


def fit(df, **keywords):
    weight = "w" if "w" in df and "count" not in keywords else None
    return fairgap.fit_policy(df, groups="g", label="y", score="s", weight=weight, **keywords)


def cost(df, chance, fp_cost=None, fn_cost=None):
    """The mean cost a person, or the balanced error; rows are on the last axis of `chance`."""
    negative, positive = (df.w * (df.y == 0)).to_numpy(), (df.w * (df.y == 1)).to_numpy()
    fp, fn = np.asarray(chance, float) @ negative, (1 - np.asarray(chance, float)) @ positive
    if fp_cost is None:
        return (fp / negative.sum() + fn / positive.sum()) / 2
    return (fp_cost * fp + fn_cost * fn) / df.w.sum()


def share(df, chance, rows=True):
    """The share selected among some rows."""
    weight = (df.w * rows).to_numpy()
    return np.asarray(chance, float) @ weight / weight.sum()


def group_rates(df, chance, criterion, groups):
    """`[rate, group, ...]`."""
    return np.array(
        [
            [share(df, chance, (df.g == g) & df.y.isin(ys)) for g in groups]
            for ys in AMONG[criterion]
        ]
    )


def gap(df, chance, criterion, groups):
    return np.ptp(group_rates(df, chance, criterion, groups), axis=1).max()


def every_cut(score):
    """`[cut-off, row]` decisions, from nobody to everybody."""
    return np.asarray(score) >= np.append(np.inf, np.unique(score)[::-1])[:, None]


def least_single_cost(df, budget=None, **costs):
    decisions = every_cut(df.s)
    return cost(df, decisions, **costs)[share(df, decisions) <= (budget or 1) + 1e-12].min()


def least_cost(df, criterion, tolerance, groups, fixed, budget=None, **costs):
    """The optimum over mixtures of all cut-offs in `groups`, with a constraint for every pair.

    Other rows keep their chances in `fixed`.
    """
    members = [(df.g == g).to_numpy() for g in groups]
    options = [every_cut(np.where(member, df.s, -9)) & member for member in members]
    owner = np.repeat(np.arange(len(groups)), [len(own) for own in options])
    decisions, outside = np.vstack(options), np.where(df.g.isin(groups), 0, fixed)
    pairs = [
        first - second
        for rate in group_rates(df, decisions, criterion, groups)
        for first, second in permutations(rate, 2)
    ]
    result = linprog(
        cost(df, decisions, **costs) - cost(df, outside * 0, **costs),
        A_ub=[*pairs, share(df, decisions)],
        b_ub=[*[tolerance] * len(pairs), (budget or 1) - share(df, outside) + 1e-12],
        A_eq=owner == np.arange(len(groups))[:, None],
        b_eq=np.ones(len(groups)),
    )
    return result.fun + cost(df, outside, **costs)
