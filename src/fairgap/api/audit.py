"""`fairgap.audit`: a study of a DataFrame, computed as it is looked at."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from fairgap.api.arrays import with_arrays
from fairgap.api.inputs import Columns, Names, Values, read_inputs
from fairgap.assess.assessment import ASSESSED_TABLES, Assessment, assess
from fairgap.assess.content import Content
from fairgap.config.schema import Config, Threshold
from fairgap.data.frames import Frame, as_frame
from fairgap.data.people import People
from fairgap.deploy.policy import Policy
from fairgap.errors import InputError, choices, explained
from fairgap.provenance import provenance
from fairgap.report.figures import FIGURES, plate, reported_tables
from fairgap.report.gate import alarms, failed_gates
from fairgap.report.summary import SUMMARISED_TABLES, summary_html, summary_text
from fairgap.steps import TABLES, deploying, rows
from fairgap.steps.checking import check_names, check_outside, check_rows
from fairgap.steps.declaring import table_named
from fairgap.steps.graph import Computation
from fairgap.steps.withholding import shown_steps
from fairgap.writing import write_text


class Audit:
    """The tables of an audit, each an attribute that is computed on first use.

    Given scores or decisions are measured on every row, and only the tables about mitigations and
    pockets, the assessment and the report fit anything.
    """

    def __init__(self, config: Config, people: People, view: pd.DataFrame | None = None) -> None:
        self.config = config
        # `people` shares memory with the frame. While this view lives, pandas copies before edits.
        self._view = view
        check_names(config)
        check_rows(config, people)
        check_outside(config)
        self._full = self._measured = Computation(config, data=people)
        if not config.trains:
            nothing = config.mitigate.model_copy(update={"approaches": []})
            self._measured = Computation(
                config.model_copy(update={"mitigate": nothing}), data=people
            )

    def table(self, name: str) -> pd.DataFrame:
        """Any result table by name."""
        return self._frame(name, table_named(name).spec.fitted)

    def _frame(self, name: str, fitted: bool) -> pd.DataFrame:
        table, computation = TABLES[name], self._full if fitted else self._measured
        if table.spec.row_level:  # long, and read by no step
            return table.spec.frame(computation.recomputed(table))
        # An edit to the frame must not reach later steps.
        return table.spec.frame({n: column.copy() for n, column in computation[table].items()})

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in TABLES:
            raise AttributeError(f"An audit has no {name!r}. {choices(name, TABLES)}")
        vars(self)[name] = table = self.table(name)
        return table

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *TABLES})

    @property
    def passed(self) -> bool:
        """Whether every criterion given as `gate` is `within`, and no `alarm`'s gap is shown."""
        if not (self.config.audit.gate or self.config.audit.alarm):
            raise InputError(
                "No gate was given. Pass gate= or alarm= to audit(), or read the verdicts."
            )
        content = Content(self.config, {"gaps": self.gaps})
        return not (failed_gates(content) or alarms(content))

    @property
    def policies(self) -> dict[str, Policy]:
        """The policies that `mitigations` judges."""
        return dict(self._full[deploying.policies])

    @property
    def notes(self) -> list[str]:
        """What was merged, left out or assumed."""
        return list(self.table("notes")["note"])

    def _content(self, names: Iterable[str]) -> Content:
        tables = {name: self._frame(name, True) for name in names}
        steps = shown_steps(self.config)
        found = {name: self._full[steps[name]] for name in tables if name in steps}
        shown = {
            name: TABLES[name].spec.frame(own) for name, own in found.items() if own is not None
        }
        return Content.showing(
            self.config,
            tables,
            shown,
            provenance=provenance("audit", None, [], self.config.outside),
        )

    @cached_property
    def assessment(self) -> Assessment:
        """The conclusions as data: the lead finding, the recommendation and the cautions."""
        return assess(self._content(ASSESSED_TABLES))

    def summary(self) -> str:
        """The answer on one screen."""
        return summary_text(self._content(SUMMARISED_TABLES), self.assessment)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return summary_html(self._content(SUMMARISED_TABLES), self.assessment)

    def plot(self, name: str, ax: Any = None, *, attribute: str | None = None) -> Any:
        """Draw one of the report's figures, and return its Axes or an array of them.

        Args:
            name: `rates`, `gaps`, `thresholds`, `mitigations` and so on.
            ax: One Axes for the figure's main panel, or an array for as many panels. By default
                all go on a new pyplot figure.
            attribute: The group column to draw; by default the lead finding's.

        Raises:
            InputError: if there is no such figure, or it has nothing to show for this data.
        """
        figures = {n: figure for n, figure in FIGURES.items() if figure.applies(self.config)}
        if name not in figures:
            raise InputError(f"This audit has no figure {name!r}. {choices(name, figures)}")
        if attribute is not None:
            if figures[name].of == "the run":
                raise InputError(f"The figure {name!r} is of the whole audit: give no attribute.")
            self._full[rows.data].attribute(attribute)
        figure = plate(figures[name], self.config, attribute)
        drawing = figure.draw(self._content(figure.tables))
        if drawing is None:
            raise InputError(f"The figure {name!r} has nothing to show for this data.")
        return drawing.plot(ax)

    def report(self, path: str | PathLike[str]) -> Path:
        """Write the self-contained HTML report."""
        from fairgap.report.page import render_page  # Jinja is slow to import

        content = self._content(reported_tables(self.config))
        page = render_page(content, self.assessment, lambda figure: figure.image(content))
        with explained():
            write_text(Path(path), page)
        return Path(path)


