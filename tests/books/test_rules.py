import numpy as np
import pandas as pd
import pytest

from forwardcheck.books import alerts, latest_targets, run_books
from tests.books.markets import make_forecasts, make_panel, make_spec, one_book


def decisions(book, panel, forecasts):
    """The weights decided on each forecast day, as days x tickers."""
    spec, days = make_spec({"book": book}), forecasts["date"].unique()
    targets = pd.concat([latest_targets(spec, panel, forecasts[forecasts["date"] <= day]) for day in days])
    weights = targets.pivot(index="date", columns="ticker", values="weight")
    return weights.reindex(index=days, columns=panel.tickers).fillna(0).to_numpy()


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


def test_a_name_that_leaves_the_universe_is_sold():
    panel = make_panel({"A": [10] * 2, "B": [10] * 2})
    np.testing.assert_allclose(
        decisions({"rule": "gate"}, panel, make_forecasts(panel).iloc[:-1]), [[0.5, 0.5], [1, 0]]
    )


def test_a_day_without_forecasts_trades_nothing():
    panel = make_panel({"A": [10, 11, 12, 13], "B": [10] * 4})
    forecasts = make_forecasts(panel)
    books = run_books(make_spec(), panel, forecasts[forecasts["date"] != panel.days[1]])
    assert list(one_book(books, "gate/model/same_close")["fills"]) == [2, 0, 2]
