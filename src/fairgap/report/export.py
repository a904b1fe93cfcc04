"""Tables for people to read: CSV, xlsx, Markdown or LaTeX, in which users' text stays text."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairgap.assess.content import missing
from fairgap.data.saving import header_of, require_own, save
from fairgap.data.stored import Dialect, Stored
from fairgap.errors import InputError, listing
from fairgap.report.formats import NULL, printable
from fairgap.writing import write_text

TYPESET = (".md", ".tex")
_FORMATS = (".csv", ".xlsx", *TYPESET)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


TO_PUBLISH = ("selected", "rate", "impact_ratio", "unknown")


def to_publish(
    ratios: pd.DataFrame, totals: pd.DataFrame, cell: list[str], weighted: bool
) -> pd.DataFrame:
    """What New York's Local Law 144 asks for of the audited rule. `cell` are a sweep's keys."""
    on = [*cell, "attribute"]
    audited = totals.drop_duplicates(on)[[*on, "approach", "unknown"]]
    table = ratios.merge(audited, on=[*on, "approach"])
    # The selected are rows, which are listed too where some people have several.
    sizes = (
        ["people"]
        if np.allclose(table["people"], table["rows"], equal_nan=True)
        else ["people", "rows"]
    )
    columns = [*on, "group", *sizes, *TO_PUBLISH]
    # Where selection harms, the rate is of those who are not selected, and the table must say so.
    said = [] if (table["outcome"] == "selected").all() else ["outcome"]
    table = table.round({"rate": 4, "impact_ratio": 4})
    table.loc[
        table["below_four_fifths"].eq(True) & table["impact_ratio"].ge(0.8), "impact_ratio"
    ] = 0.7999
    return table[[*columns, *said]].rename(columns={"people": "weight"} if weighted else {})


def _figure(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or abs(value) == np.inf:
        return str(value)
    return (
        f"{value:.3g}" if 0 < abs(value) < 0.001 else f"{value:.4f}".rstrip("0").removesuffix(".")
    )


def _cells(table: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    def text(value: Any) -> str:
        if isinstance(value, str):
            return escape(printable(value))
        return NULL if missing(value) else _figure(value)

    return [[*map(text, row)] for row in [list(table.columns), *table.to_numpy(object).tolist()]]


def _markdown(table: pd.DataFrame, numeric: list[bool]) -> str:
    # An underscore inside a word marks nothing.
    head, *body = _cells(table, lambda text: re.sub(r"([\\`*\[\]<>|&~$!]|\b_|_\b)", r"\\\1", text))
    rule = ["--:" if right else "---" for right in numeric]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))


def _latex(table: pd.DataFrame, numeric: list[bool]) -> str:
    rows = _cells(table, lambda text: "".join(_LATEX.get(letter, letter) for letter in text))
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    sides = "".join("r" if right else "l" for right in numeric)
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _inert(value: Any) -> Any:
    """A spreadsheet program takes a CSV cell that starts like a formula for one."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _is_export(path: Path, headers: Collection[Collection[str]]) -> bool:
    """Whether a file holds one table and no more, with the columns of one of ours."""
    if path.suffix.lower() in (".csv", ".xlsx"):
        names = header_of(path)
    else:
        lines = path.read_text("utf-8", "replace").splitlines()
        framed = all(line.startswith(("|", "\\")) or line.endswith("\\\\") for line in lines)
        names = re.findall(r"\w+", " ".join(lines[:3]).replace("\\_", "_")) if framed else []
    return any(set(header).issubset(names) for header in headers)


def export(
    table: pd.DataFrame, path: Path, force: bool = False, headers: Collection[Collection[str]] = ()
) -> None:
    """Write the table in the format that the name's ending says.

    It replaces a table with its own columns, or with those of one of the `headers`.
    """
    suffix, table = path.suffix.lower(), table.drop(columns="conditions", errors="ignore")
    if suffix not in _FORMATS:
        raise InputError(f"The name of {path} must end in one of {listing(_FORMATS)}.")
    own = [str(name) for name in table if str(name).isidentifier()]
    require_own(path, force, lambda: _is_export(path, [*headers, own]), "table")
    if suffix in TYPESET:
        numeric = [kind.kind in "if" for kind in table.dtypes]
        write_text(path, (_markdown if suffix == ".md" else _latex)(table, numeric))
        return
    safe = _inert if suffix == ".csv" else lambda value: value
    columns: list[Any] = [
        [None if missing(v) else safe(v) for v in table[name].tolist()] for name in table
    ]
    # Without a byte-order mark, Excel garbles accents.
    plain = all(
        value.isascii()
        for column in (table, *columns)
        for value in column
        if isinstance(value, str)
    )
    save(
        Stored(
            [*map(safe, table)], columns, np.arange(len(table)), dialect=Dialect(plain_utf8=plain)
        ),
        path,
    )
