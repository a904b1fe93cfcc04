"""Plain scripts to set whole audits against: `python -m benchmarks.scale.yardsticks NAME FILE`."""

import sys

import pandas as pd


def roc(table: pd.DataFrame) -> None:
    from sklearn.metrics import roc_curve

    for _, group in table.groupby("group"):
        roc_curve(group["label"], group["score"])


def logit(table: pd.DataFrame) -> None:
    import statsmodels.api as sm

    columns = table.drop(columns=["label", "score"])
    inputs = pd.get_dummies(columns, columns=["group"], drop_first=True, dtype=float)
    fitted = sm.Logit((table["score"] >= 0.5).astype(int), sm.add_constant(inputs)).fit(disp=0)
    fitted.get_margeff(dummy=True)


if __name__ == "__main__":
    {"roc": roc, "logit": logit}[sys.argv[1]](pd.read_parquet(sys.argv[2]))
