from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forwardcheck.books import book_metrics, defence_test, latest_targets, run_books
from tests.books.markets import (
    ALL_BOOKS,
    FILLS,
    make_forecasts,
    make_panel,
    make_spec,
    one_book,
    random_market,
)

BOOKS = ALL_BOOKS | {"spread": {"rule": "long_short", "quantile": 0.3, "fills": FILLS}}
SPEC = make_spec(BOOKS, costs={"slippage_bps": 3}, benchmark="SPY")


def test_the_books_are_those_that_the_spec_names():
    panel, forecasts = random_market(days=10)
    books = run_books(SPEC, panel, forecasts)
    assert books.groupby("book").size().to_dict() == dict.fromkeys(SPEC.book_ids, 9)
    np.testing.assert_allclose(one_book(books, "benchmark")["return"], panel.returns["SPY"].iloc[1:])


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), day=st.integers(1, 58))
def test_deleting_later_bars_changes_no_earlier_position_or_return(seed, day):
    panel, forecasts = random_market(seed, days=60, halts=0.05)
    late = np.random.default_rng(seed).random(len(forecasts)) < 0.1
    forecasts, last = forecasts[~late | (forecasts["date"] == panel.days[0])], panel.days[day]
    known = forecasts[forecasts["date"] <= last]
    whole = run_books(SPEC, panel, forecasts)
    earlier = whole[whole["date"] <= last].reset_index(drop=True)
    pd.testing.assert_frame_equal(run_books(SPEC, panel.until(last), known), earlier, check_exact=True)
    pd.testing.assert_frame_equal(
        latest_targets(SPEC, panel.until(last), known), latest_targets(SPEC, panel, known), check_exact=True
    )


def test_scrambling_later_bars_and_scores_changes_no_earlier_day():
    (panel, forecasts), (other, others) = random_market(1, halts=0.05), random_market(2, halts=0.05)
    last = panel.days[45]
    prices = ["open", "close", "returns", "traded_close", "dollar_volume"]
    spliced = {name: pd.concat([getattr(panel, name)[:46], getattr(other, name)[46:]]) for name in prices}
    rows = pd.concat([forecasts[forecasts["date"] <= last], others[others["date"] > last]])
    whole, scrambled = run_books(SPEC, panel, forecasts), run_books(SPEC, replace(panel, **spliced), rows)
    assert not whole.equals(scrambled)
    pd.testing.assert_frame_equal(whole[whole["date"] <= last], scrambled[scrambled["date"] <= last])


def test_neither_row_order_nor_categorical_columns_matter():
    panel, forecasts = random_market(days=30, halts=0.05)
    shuffled = forecasts.sample(frac=1, random_state=0).astype(
        {"ticker": "category", "forecaster": "category"}
    )
    pd.testing.assert_frame_equal(run_books(SPEC, panel, shuffled), run_books(SPEC, panel, forecasts))


def test_the_matched_book_holds_the_mean_exposure_of_past_days():
    panel = make_panel({"A": [10] * 5, "B": [10] * 5})
    forecasts = make_forecasts(panel, score=[[0, 1], [0, 0], [1, 1], [1, 1], [0, 0]])
    books = run_books(make_spec(), panel, forecasts)
    np.testing.assert_allclose(one_book(books, "gate/model/next_open")["exposure"], [0.5, 1, 0, 0])
    np.testing.assert_allclose(
        one_book(books, "gate/model/next_open/matched")["exposure"], [0.5, 0.5, 0.75, 0.5]
    )


def test_equal_weight_earns_the_mean_return_of_the_forecast_names():
    panel, forecasts = random_market(days=20)
    books = run_books(make_spec(), panel, forecasts[forecasts["ticker"] != "A000"])
    expected = panel.returns.drop(columns=["A000", "SPY"]).mean(axis=1).iloc[1:]
    np.testing.assert_allclose(one_book(books, "equal_weight/same_close")["return"], expected)


def test_latest_targets_give_the_trade_from_the_drifted_weight_for_tradable_books():
    panel = make_panel({"A": [10, 10, 30], "B": [10] * 3}, open={"A": [10] * 3, "B": [10] * 3})
    targets = latest_targets(make_spec(), panel, make_forecasts(panel, score=[[0, 0], [0, 0], [0, 1]]))
    assert set(targets["book"]) == {"gate/model/next_open", "gate/model/next_close"}
    rows = one_book(targets, "gate/model/next_open").loc[panel.days[-1]]
    assert list(rows["ticker"]) == ["A", "B"]
    np.testing.assert_allclose(rows[["weight", "held", "trade"]], [[0.5, 0.75, -0.25], [0, 0.25, -0.25]])


@pytest.mark.parametrize(("books", "rows"), [({}, None), (ALL_BOOKS, 0)], ids=["no books", "no forecasts"])
def test_nothing_to_simulate_gives_empty_tables_with_the_usual_columns(books, rows):
    panel, forecasts = random_market(days=5)

    def tables(spec, forecasts):
        books = run_books(spec, panel, forecasts)
        metrics, defence = book_metrics(spec, panel, books), defence_test(spec, panel, books)
        return books, latest_targets(spec, panel, forecasts), metrics, defence

    for empty, full in zip(tables(make_spec(books), forecasts[:rows]), tables(SPEC, forecasts), strict=True):
        pd.testing.assert_frame_equal(empty, full.iloc[:0])
