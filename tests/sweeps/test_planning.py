from math import nan

import pandas as pd
import pytest
from support import row
from sweeps.handmade import TABLE, gap, sized, summarised

SIZES = [{"data.n": n} for n in (4000, 1000, 2000)]


def plan(by_size, **options):
    """Five seeds at each size, each given as its verdict or as all its columns."""
    gaps = [
        each
        for n, seeds in by_size.items()
        for each in sized(
            n,
            (
                gap(seed, cell) if isinstance(cell, str) else gap(seed, **cell)
                for seed, cell in enumerate(seeds)
            ),
        )
    ]
    return row(summarised(5, SIZES, gaps=gaps, **options)["planning"])


def needing(*rows):
    return [{"rows_needed": each} for each in rows]


def test_the_smallest_size_that_settles_four_seeds_in_five():
    found = plan(
        {
            1000: needing(450, 480, 510, 540, 9000),
            2000: ["within"] * 4 + ["inconclusive"],
            4000: ["within"] * 5,
        }
    )
    assert (found["status"], found["rows"], found["settled"]) == ("reached", 2000, 0.8)
    assert (found["rows_extrapolated"], found["extrapolated_from"]) == (510 / 0.3, 1000)
    assert found["answer"].startswith("2,000 rows are enough")


def test_wrong_verdicts_and_thin_cells_do_not_settle():
    found = plan(
        {1000: ["within"] * 3, 2000: ["within"] * 3 + ["exceeds"] * 2, 4000: ["within"] * 5},
        thin=[(1, 3), (1, 4)],
    )
    assert found["rows"] == 4000


def test_a_size_that_falls_short_after_one_that_did_not_is_told():
    found = plan({1000: ["within"] * 5, 2000: needing(*[900] * 5), 4000: ["within"] * 5})
    assert found["rows"] == 1000
    assert "A larger size falls short again." in found["answer"]


def test_test_rows_become_total_rows_by_the_settings_own_share():
    seeds = needing(3000, 4000, 5000, 6000, nan)
    found = plan(dict.fromkeys([1000, 2000, 4000], seeds), base=["split.test_share=0.5"])
    assert pd.isna(found["rows"])
    assert (found["rows_extrapolated"], found["extrapolated_from"]) == (10_000, 4000)
    assert "about 10,000" in found["answer"]


@pytest.mark.parametrize(
    ("seeds", "status", "words"),
    [
        (["degenerate"] * 5, "degenerate", "at every size"),
        (["undefined"] * 5, "undefined", "at every size"),
        ([{"truth": 0.051, "rows_needed": 900}] * 5, "near_tolerance", "No practical size"),
        ([{"ratio_truth": 0.801, "rows_needed": 900}] * 5, "near_tolerance", "No practical size"),
        (needing(900, 900, nan, nan, nan), "not_reached", "near the tolerance to extrapolate"),
        (["degenerate"] * 2 + ["within"] * 3, "not_reached", "hold it back"),
    ],
)
def test_where_no_size_would_do(seeds, status, words):
    found = plan(dict.fromkeys([1000, 2000, 4000], seeds))
    assert found["status"] == status
    assert words in found["answer"]
    assert found[["rows", "rows_extrapolated"]].isna().all()


def test_given_scores_and_their_policies_are_judged_on_all_rows():
    gaps = pd.DataFrame(
        [
            gap(0, approach="given", rows=1000, rows_needed=3000),
            gap(0, approach="single_threshold", rows=1000, rows_needed=4000),
        ]
    )
    planning = summarised(1, base=TABLE, gaps=gaps.drop(columns="truth"))["planning"]
    assert list(planning["rows_extrapolated"]) == [3000, 4000]
    assert list(planning["largest"]) == [1000, 1000]
    assert "gap_truth" not in planning
