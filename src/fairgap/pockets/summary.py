"""What a search covered, and how large a pocket it could have shown."""

from math import asin, isnan, nan, sqrt

import numpy as np
from scipy.special import ndtri

from fairgap.data.spelling import row_count
from fairgap.pockets.confirm import FALSE_ALARM, Findings
from fairgap.pockets.search import FLOORS
from fairgap.tables import Table, objects

# At each of the two stages, so about 80% through both.
_POWER = 0.9
_MULTIPLES = (2, 3, 5, 10, 20, 50)
_LARGEST_SHARE = 0.25


def detectable(findings: Findings) -> tuple[float, float]:
    """The share and error rate of a one-condition pocket that would be found four times in five.

    The rate is the lowest of a few multiples of the overall one that needs no more than a quarter
    of the rows. Of n rows, a share f passes a bar z when n f(1 - f) >= ((z + z_power) / h)², with
    h = 2 asin sqrt(rate) - 2 asin sqrt(overall) (Cohen 1988).
    """
    overall = float(findings.confirming.overall.rate[0])
    sizes = [float(part.overall.size[0]) for part in (findings.search, findings.confirming)]
    if not (0 < overall < 1 and min(sizes) > 0):
        return nan, nan
    bars = sqrt(FLOORS[1]), -ndtri(FALSE_ALARM / (findings.candidates + 1))
    needed = max((bar + ndtri(_POWER)) ** 2 / size for bar, size in zip(bars, sizes, strict=True))
    for multiple in _MULTIPLES:
        rate = min(multiple * overall, 1 - (1 - overall) / multiple)
        spread = needed / (2 * asin(sqrt(rate)) - 2 * asin(sqrt(overall))) ** 2
        if spread <= _LARGEST_SHARE * (1 - _LARGEST_SHARE):
            return 0.5 - sqrt(0.25 - spread), rate
    return nan, nan


def _percent(share: float) -> str:
    return np.format_float_positional(100 * share, 2, fractional=False, trim="-") + "%"


def _note(findings: Findings, outcome: str, share: float, rate: float) -> str:
    search, confirming, found = findings.search, findings.confirming, len(findings.rules)
    columns = len({feature.name for feature in search.features})
    rules = f"{row_count(findings.depth, 'condition')} on {row_count(columns, 'column')}"
    note = (
        f"Rules of up to {rules} were searched for {outcome} in {row_count(search.people, 'row')} "
        f"and checked on {row_count(confirming.people, 'other row')}: "
        f"{row_count(found, 'pocket') if found else 'no pocket'} {'were' if found > 1 else 'was'} "
        "confirmed. "
    )
    overall = float(confirming.overall.rate[0])
    if overall in (0, 1):
        which = "All" if overall else "None"
        return f"{note}{which} of the confirming rows are {outcome}, so no pocket could stand out."
    if isnan(share):
        return f"{note}The rows or their {outcome} are too few to show a pocket reliably."
    return (
        f"{note}The data could have shown a pocket of about {_percent(share)} of the rows with "
        f"{_percent(rate)} {outcome}, against {_percent(overall)} overall; smaller or milder ones "
        "may be missed."
    )


def summary_table(findings: Findings, outcome: str = "errors") -> Table:
    """One row: the overall rate on the confirming rows, and the search in numbers and in words."""
    overall = findings.confirming.overall
    error_rate, low, high = overall.limits(findings.alpha)
    share, rate = detectable(findings)
    return {
        "depth": np.array([findings.depth]),
        "search_rows": findings.search.overall.rows,
        "rows": overall.rows,
        "errors": overall.errors,
        "error_rate": error_rate,
        "low": low,
        "high": high,
        "candidates": np.array([findings.candidates]),
        "confirmed": np.array([len(findings.rules)]),
        "detectable_share": np.array([share]),
        "detectable_rate": np.array([rate]),
        "note": objects([_note(findings, outcome, share, rate)]),
    }
