"""`fairgap.audit`: a study of a DataFrame, computed as it is looked at."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from fairgap.api.inputs import Names, read_inputs
from fairgap.config.schema import Config
from fairgap.data.people import People
from fairgap.errors import InputError, choices, explained
from fairgap.mitigate.policy import Policy
from fairgap.provenance import provenance
from fairgap.report.content import Content
from fairgap.study.columns import COLUMNS, POCKET_TABLES, REPORTED_TABLES, empty_table
from fairgap.study.gate import failed_gates
from fairgap.study.results import Results
from fairgap.study.study import Study
from fairgap.tables import frame
from fairgap.writing import write_text

_FITTED = {"mitigations", "frontier", "cut_offs", "calibrators", *POCKET_TABLES}
_SUMMARISED = {
    "counts",
    "totals",
    "rates",
    "gaps",
    "ratios",
    "strata",
    "calibration_tests",
    "notes",
}


def _table(name: str, doc: str) -> "cached_property[pd.DataFrame]":
    def get(self: "Audit") -> pd.DataFrame:
        return self.table(name)

    get.__doc__ = doc
    return cached_property(get)


class Audit:
    """The tables of an audit, each computed on first use.

    Given scores or decisions are measured on every row, and only `mitigations`, `frontier`,
    `policies` and the pockets fit anything.
    """

    def __init__(self, config: Config, people: People, view: pd.DataFrame | None = None) -> None:
        self.config = config
        # `people` shares memory with the frame. While this view lives, pandas copies before edits.
        self._view = view
        study = Study(config, people=people)
        study.check()
        self._full = self._measured = Results(study)
        if not config.trains:
            nothing = config.mitigate.model_copy(update={"approaches": []})
            unfitted = config.model_copy(update={"mitigate": nothing})
            self._measured = Results(Study(unfitted, people=people))

    def table(self, name: str) -> pd.DataFrame:
        """Any result table by name."""
        if name not in COLUMNS:
            raise InputError(f"There is no table {name!r}. {choices(name, COLUMNS)}")
        results = self._full if name in _FITTED else self._measured
        return frame(results.table(name))

    counts = _table("counts", "Each group's confusion matrix.")
    totals = _table("totals", "Everyone's confusion matrix, and the unknown count.")
    rates = _table("rates", "Each group's rates with their intervals.")
    gaps = _table("gaps", "Each criterion's gap with its interval and verdict.")
    ratios = _table("ratios", "Impact ratios and the four-fifths test.")
    contrasts = _table("contrasts", "Each group against the reference group.")
    strata = _table("strata", "Gaps inside each stratum of `within`, and pooled.")
    thresholds = _table("thresholds", "Accuracy and the gaps over a grid of thresholds.")
    bootstrap = _table("bootstrap", "Percentile bootstrap limits of the rates.")
    score_metrics = _table("score_metrics", "AUC, Brier score and ECE in each group.")
    calibration = _table("calibration", "Reliability bins, for probabilities.")
    calibration_tests = _table("calibration_tests", "Whether each group's scores are calibrated.")
    mitigations = _table("mitigations", "Every approach, judged on the same held-out rows.")
    frontier = _table("frontier", "Cost and accuracy against the gap as the tolerance moves.")
    pockets = _table("pockets", "Confirmed error pockets.")

    @cached_property
    def curve(self) -> pd.DataFrame:
        """Each group's exact counts at every threshold."""
        return self._measured.curve()

    @property
    def passed(self) -> bool:
        """Whether every criterion given as `gate` is `within` for every attribute."""
        if not self.config.audit.gate:
            raise InputError("No gate was given. Pass gate= to audit(), or read the verdicts.")
        return failed_gates(self.gaps, self.config).empty

    @property
    def policies(self) -> dict[str, Policy]:
        """The policies that `mitigations` judges."""
        return dict(self._full.study.policies)

    @property
    def notes(self) -> list[str]:
        """What was merged, left out or assumed."""
        return list(self._measured.table("notes")["note"])

    def _content(self, whole: bool) -> Content:
        """Everything for a report, or for a summary only what needs nothing more to be fitted."""
        results = self._full if whole else self._measured
        wanted = [name for name in REPORTED_TABLES if whole or name in _SUMMARISED]
        tables = {n: frame(results.table(n) if n in wanted else empty_table(n)) for n in COLUMNS}
        return Content(self.config, tables, provenance("audit", None, None))

    def summary(self) -> str:
        """The findings in words."""
        from fairgap.report.summary import summary_text

        return summary_text(self._content(whole=False))

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from fairgap.report.summary import summary_html

        return summary_html(self._content(whole=False))

    def report(self, path: str | PathLike[str]) -> Path:
        """Write the self-contained HTML report, with mitigations and pockets."""
        from fairgap.report.figures import draw_figures  # matplotlib is slow to import
        from fairgap.report.page import render_page

        content = self._content(whole=True)
        with explained():
            write_text(Path(path), render_page(content, draw_figures(content)))
        return Path(path)


def audit(
    df: pd.DataFrame,
    *,
    groups: Names,
    label: str | None = None,
    positive: object = None,
    label_at_least: float | None = None,
    score: str | None = None,
    threshold: float | Literal["median"] | None = None,
    top: float | None = None,
    direction: Literal["higher", "lower"] | None = None,
    probabilities: bool | None = None,
    decision: str | None = None,
    selected: object = None,
    features: Names | None = None,
    model: str | None = None,
    selected_is: Literal["good", "bad"] | None = None,
    count: str | None = None,
    weight: str | None = None,
    within: str | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    merge: Mapping[str, Mapping[str, Sequence[object]]] | None = None,
    reference: str | Mapping[str, str] | None = None,
    criterion: str | None = None,
    tolerance: float | None = None,
    gate: Names | None = None,
    confidence: float | None = None,
    fp_cost: float | None = None,
    fn_cost: float | None = None,
    budget: float | None = None,
    plain: bool | None = None,
    search: Names | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Audit:
    """Audit the scores or decisions in a table, or a model trained on its features.

    The keywords are the flags of `fairgap audit`, with the same defaults. `settings` takes any
    other setting by its dotted name, such as `{"bootstrap.replicates": 2000}`.

    Raises:
        InputError: if a keyword or a column is not as it should be.
    """
    keywords = {name: value for name, value in locals().items() if name not in ("df", "settings")}
    return Audit(*read_inputs(df, keywords, settings), df.copy(deep=False))
