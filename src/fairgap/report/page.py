"""The self-contained HTML report."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence

from fairgap.assess.assessment import Assessment
from fairgap.assess.content import Content
from fairgap.report import summary, words
from fairgap.report.blocks import Block, Bullets, Fold, Grid, Picture
from fairgap.report.figures import TOPICS, Plate, plates
from fairgap.report.formats import code, joined, quoted
from fairgap.report.lettering import tags
from fairgap.report.markup import render
from fairgap.report.recommendation import recommendation
from fairgap.report.topic import numbered
from fairgap.report.topics import mitigations, published

Sections = Iterable[tuple[str, str, Iterable[Block]]]  # each with its anchor and its title

_DRAWN_TEXT = [
    "attribute",
    "group",
    "reference",
    "feature",
    "within",
    "stratum",
    "rule",
    "name",
    "panel",
    "x_label",
    "y_label",
    "value",
]
_MOST_TAGS = 60


def document(
    content: Content,
    subtitle: str,
    opening: Sequence[Block],
    sections: Sections,
    figures: Sequence[Plate],
    png: Callable[[Plate], bytes],
) -> str:
    """The answer, then the evidence. Each figure appears once, where it is first called for."""
    waiting = {plate.name: plate for plate in figures if plate.draw(content) is not None}
    images = {
        name: (plate.caption, b64encode(png(plate)).decode()) for name, plate in waiting.items()
    }

    def kept(blocks: Iterable[Block]) -> list[Block]:
        inner = (Fold(b.title, *kept(b.blocks)) if isinstance(b, Fold) else b for b in blocks)
        return [b for b in inner if (waiting.pop(b.name, None) if isinstance(b, Picture) else b)]

    first = kept(opening)
    parts = [(anchor, title, kept(blocks)) for anchor, title, blocks in sections]
    texts = (
        text
        for t in content.tables.values()
        for c in t
        if c in _DRAWN_TEXT and t[c].dtype != float
        for text in t[c].dropna().unique()
    )
    standing = [f"{tag} is {quoted(name)}" for tag, name in tags(texts).items()]
    note = (
        "The figures' font cannot draw some names, so tags stand for them: "
        f"{joined(standing, _MOST_TAGS)}."
    )
    return render(
        "page.html",
        title=content.config.report.title,
        subtitle=subtitle,
        opening=[*first, note if standing and images else ""],
        sections=[part for part in parts if part[2]],
        images=images,
    )


def render_page(content: Content, assessment: Assessment, png: Callable[[Plate], bytes]) -> str:
    config, finding, fix = content.config, assessment.finding, assessment.fix
    figure = numbered("rates", content.attributes.index(finding.attribute))
    remarks: list[Block] = [
        *recommendation(content, assessment),
        Bullets(summary.remarks(content, assessment)),
    ]
    if fix is not None and fix.has_policy:
        remarks[0] = f"{remarks[0]} Its policy is {code(mitigations.policy_place(content, fix))}."
    opening = [
        *summary.lead(content, assessment),
        Grid(published.claims(content), published.COLUMNS),
        *remarks,
        Picture("thresholds" if finding.verdict == "degenerate" and config.scored else figure),
    ]
    inputs = [
        code(file["path"].rpartition("/")[2]) for file in content.provenance.get("inputs", ())
    ]
    subject = f"{words.subject(config)}{''.join(f' of {name}' for name in inputs)}"
    subtitle = f"Fairness audit of {subject}, by {joined(map(code, content.attributes))}"
    sections = ((topic.anchor, topic.title, topic.blocks(content, assessment)) for topic in TOPICS)
    return document(content, subtitle, opening, sections, plates(config), png)
