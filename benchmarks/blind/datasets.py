"""The public files, which are looked for in the folder that FAIRGAP_DATA names."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

_BILLS = " ".join(f"{kind}_AMT{month}" for kind in ("BILL", "PAY") for month in range(1, 7))

# Each file, with the audit's keywords.
DATASETS: dict[str, tuple[str, dict[str, Any]]] = {
    "adult": (
        "adult_clean.csv",
        {
            "groups": "sex",
            "label": "income",
            "positive": ">50K",
            "features": "age workclass education_num marital_status occupation capital_gain "
            "capital_loss hours_per_week",
        },
    ),
    "law": (
        "law_school.csv",
        {
            "groups": "race",
            "label": "pass_bar",
            "features": "decile1b decile3 lsat ugpa zfygpa zgpa fulltime fam_inc male tier",
        },
    ),
    "credit": (
        "credit_default.csv",
        {
            "groups": "SEX",
            "label": "default payment",
            "features": f"LIMIT_BAL EDUCATION MARRIAGE AGE PAY_0 PAY_2 PAY_3 PAY_4 "
            f"PAY_5 PAY_6 {_BILLS}",
        },
    ),
    "compas": (
        "compas_two_year.csv",
        {
            "groups": "race",
            "label": "two_year_recid",
            "where": {"race": ["African-American", "Caucasian"]},
            "features": "sex age juv_fel_count juv_misd_count juv_other_count priors_count "
            "c_charge_degree",
        },
    ),
}


def load(name: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    file, keywords = DATASETS[name]
    path = Path(os.environ.get("FAIRGAP_DATA", ".")) / file
    if not path.exists():
        raise SystemExit(f"{file} is not here: set FAIRGAP_DATA to the folder of public data sets")
    return pd.read_csv(path), {**keywords, "features": keywords["features"].split()}
