import numpy as np
import pandas as pd
import pytest

from forwardcheck.books import run_books
from forwardcheck.evaluation.verdicts import judge
from tests.books.markets import make_spec, random_market

pytestmark = pytest.mark.filterwarnings("error")
PANEL, NOISE = random_market(days=200)
# The model knows every outcome.
FORECASTS = NOISE.assign(
    p_high=NOISE["p_high"].mask(NOISE["forecaster"] == "model", (NOISE["outcome"] == "high") * 1.0)
)


def judged(forecasts=FORECASTS, **claim):
    usual = {"text": "Better", "measure": "brier", "subject": "model", "against": "rule", "variance": 0.01}
    spec = make_spec(claims={"better": usual | claim})
    verdicts, paths = judge(spec, forecasts, run_books(spec, PANEL, forecasts), {})
    return verdicts.set_index("scope"), paths


def graded(*runs):
    """Forecasts with each (grade, days) in turn."""
    grades, days = zip(*runs, strict=True)
    return FORECASTS.assign(grade=FORECASTS["date"].map(pd.Series(np.repeat(grades, days), PANEL.days)))


def test_the_three_verdicts():
    ahead, behind = judged()[0].loc["all"], judged(subject="rule", against="model")[0].loc["all"]
    assert (ahead["verdict"], behind["verdict"]) == ("supported", "contradicted")
    assert (ahead["low"], ahead["high"]) == pytest.approx((-behind["high"], -behind["low"]))
    assert (ahead["subject_value"], ahead["against_value"]) == pytest.approx((0, ahead["estimate"]))
    assert ahead["days_needed"] == behind["days_needed"] == 0
    level = judged(NOISE)[0].loc["all"]
    assert level["verdict"] == "undecided"
    assert level["days_needed"] > 0


def test_live_days_are_judged_alone():
    verdicts, _ = judged(graded(("backfill", 150), ("live", 45), ("late", 5)))
    counts = verdicts[["days", "days_backfill", "days_live", "days_late"]]
    assert counts.to_numpy().tolist() == [[200, 150, 45, 5], [45, 0, 45, 0]]
    assert list(verdicts["verdict"]) == ["supported", "undecided"]
    assert verdicts.loc["live", "days_needed"] == 126 - 45


@pytest.mark.parametrize(
    ("fill", "counts"),
    [("next_open", [151, 42, 6]), ("next_close", [151, 42, 6]), ("same_close", [151, 0, 48])],
)
def test_a_book_day_is_live_only_if_every_order_behind_it_was(fill, counts):
    forecasts = graded(("backfill", 150), ("live", 20), ("late", 5), ("live", 25))
    verdicts, _ = judged(
        forecasts, measure="return", subject=f"gate/model/{fill}", against="equal_weight/next_open"
    )
    assert list(verdicts.loc["all", ["days_backfill", "days_live", "days_late"]]) == counts


def test_a_path_holds_what_was_said_on_each_day():
    _, path = judged()
    then, _ = judged(FORECASTS[FORECASTS["date"] <= PANEL.days[149]])
    assert list(path["date"]) == list(PANEL.days)
    assert list(path.loc[149, ["estimate", "low", "high"]]) == list(
        then.loc["all", ["estimate", "low", "high"]]
    )


@pytest.mark.parametrize("claim", [{"variance": None}, {"measure": "average_precision"}])
def test_no_verdict_without_constants_or_a_daily_loss(claim):
    row = judged(**claim)[0].loc["all"]
    assert (row["verdict"], row["days"]) == ("", 200)
    assert row[["low", "high", "days_needed"]].isna().all()


@pytest.mark.parametrize(
    "claim",
    [{}, {"measure": "variance", "subject": "gate/model/next_open", "against": "gate/rule/next_open"}],
)
def test_without_days_a_claim_is_undecided(claim):
    verdicts, paths = judged(FORECASTS.iloc[:0], **claim)
    assert verdicts[["days", "verdict"]].to_numpy().tolist() == [[0, "undecided"]] * 2
    assert paths.empty
