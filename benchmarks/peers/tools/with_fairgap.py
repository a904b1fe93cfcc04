"""fairgap's public functions, from a DataFrame, with their input checks."""

import numpy as np
import pandas as pd

import fairgap
from benchmarks.peers.work import METRICS, REPLICATES, THRESHOLD, Arrays, Work

_COLUMNS = {"groups": ["group"], "label": "label", "score": "score"}


def rates(data: Arrays) -> Work:
    table = pd.DataFrame(data)
    settings = {"bootstrap.replicates": REPLICATES}

    def run() -> tuple[pd.DataFrame, pd.DataFrame]:
        audit = fairgap.audit(table, **_COLUMNS, threshold=THRESHOLD, settings=settings)
        return audit.rates, audit.bootstrap

    def answer(tables: tuple[pd.DataFrame, pd.DataFrame]) -> Arrays:
        estimates, limits = (found.pivot(index="group", columns="metric") for found in tables)
        sources = {"value": estimates, "low": limits, "high": limits}
        return {name: found[name][list(METRICS)].to_numpy(float) for name, found in sources.items()}

    return Work(run, answer)


def curve(data: Arrays) -> Work:
    table = pd.DataFrame(data)

    def answer(found: pd.DataFrame) -> Arrays:
        # The point that selects nobody is not at any score.
        found = found[found["selected"] > 0].astype({"group": int})
        found = found.sort_values(["group", "threshold"], ascending=[True, False])
        return {name: found[name].to_numpy() for name in ("tn", "fp", "fn", "tp", "threshold")}

    return Work(lambda: fairgap.audit(table, **_COLUMNS, threshold=THRESHOLD).curve, answer)


def policy(data: Arrays) -> Work:
    table = pd.DataFrame(data)

    def run() -> fairgap.Policy:
        return fairgap.fit_policy(
            table, **_COLUMNS, criterion="equalized_odds", tolerance=0.0, fp_cost=1, fn_cost=1
        )

    def answer(fitted: fairgap.Policy) -> Arrays:
        chance = fitted.probability(table)
        points = chance.groupby([table["group"], table["label"]]).mean().unstack()
        return {"points": points.to_numpy(), "error": np.abs(chance - table["label"]).mean()}

    return Work(run, answer)


def pockets(data: Arrays, depth: int) -> Work:
    table = pd.DataFrame(data)

    def answer(found: pd.DataFrame) -> Arrays:
        inside = np.full(len(table), not found.empty)
        for condition in found["conditions"].head(1).explode():
            column = data[condition["column"]]
            if condition["values"] is not None:
                inside &= np.isin(column, np.array(condition["values"], float))
            if condition["low"] is not None:
                inside &= column > condition["low"]
            if condition["high"] is not None:
                inside &= column <= condition["high"]
        return {"inside": inside}

    return Work(lambda: fairgap.find_pockets(table, error="wrong", depth=depth), answer)
