"""The self-contained HTML report of a run."""

from collections.abc import Iterable, Mapping

from fairgap.report import remarks, words
from fairgap.report.answers import answers
from fairgap.report.blocks import Block, Bullets, Section
from fairgap.report.conclusion import conclude
from fairgap.report.content import Content
from fairgap.report.formats import capitalised, joined, shortened
from fairgap.report.groups import MOST_DRAWN, calibration_groups, shown_groups
from fairgap.report.lettering import tags
from fairgap.report.markup import render_document
from fairgap.report.sections import measures, mitigations, pockets, published, record, scores


def render_page(content: Content, figures: Mapping[str, bytes]) -> str:
    """The page, with the figures embedded."""
    config, golden, conclusion = content.config, content.golden, conclude(content)
    parts: dict[tuple[str, str], Iterable[Block]] = {
        ("notes", "Notes"): [Bullets(content.notes)] * bool(content.notes),
        ("published", "The study, and what holds"): published.published(content),
        ("gaps", "Gaps"): measures.gaps(content),
        ("rates", "Rates by group"): measures.rates(content),
        ("ratios", "Impact ratios"): measures.ratios(content),
        ("strata", "Within strata"): measures.strata(content),
        ("calibration", "Scores and calibration"): scores.calibration(content),
        ("thresholds", "Threshold sweep"): scores.thresholds(content),
        ("mitigations", "Mitigations"): mitigations.mitigations(content, conclusion),
        ("frontier", "Frontier"): mitigations.frontier(content),
        ("pockets", "Error pockets"): pockets.pockets(content),
        ("golden", "Golden check"): record.golden_check(golden),
        ("provenance", "Provenance"): record.provenance(content.provenance, config),
    }
    name = content.provenance.get("name")
    return render_document(
        f"Fairness audit: {shortened(name)}" if name else "Fairness audit",
        f"{capitalised(words.subject(config))}, by {joined(map(shortened, content.attributes))}",
        [Section(anchor, title, list(blocks)) for (anchor, title), blocks in parts.items()],
        figures,
        "report.html",
        answers=answers(content, conclusion),
        failed=remarks.golden_remark(golden) if golden and not golden["passed"] else "",
        tags=_tags(content) if figures else {},
    )


def _tags(content: Content) -> dict[str, str]:
    """What the tags in the figures stand for."""
    texts: list[object] = [*content.attributes]
    for attribute in content.attributes:
        texts += [group.name for group in shown_groups(content, attribute, MOST_DRAWN)[0]]
        texts += [group.name for group in calibration_groups(content, attribute)]
    drawn = {
        "strata": ("within", "stratum", "highest"),
        "pockets": ("rule",),
        "declared_pockets": ("name",),
        **dict.fromkeys(
            ("error_map", "declared_map"),
            ("rule", "panel", "x_column", "x_label", "y_column", "y_label"),
        ),
    }
    for name, columns in drawn.items():
        table = content.select(name)
        texts += [text for c in columns if c in table for text in table[c].dropna().unique()]
    return tags(texts)
