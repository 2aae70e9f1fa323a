import math
from datetime import date

import pandas as pd
import pytest

from forwardcheck.evaluation.ladder import allow_for_all, duration, outlook, standing
from forwardcheck.evaluation.verdicts import UNASKED

UNCLEAR = UNASKED | {"estimate": 2.0, "margin": 0.0, "verdict": "undecided", "low": -3.0, "high": 7.0}
UNCLEAR |= {"so_far": "unclear", "so_far_low": -1.0, "so_far_high": 5.0, "level": 1.0, "so_far_level": 0.5}
BETTER = UNCLEAR | {"so_far": "better", "so_far_low": 1.0, "so_far_level": 0.001}
LASTING = BETTER | {"verdict": "supported", "low": 0.5, "level": 0.02}
WORSE = UNCLEAR | {"so_far": "worse", "so_far_low": -5.0, "so_far_high": -1.0, "so_far_level": 0.01}
REVIEWED = LASTING | {"review": "unclear", "review_low": -0.5, "review_high": 4.0, "review_level": 0.2}
RANKING = UNASKED | {"margin": 0.0, "sample_low": 1.0, "sample_high": 2.0}


@pytest.mark.parametrize(
    ("row", "words", "ends"),
    [
        (UNCLEAR, "unclear", (-1, 5)),
        (BETTER, "better so far", (1, 5)),
        (LASTING, "better, and likely to last", (0.5, 7)),
        (WORSE, "worse so far", (-5, -1)),
        (WORSE | {"verdict": "contradicted", "high": -0.1}, "worse, and likely to last", (-3, -0.1)),
        (UNCLEAR | {"margin": 2.0, "so_far": "better"}, "no worse than its margin so far", (-1, 5)),
        (REVIEWED, "unclear at its review", (-0.5, 4)),
        (LASTING | {"review": "pending"}, "better, and likely to last", (0.5, 7)),
        (RANKING, "not judged", (1, 2)),
    ],
)
def test_a_standing_comes_with_the_interval_that_decides_it(row, words, ends):
    found = standing(row)
    assert (found.words, (found.low, found.high)) == (words, ends)


@pytest.mark.parametrize(
    ("days", "words"),
    [(1, "1 month"), (22, "2 months"), (400, "20 months"), (760, "3 years"), (2521, ""), (math.nan, "")],
)
def test_days_are_told_in_months_and_years_up_to_ten(days, words):
    assert duration(days) == words


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (UNCLEAR | {"so_far_days_needed": 160}, "about 8 months more to tell"),
        (UNCLEAR | {"so_far_days_needed": 160, "days_needed": 60}, "about 3 months more to tell"),
        (UNCLEAR | {"so_far_days_needed": 9000}, ""),
        (
            UNCLEAR | {"so_far_low": -math.inf, "so_far_days_needed": 40},
            "too early to tell for another 2 months",
        ),
        (BETTER | {"days_needed": 1000}, "about 4 years more to tell whether it will last"),
        (BETTER | {"verdict": ""}, "whether it will last needs constants from a study"),
        (LASTING, ""),
        (RANKING | {"review": "pending", "review_date": date(2030, 6, 28)}, "its review is on 2030-06-28"),
    ],
)
def test_the_outlook_is_for_the_next_rung(row, words):
    assert outlook(row) == words


def test_among_many_claims_a_standing_can_drop_a_rung_or_go():
    verdicts = pd.DataFrame([LASTING, BETTER, WORSE, UNCLEAR, RANKING])
    few, many = allow_for_all(verdicts, 2), allow_for_all(verdicts, 14)
    assert list(few["survives"]) == [True, True, True, pd.NA, pd.NA]
    assert list(many["survives"]) == [False, True, False, pd.NA, pd.NA]
    assert list(many["standing_among_all"][:3]) == ["better so far", "better so far", "unclear"]
    assert allow_for_all(verdicts.iloc[:0], 0).empty
