"""Write the manual's lists of tables and figures from their declarations."""

import re
from pathlib import Path

from fairgap.bundle import BUNDLE
from fairgap.criteria import CRITERIA
from fairgap.pipeline.finished import SPECS
from fairgap.report.figures import FIGURES
from fairgap.steps import TABLES
from fairgap.steps.declaring import TableSpec

DOCS = BUNDLE / "docs"


def _row(spec: TableSpec) -> str:
    names = [name.rstrip("?") for listed in spec.columns.values() for name in listed.split()]
    alike = [re.sub(f"^({'|'.join(CRITERIA)})", "CRITERION", name) for name in names]
    columns = [name for name in dict.fromkeys(alike) if name not in (*spec.keys, "*")]
    where = "sweep" if spec.name not in TABLES else "both" if spec.swept else "run"
    keys, others = (", ".join(f"`{name}`" for name in part) for part in (spec.keys, columns))
    return f"| `{spec.name}` | {where} | {spec.about} | {keys} | {others} |\n"


def pages() -> dict[Path, str]:
    """The pages as they should be."""
    tables = "| Table | In | Holds | Keys | Other columns |\n|---|---|---|---|---|\n"
    tables += "".join(_row(spec) for _, spec in sorted(SPECS.items()))
    figures = "| Figure | Of | Shows |\n|---|---|---|\n"
    figures += "".join(f"| `{f.name}` | {f.of} | {f.caption} |\n" for f in FIGURES.values())
    lists = {DOCS / "reference.md": tables, DOCS / "report.md": figures}
    return {page: _filled(page.read_text("utf-8"), rows) for page, rows in lists.items()}


def _filled(text: str, rows: str) -> str:
    return re.sub(r"(?<=s -->\n).*(?=<!-- end of)", lambda _: rows, text, count=1, flags=re.DOTALL)


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
