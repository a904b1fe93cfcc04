"""Write the manual's list of tables from their declarations."""

import re

from fairgap.bundle import BUNDLE
from fairgap.criteria import CRITERIA
from fairgap.pipeline.finished import SPECS
from fairgap.steps import TABLES
from fairgap.steps.declaring import TableSpec

PAGE = BUNDLE / "docs" / "reference.md"
_PLACE = re.compile(r"(?<=<!-- tables -->\n).*(?=<!-- end of tables -->)", re.DOTALL)


def _row(spec: TableSpec) -> str:
    names = [name.rstrip("?") for listed in spec.columns.values() for name in listed.split()]
    alike = [re.sub(f"^({'|'.join(CRITERIA)})", "CRITERION", name) for name in names]
    columns = [name for name in dict.fromkeys(alike) if name not in (*spec.keys, "*")]
    where = "sweep" if spec.name not in TABLES else "both" if spec.swept else "run"
    keys, others = (", ".join(f"`{name}`" for name in part) for part in (spec.keys, columns))
    return f"| `{spec.name}` | {where} | {spec.about} | {keys} | {others} |\n"


def page() -> str:
    """The reference page as it should be."""
    head = "| Table | In | Holds | Keys | Other columns |\n|---|---|---|---|---|\n"
    rows = "".join(_row(spec) for _, spec in sorted(SPECS.items()))
    return _PLACE.sub(lambda _: head + rows, PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
