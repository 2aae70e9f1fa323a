from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forwardcheck.books import book_metrics, defence_test, latest_targets, measures, run_books, shared_grades
from forwardcheck.market.findings import GONE, GONE_AFTER
from tests.books.markets import (
    ALL_BOOKS,
    leaving,
    make_forecasts,
    make_panel,
    make_spec,
    one_book,
    random_market,
    without,
)

BOOK = "gate/model/next_open"
SPEC = make_spec(ALL_BOOKS)


def metrics_of(panel, forecasts):
    metrics = book_metrics(make_spec(), panel, run_books(make_spec(), panel, forecasts))
    return metrics[metrics["subject"] == BOOK].set_index(["scope", "metric"])["value"]


def test_a_late_row_of_a_live_day_changes_no_book():
    panel, forecasts = random_market(days=50)
    late = (np.random.default_rng(0).random(len(forecasts)) < 0.3) & (forecasts["date"] > panel.days[0])
    graded = forecasts.assign(grade=np.where(late, "late", "live"))
    books = run_books(SPEC, panel, graded)
    pd.testing.assert_frame_equal(books, run_books(SPEC, panel, graded[~late]))
    assert set(one_book(books, BOOK)["grade"]) == {"live"}
    assert not books["return"].equals(run_books(SPEC, panel, forecasts)["return"])


def test_a_book_day_takes_the_worse_grade_of_the_order_held_and_the_order_filled():
    panel = make_panel({"A": [10] * 8})
    forecasts = make_forecasts(panel, score=[[0], [0], [0], [0], [1], [0], [0], [0]])
    forecasts["grade"] = ["backfill", "live", "live", "live", "late", "live", "live", "live"]
    books = run_books(make_spec(), panel, forecasts)
    book = one_book(books, BOOK)
    assert list(book["grade"]) == ["backfill", "backfill", "live", "live", "late", "late", "live"]
    assert list(book["exposure"]) == [1, 1, 1, 1, 0, 1, 1]  # a day that is late as a whole is traded
    assert list(shared_grades(books, BOOK, "gate/model/same_close")) == ["backfill"] * 2 + ["late"] * 5


def test_submitted_backfill_keeps_its_books_from_being_live_until_the_next_month():
    panel = make_panel({"A": [10] * 10}, start="2024-01-24")  # February begins on day 6
    engines = make_forecasts(panel).assign(grade=["backfill"] * 2 + ["live"] * 8)
    submitted = [engines.assign(forecaster="desk", own=True), engines.assign(forecaster="idle", own=False)]
    spec = make_spec({"low": {"rule": "hold_class", "hold": "low", "fills": ["next_open"]}})
    books = run_books(spec, panel, pd.concat([engines, *submitted], ignore_index=True))
    backfilled = (books["grade"] == "backfill").groupby(books["book"]).sum()
    hindsight = ["low/desk/next_open", "low/desk/next_open/matched"]
    assert list(backfilled[hindsight]) == [7, 7]  # 1 February's order is filled on day 7, and held on day 8
    assert set(backfilled.drop(hindsight)) == {3}


def test_the_live_sharpe_ratio_is_that_of_the_live_days():
    panel, forecasts = random_market(days=40)
    forecasts["grade"] = np.where(forecasts["date"] < panel.days[20], "backfill", "live")
    metrics = metrics_of(panel, forecasts)
    live = one_book(run_books(make_spec(), panel, forecasts), BOOK)["return"].loc[panel.days[22] :]
    assert (metrics["backfill", "days"], metrics["live", "days"]) == (21, 18)
    assert metrics["live", "sharpe"] == pytest.approx(measures.sharpe(live.to_numpy()))
    assert "late" not in metrics


@pytest.mark.parametrize("closed", [[0], [4], [9], [0, 1, 8, 9], range(9), range(10)], ids=str)
def test_forecasts_of_a_day_that_was_later_closed_are_left_out(closed):
    whole, forecasts = random_market(days=11)
    forecasts = forecasts[forecasts["date"] < whole.days[-1]]
    days = whole.days.delete(list(closed))
    frames = {name: part for name, part in vars(replace(whole)).items() if isinstance(part, pd.DataFrame)}
    panel = replace(whole, **{name: frame.loc[days] for name, frame in frames.items()})
    kept = forecasts[forecasts["date"].isin(days)]
    books = run_books(SPEC, panel, forecasts)
    assert books["date"].nunique() == 10 - len(closed)
    pd.testing.assert_frame_equal(books, run_books(SPEC, panel, kept))
    pd.testing.assert_frame_equal(latest_targets(SPEC, panel, forecasts), latest_targets(SPEC, panel, kept))
    assert book_metrics(SPEC, panel, books).empty == defence_test(SPEC, panel, books).empty == books.empty


def vanishing(days, findings=()):
    """Half of the book is in B, whose last bar is on day 1."""
    return make_panel({"A": [10] * days, "B": [10, 10] + [np.nan] * (days - 2)}, findings)


def test_a_name_without_a_price_is_exposure_until_it_leaves_the_market():
    member = vanishing(GONE_AFTER + 3)
    exposure = one_book(run_books(make_spec(), member, make_forecasts(member)), BOOK)["exposure"]
    np.testing.assert_allclose(exposure, [1] * GONE_AFTER + [0.5] * 2)

    dropped = leaving(vanishing(6), 4, "B")
    forecasts = make_forecasts(dropped)
    exposure = one_book(run_books(make_spec(), dropped, forecasts), BOOK)["exposure"]
    np.testing.assert_allclose(exposure, [1, 1, 1, 0.5, 0.5])
    assert set(latest_targets(make_spec(), dropped, forecasts)["ticker"]) == {"A"}


def test_a_member_that_reopens_after_a_long_halt_takes_its_loss():
    panel = make_panel({"A": [10] * 55, "B": [10, 10] + [np.nan] * 51 + [0.3, 0.3]})
    metrics = metrics_of(panel, without(make_forecasts(panel), panel, (53, "B"), (54, "B")))["all"]
    assert metrics["total_return"] == metrics["stressed_total_return"] == pytest.approx(-0.485)
    assert metrics["assumed_exits"] == 0


@pytest.mark.parametrize(
    ("exit", "count", "stressed"),
    [("halted", 0, 0), ("stuck", 1, -0.15), ("assumed", 1, -0.15), ("settled", 0, 0)],
)
def test_exits_at_an_assumed_price_are_counted_with_the_result_had_they_lost(exit, count, stressed):
    panel = vanishing(8, [(5, "B", GONE, "note", "bar", 1.0)] if exit in ("assumed", "settled") else ())
    panel = replace(panel, assumed_exit=panel.payout.notna() & (exit == "assumed"))
    panel = panel if exit == "halted" else leaving(panel, 3, "B")
    metrics = metrics_of(panel, make_forecasts(panel))["all"]
    assert metrics["assumed_exits"] == count
    assert metrics["total_return"] == pytest.approx(0)
    assert metrics["stressed_total_return"] == pytest.approx(stressed)
