import numpy as np
import pandas as pd
import pytest

from forwardcheck.books import alerts, run_books
from tests.books.markets import decisions, leaving, make_forecasts, make_panel, make_spec, one_book, without

LOW = {"rule": "hold_class", "hold": "low"}


@pytest.mark.parametrize(
    ("scores", "gate", "expected"),
    [([0, 1], 0, [0, 1]), ([0, 1], 1, [0, 1]), ([0.1, 0.2, 0.3], 0.2, [0, 0, 1]), ([0, 1], np.nan, [0, 0])],
)
def test_alerts(scores, gate, expected):
    assert list(alerts(pd.DataFrame({"score": scores, "gate": gate}))) == expected


def test_the_gate_frees_cash_and_the_middle_gear_halves_but_never_opens():
    panel = make_panel({"A": [10] * 6, "B": [10] * 6})
    predicted = [[label, "low"] for label in ["low", "medium", "medium", "high", "medium", "low"]]
    forecasts = make_forecasts(panel, predicted=predicted, score=[[score, 0] for score in [0, 0, 0, 1, 0, 0]])
    alone = decisions({"rule": "gate"}, panel, forecasts)
    geared = decisions({"rule": "gate", "halve_on": "medium"}, panel, forecasts)
    assert list(alone[:, 0]) == [0.5, 0.5, 0.5, 0, 0.5, 0.5]
    assert list(geared[:, 0]) == [0.5, 0.25, 0.25, 0, 0, 0.5]
    assert (geared[:, 1] == 0.5).all()


def test_a_class_is_added_monthly_left_daily_and_drifts_between():
    panel = make_panel({"A": [10, 10, 20, 20], "B": [10] * 4, "C": [10] * 4}, start="2024-01-29")
    predicted = [["low", "low", "high"], ["low", "high", "low"], ["low"] * 3, ["low"] * 3]
    book = {"rule": "hold_class", "hold": "low", "max_weight": 0.4}
    np.testing.assert_allclose(
        decisions(book, panel, make_forecasts(panel, predicted=predicted)),
        [[0.4, 0.4, 0], [0.4, 0, 0], [0.8 / 1.4, 0, 0], [1 / 3] * 3],
    )


def test_the_liquidity_screen_reads_the_trailing_median():
    volume = {"A": [9e6] * 40, "B": [1e3] * 25 + [1e12] * 15}
    panel = make_panel({"A": [10] * 40, "B": [10] * 40}, dollar_volume=volume)
    forecasts = make_forecasts(panel)
    forecasts = forecasts[forecasts["date"].between(panel.days[34], panel.days[35])]
    weights = decisions({"rule": "gate", "min_dollar_volume": 1e6}, panel, forecasts)
    np.testing.assert_allclose(weights, [[1, 0], [0.5, 0.5]])  # from B's 11th liquid day of 21


@pytest.mark.parametrize(("book", "kept"), [({"rule": "gate"}, 1), (LOW, 0.5)])
def test_a_name_that_leaves_the_universe_is_sold(book, kept):
    panel = leaving(make_panel({"A": [10] * 2, "B": [10] * 2}), 1, "B", ["universe"])
    forecasts = without(make_forecasts(panel), panel, (1, "B"))
    np.testing.assert_allclose(decisions(book, panel, forecasts), [[0.5, 0.5], [kept, 0]])


@pytest.mark.parametrize("book", [{"rule": "gate"}, LOW])
@pytest.mark.parametrize("bar", [10, np.nan], ids=["with a bar", "without"])
def test_a_member_without_a_forecast_is_held(book, bar):
    panel = make_panel({"A": [10] * 4, "B": [10, 10, bar, 10]})
    forecasts = without(make_forecasts(panel), panel, (2, "B"))
    np.testing.assert_allclose(decisions(book, panel, forecasts), 0.5)


@pytest.mark.parametrize("day", [0, 1])
def test_late_names_swell_no_slot(day):
    close = {"A": [10, 10, 10], "B": [10, 10, 10]}
    close["B"][day + 1] = np.nan
    panel = make_panel(close)
    forecasts = make_forecasts(panel, score=[0, 1]).query("date > @panel.days[0]")  # B's share is cash
    np.testing.assert_allclose(decisions({"rule": "gate"}, panel, forecasts), [[0.5, 0], [0.5, 0]])


def test_each_forecaster_trades_on_its_own_rows():
    panel = make_panel({"A": [10] * 4, "B": [10] * 4})
    waiting = without(make_forecasts(panel, "model"), panel, (1, "B"))
    books = run_books(make_spec(), panel, pd.concat([waiting, make_forecasts(panel, "rule", [0, 1])]))
    np.testing.assert_allclose(one_book(books, "gate/model/next_open")["exposure"], 1)
    np.testing.assert_allclose(one_book(books, "gate/rule/next_open")["exposure"], 0.5)


@pytest.mark.parametrize(
    ("before", "now", "while_late", "after"),
    [
        ("low", "low", [1 / 3] * 3, [1 / 3] * 3),
        ("high", "low", [0.5, 0.5, 0], [1 / 3] * 3),
        ("low", "high", [1 / 3] * 3, [0.5, 0.5, 0]),
        ("high", "high", [0.5, 0.5, 0], [0.5, 0.5, 0]),
    ],
)
def test_a_name_that_is_late_on_the_first_still_gets_its_monthly_decision(before, now, while_late, after):
    panel = make_panel({name: [10] * 4 for name in "ABC"}, start="2024-01-31")
    forecasts = make_forecasts(panel, predicted=[["low", "low", label] for label in (before, now, now, now)])
    weights = decisions(LOW, panel, without(forecasts, panel, (1, "C")))
    np.testing.assert_allclose(weights[1:], [while_late, after, after])


def test_a_late_decision_buys_back_no_name_that_has_left_the_class():
    panel = make_panel({name: [10] * 4 for name in "ABC"})
    predicted = [["low"] * 3, ["low", "high", "low"], ["low"] * 3, ["low"] * 3]
    forecasts = without(make_forecasts(panel, predicted=predicted), panel, (0, "C"), (1, "C"))
    np.testing.assert_allclose(decisions(LOW, panel, forecasts)[-1], [1 / 3, 0, 1 / 3])


def test_a_name_that_was_too_young_to_forecast_waits_for_the_next_month():
    panel = make_panel({"A": [10] * 10, "B": [10] * 10})
    forecasts = without(make_forecasts(panel), panel, *((day, "B") for day in range(8)))
    np.testing.assert_allclose(decisions(LOW, panel, forecasts), [[1, 0]] * 10)


def test_a_monthly_order_that_meets_a_missing_bar_is_placed_again():
    panel = make_panel({"A": [10] * 4, "B": [10, np.nan, 10, 10]})
    books = run_books(make_spec({"low": LOW}), panel, make_forecasts(panel))
    np.testing.assert_allclose(one_book(books, "low/model/next_open")["exposure"], [0.5, 0.5, 1])


def test_a_day_without_forecasts_trades_nothing():
    panel = make_panel({"A": [10, 11, 12, 13], "B": [10] * 4})
    forecasts = make_forecasts(panel)
    books = run_books(make_spec(), panel, forecasts[forecasts["date"] != panel.days[1]])
    assert list(one_book(books, "gate/model/same_close")["fills"]) == [2, 0, 2]
