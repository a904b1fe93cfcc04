"""The numbers in the text, read back against the tables and the rows."""

import re

import pandas as pd
import pytest
from support import ROOT, row

from fairgap.mitigate.approaches import APPROACHES

NUMBER = r"([-+]?\d[\d,]*(?:\.\d+)?)"
NAME = r'"([^"]+)"'
NAMES = {approach.title: name for name, approach in APPROACHES.items()}


@pytest.fixture(params=["terminal", "page"])
def find(request, loans, read):
    """The fields of a sentence: # is a number and @ a group."""
    text = read(loans, "answer")
    if request.param == "terminal":
        text = " ".join(loans.summary().replace("`", "").split())

    def fields(pattern):
        found = re.search(pattern.replace("#", NUMBER).replace("@", NAME), text)
        assert found, (pattern, text)
        return found.groups()

    return fields


def rounds_to(text, value):
    digits = len(text.partition(".")[2])
    return abs(float(text.replace(",", "")) - value) <= 0.5 * 10**-digits + 1e-9


def test_the_lead_finding(find, loans):
    *sides, gap, low, high = find(
        r"#% of # people in @, against #% of # in @\. The difference is # points \(# to #\)"
    )
    repaid = pd.read_csv(ROOT / "examples" / "loans.csv").query("repaid == 'yes'")
    for rate, people, group in (sides[:3], sides[3:]):
        selected = repaid.score[repaid.sex == group] >= 600
        assert rounds_to(rate, 100 * selected.mean()) and rounds_to(people, len(selected))
    table = row(loans.gaps, attribute="sex", criterion="equal_opportunity")
    assert all(map(rounds_to, (gap, low, high), 100 * table[["value", "low", "high"]]))


def test_a_fix_is_priced_from_its_own_decisions(find, loans):
    title, before, after, verdict, price = find(
        r"Fix: .*?, the ([a-z ]+?),? takes the gap from # to at most # points \((\w+)[a-z, ]*\), "
        r"for (.*?) in 1,000 people"
    )
    given, own = (row(loans.mitigations, approach=name) for name in ("given", NAMES[title]))
    assert rounds_to(before, 100 * given.large_groups_gap)
    assert rounds_to(after, 100 * own.large_groups_gap_high)
    assert verdict == own.large_groups_verdict
    said = {
        kind: int(n) * {"more": 1, "fewer": -1}[way]
        for n, way, kind in re.findall(r"(\d+) (\w+) false (positive|negative)", price)
    }
    more = [said.get(kind, 0) for kind in ("positive", "negative")]
    assert said
    # Both kinds of error add up to the accuracy lost, and differ by the change in selection.
    assert sum(more) == pytest.approx(1000 * (given.accuracy - own.accuracy), abs=1)
    assert more[0] - more[1] == pytest.approx(
        1000 * (own.selection_rate - given.selection_rate), abs=1
    )


def test_the_strata(find, loans):
    said = find(r"is # points \(# to #\), against # overall")
    table = row(loans.strata, attribute="sex", criterion="equal_opportunity", kind="pooled")
    columns = ["adjusted", "adjusted_low", "adjusted_high", "overall"]
    assert all(map(rounds_to, said, 100 * table[columns]))


def test_the_pocket(find, loans):
    rule, *said = find(r"gather where (.*?): the error rate is #% among # .*? against #% overall")
    pocket = row(loans.pockets, rule=rule)
    overall = loans.pocket_search.error_rate[0]
    assert all(map(rounds_to, said, (100 * pocket.error_rate, pocket.rows, 100 * overall)))


def test_the_ratios(find, loans):
    group, ratio, more = find(r"Under four-fifths in the share selected: @ \(#, .*? and # more")
    assert rounds_to(ratio, row(loans.ratios, group=group).impact_ratio)
    assert int(more) + 2 == loans.ratios.below_four_fifths.sum()


def test_the_terminals_table(loans):
    found = re.findall(
        rf"^  (\w+) +{NUMBER} +{NUMBER}% +{NUMBER}% +{NUMBER}$", loans.summary(), re.M
    )
    assert [group for group, *_ in found] == ["Female", "Male"]
    for group, *said in found:
        ratios, tpr = row(loans.ratios, group=group), row(loans.rates, group=group, metric="tpr")
        values = ratios.rows, 100 * ratios.rate, 100 * tpr.value, ratios.impact_ratio
        assert all(map(rounds_to, said, values))


def test_the_pages_tables(loans, read):
    gaps, ratios = read(loans, "gaps"), read(loans, "ratios")
    for gap in loans.gaps.itertuples():
        name = f"{gap.criterion.replace('_', ' ').capitalize()} {gap.attribute} {gap.verdict}"
        said = re.search(f"{name} {NUMBER} {NUMBER} {NUMBER}", gaps).groups()
        assert all(map(rounds_to, said, (100 * gap.value, 100 * gap.low, 100 * gap.high)))
    for own in loans.ratios.itertuples():
        start = f"{own.group} {own.rows:,.0f} {own.selected:,.0f} {100 * own.rate:.1f}%"
        said = re.search(f"{start} {NUMBER} {NUMBER} {NUMBER}", ratios).groups()
        assert all(map(rounds_to, said, (own.impact_ratio, own.low, own.high)))
