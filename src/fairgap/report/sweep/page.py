"""The self-contained HTML report of a sweep."""

from collections.abc import Iterator, Mapping

from fairgap.mitigate.approaches import (
    APPROACHES,
    TUNED_ON_TEST,
)
from fairgap.mitigate.lineup import lineup
from fairgap.report import remarks, words
from fairgap.report.answers import Answers
from fairgap.report.blocks import Block, Callout, Code, Picture, Section
from fairgap.report.content import Content
from fairgap.report.formats import joined, percent, sentences
from fairgap.report.lettering import tags
from fairgap.report.markup import render_document
from fairgap.report.sections import record
from fairgap.report.sweep import tables
from fairgap.report.sweep.answers import answers, example_cell, headline, scope
from fairgap.report.sweep.checks import check, coverage_check
from fairgap.report.sweep.families import Family, families
from fairgap.report.sweep.settings import rerun_command
from fairgap.report.sweep.view import View

_LONGEST_NAME = 40  # A longer one is a list of overrides, which the subtitle says better.


def render_page(content: Content, figures: Mapping[str, bytes]) -> str:
    """The page, with the figures embedded."""
    view, golden, name = View(content), content.golden, content.provenance["name"]
    sections = [
        Section("reading", "How to read this", list(_reading(view))),
        *(Section(f.stem, f.title, list(_family(view, f))) for f in families(view)),
        Section("planning", "Rows needed", list(_planning(view))),
        Section("golden", "Golden check", list(record.golden_check(golden))),
        Section("provenance", "Provenance", list(_provenance(view))),
    ]
    said = {question: sentences(*parts) for question, parts in answers(view).items()}
    swept = (label for row in view.settings for label in view.labels(row, view.axes))
    return render_document(
        "Fairness sweep" + f": {name}" * (len(name) <= _LONGEST_NAME),
        scope(view),
        sections,
        figures,
        "report.html",
        answers=Answers(*headline(view), said),
        failed=remarks.golden_remark(golden) if golden and not golden["passed"] else "",
        tags=tags([*view.attributes, *view.axes, *swept]) if figures else {},
    )


def _reading(view: View) -> Iterator[Block]:
    if not view.approaches:
        return
    truth = (
        "The truth is that of each cell's own fitted rule in the population, found by integration."
        if view.has_truth
        else "The seed changes only the split, so the errors here are those of the split, and are "
        "smaller than those of a new sample."
    )
    yield sentences(
        f"A cell is one whole audit, at one seed and one setting. {truth}",
        f"A figure is over the {view.unit}s of one setting unless it says that it is pooled; ± is "
        "its Monte Carlo standard error. Cells where it is undefined are left out, and then the "
        "number that remain is given.",
    )
    yield sentences(
        f"This page leads with {view.gap_name()}{view.at_lead}.",
        f"The {lineup(view.config)[0].title} is mostly degenerate there (it selects "
        "nobody or everybody, or catches no positive), so tables of one approach show the "
        f"{words.approach_name(view.focus)}." * (view.focus != lineup(view.config)[0].name),
        "summary.parquet has every setting, approach, attribute and criterion.",
    )


def _family(view: View, family: Family) -> Iterator[Block]:
    if family.stem == "intervals":
        yield Picture("coverage", "Coverage of our intervals and the bootstrap's in every setting")
        yield tables.weakest_cases(view, coverage_check(view), "Coverage")
    if not (view.axes or family.by_approach):
        yield family.about  # which otherwise heads the figure
    yield Picture(family.stem, family.about)
    yield Picture(f"{family.stem}_by_approach", family.about)
    yield from tables.family_tables(view, family)
    if family.stem == "verdicts" and view.has_truth:
        yield tables.weakest_cases(view, check(view, "wrong"), "Wrong")
    if family.stem == "pockets":
        yield tables.thin_table(view)
    if family.stem == "mitigations":
        if TUNED_ON_TEST.name in view.approaches:
            name, method = words.approach_name(TUNED_ON_TEST.name), words.method(TUNED_ON_TEST.name)
            yield Callout(f'"{name}" is {method}. Its measured figures flatter it.', "inconclusive")
        if aware := [name for name in view.approaches if not APPROACHES[name].group_blind]:
            names = joined(map(words.approach_name, aware), 15)
            yield Callout(f"These use the group at every decision: {names}. {words.LEGAL_CAUTION}")


def _planning(view: View) -> Iterator[Block]:
    if not view.approaches:
        return
    how = "decided and right" if view.has_truth else "decided"
    yield (
        f"The fewest rows tried, training and test together, at which the verdict is {how} in at "
        f"least {percent(view.plans['target'].iloc[0])} of {view.unit}s. The extrapolation starts "
        "from the last size that fell short, and would decide half of the verdicts left open there "
        "if their rates stayed. It is rough: they are estimates, and more rows fit another rule."
    )
    yield Picture("planning", f"The share of {view.unit}s whose verdict is {how}, against the rows")
    yield from tables.planning_tables(view)


def _provenance(view: View) -> Iterator[Block]:
    yield "Any cell runs alone, with all its tables and its own report. For example:"
    yield Code(rerun_command(view.content, example_cell(view)))
    yield from record.provenance(view.content.provenance, view.config)
    yield "The seed and the settings above are the first cell's."