def audit(
    df: Frame | None = None,
    *,
    groups: Columns,
    label: Columns | None = None,
    positive: object = None,
    negative: object = None,
    label_at_least: float | None = None,
    true_label: Columns | None = None,
    score: Columns | None = None,
    threshold: Threshold | Sequence[Threshold] | None = None,
    top: float | None = None,
    direction: Literal["higher", "lower"] | None = None,
    probabilities: bool | None = None,
    decision: Columns | None = None,
    selected: object = None,
    rejected: object = None,
    features: Columns | None = None,
    model: Any = None,
    selected_is: Literal["good", "bad"] | None = None,
    count: Columns | None = None,
    selected_count: Columns | None = None,
    weight: Columns | None = None,
    id: Columns | None = None,
    within: Columns | None = None,
    control: Columns | None = None,
    where: Values | None = None,
    unknown: Values | None = None,
    known: Values | None = None,
    categories: Names | None = None,
    bands: Mapping[str, Sequence[object]] | None = None,
    merge: Mapping[str, Mapping[str, Sequence[object]]] | None = None,
    reference: str | Mapping[str, str] | None = None,
    criterion: str | None = None,
    tolerance: float | None = None,
    gate: Names | None = None,
    alarm: Names | None = None,
    confidence: float | None = None,
    fp_cost: float | None = None,
    fn_cost: float | None = None,
    budget: float | None = None,
    plain: bool | None = None,
    search: Columns | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Audit:
    """Audit the scores or decisions in a table, or a model trained on its features.

    The table is a DataFrame, or anything with Arrow's stream interface. The keywords are the flags
    of `fairgap audit`, with the same defaults. `settings` takes any other setting by its dotted
    name, such as `{"bootstrap.replicates": 2000}`.

    A keyword that names columns also takes their values, which are matched by position, and then
    no table is needed. `model` takes a name or a scikit-learn classifier, of which clones are
    trained.

    Raises:
        InputError: if a keyword or a column is not as it should be.
    """
    keywords = {name: value for name, value in locals().items() if name not in ("df", "settings")}
    frame, keywords = with_arrays(None if df is None else as_frame(df), keywords)
    return Audit(*read_inputs(frame, keywords, settings), frame.copy(deep=False))
