from datetime import date

import numpy as np
import pandas as pd
import pytest

from forwardcheck.books import run_books
from forwardcheck.errors import SpecError
from forwardcheck.evaluation.verdicts import weigh_claims
from forwardcheck.specs.catalog import parse_spec, to_toml
from forwardcheck.specs.claims import require_freezable
from tests.books.markets import make_spec, random_market

pytestmark = pytest.mark.filterwarnings("error")
PANEL, NOISE = random_market(days=200)
NOISE = NOISE.assign(p_low=0.0, p_medium=0.0, prior=0.3)
# The model knows every outcome.
FORECASTS = NOISE.assign(
    p_high=NOISE["p_high"].mask(NOISE["forecaster"] == "model", (NOISE["outcome"] == "high") * 1.0)
).assign(score=lambda rows: rows["p_high"])


def claiming(**claim):
    usual = {"text": "Better", "measure": "brier", "subject": "model", "against": "rule", "variance": 0.01}
    return make_spec(claims={"better": usual | claim})


def judged(forecasts=FORECASTS, days=200, **claim):
    """As of the close of the market's day number `days`, when the last two days' outcomes are pending."""
    spec, panel = claiming(**claim), PANEL.until(PANEL.days[days - 1])
    if days < len(PANEL.days):
        forecasts = forecasts[forecasts["date"].isin(panel.days)]
        forecasts = forecasts.assign(outcome=forecasts["outcome"].mask(forecasts["date"] >= panel.days[-2]))
    verdicts, paths = weigh_claims(spec, panel.days, forecasts, run_books(spec, panel, forecasts))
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
    figures = ["estimate", "low", "high", "so_far_low", "so_far_high"]
    assert list(path.loc[149, figures]) == pytest.approx(list(then.loc["all", figures]))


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


def test_a_so_far_verdict_needs_no_constants_and_is_given_on_live_days_too():
    forecasts = graded(("backfill", 60), ("live", 140))
    ahead, _ = judged(forecasts, variance=None)
    behind, _ = judged(forecasts, variance=None, subject="rule", against="model")
    assert list(ahead["standing"]) + list(behind["standing"]) == ["better so far"] * 2 + ["worse so far"] * 2
    assert 0 < ahead.loc["live", "so_far_low"] < ahead.loc["all", "so_far_low"]
    assert judged(NOISE)[0].loc["all", "so_far"] == "unclear"


def test_a_book_is_read_from_day_63_whatever_the_labels_horizon():
    books = {"measure": "return", "subject": "gate/model/next_open", "against": "gate/rule/next_open"}
    assert np.isfinite(judged(days=70, **books)[0].loc["all", "so_far_low"])
    assert np.isinf(judged(days=70)[0].loc["all", "so_far_low"])


def test_a_margin_moves_the_bar_and_not_the_interval():
    plain, lenient = (judged(NOISE, margin=margin)[0].loc["all"] for margin in (0, 0.2))
    ends = ["low", "high", "so_far_low", "so_far_high"]
    assert list(plain[ends]) == list(lenient[ends])
    assert list(plain[["so_far", "verdict"]]) == ["unclear", "undecided"]
    assert list(lenient[["so_far", "verdict", "days_needed"]]) == ["better", "supported", 0]
    behind = judged(subject="rule", against="model", margin=0.05)[0].loc["all"]
    assert behind["standing"] == "worse than its margin, and likely to last"


@pytest.mark.parametrize("measure", ["brier", "average_precision"])
def test_a_review_is_one_look_at_what_was_known_on_its_day(measure):
    claim = {"measure": measure, "review": PANEL.days[149].date()}
    # The model loses its touch as soon as that no longer counts.
    fading = FORECASTS.mask(FORECASTS["date"] >= PANEL.days[148], NOISE, axis=0)
    eve, day, later = (judged(fading, days, **claim)[0].loc["all"] for days in (149, 150, 200))
    assert eve["review"] == "pending"
    assert (day["standing"], day["review_days"]) == ("better at its review", 148)
    assert day["review_estimate"] == pytest.approx(day["estimate"])
    assert list(later.filter(regex="review|standing")) == list(day.filter(regex="review|standing"))
    assert later["estimate"] < day["estimate"]


def test_a_spec_that_stops_short_of_its_review_does_not_have_it():
    stopped = FORECASTS[FORECASTS["date"] < PANEL.days[160]]
    reviews = [judged(stopped, review=PANEL.days[day].date())[0].loc["all", "review"] for day in (159, 160)]
    assert reviews == ["better", "pending"]


@pytest.mark.parametrize("days", [1, 2, 3])
def test_the_first_days_are_too_early(days):
    row = judged(FORECASTS[FORECASTS["date"] < PANEL.days[days]])[0].loc["all"]
    assert (row["standing"], row["so_far_days_needed"]) == ("unclear", 126 - days)


def test_a_review_on_a_weekend_looks_at_friday():
    friday = next(day for day in PANEL.days[150:] if day.weekday() == 4)
    looks = [judged(review=(friday + pd.Timedelta(days=wait)).date())[0].loc["all"] for wait in (0, 2)]
    assert looks[0]["review_low"] == looks[1]["review_low"] > 0


@pytest.mark.parametrize("measure", ["brier", "average_precision"])
def test_a_review_with_too_few_days_is_unclear_for_good(measure):
    verdicts, _ = judged(measure=measure, review=PANEL.days[30].date())
    assert list(verdicts["standing"]) == ["unclear at its review"] * 2


def test_a_review_of_rankings_needs_ten_separate_events():
    rare = FORECASTS["outcome"].mask(FORECASTS["date"] > PANEL.days[10], "low")
    claim = {"measure": "average_precision", "review": PANEL.days[-1].date()}
    row = judged(FORECASTS.assign(outcome=rare), **claim)[0].loc["all"]
    assert (row["review"], row["review_low"]) == ("unclear", -np.inf)


@pytest.mark.parametrize("constant", [{"variance": np.inf}, {"skewness": np.nan}, {"skewness": -np.inf}])
def test_a_frozen_constant_that_is_not_finite_costs_only_the_long_run_verdict(constant):
    frozen = parse_spec(to_toml(claiming(**constant)), "the store")
    row = judged(**constant)[0].loc["all"]
    assert (row["verdict"], row["standing"]) == ("", "better so far")
    with pytest.raises(SpecError, match=r"claims\.better has variance"):
        require_freezable("test", frozen.claims, frozen.cutoff, date(2031, 1, 1))


@pytest.mark.parametrize(
    ("cutoff", "today"), [(date(2030, 1, 1), date(2030, 6, 28)), (date(2030, 6, 28), date(2030, 1, 1))]
)
def test_a_review_must_lie_ahead_at_registration(cutoff, today):
    require_freezable("test", claiming(review=date(2030, 6, 29)).claims, cutoff, today)
    with pytest.raises(SpecError, match="Choose a day after 2030-06-28"):
        require_freezable("test", claiming(review=date(2030, 6, 28)).claims, cutoff, today)


@pytest.mark.parametrize("margin", [-0.01, np.inf, np.nan])
def test_a_margin_is_a_finite_allowance(margin):
    with pytest.raises(ValueError, match="margin"):
        claiming(margin=margin)
