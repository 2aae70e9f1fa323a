import bt
import numpy as np
import pytest
from pydantic import ValidationError

from forwardcheck.books import book_metrics, run_books
from forwardcheck.books.ranks import top_share
from tests.books.markets import (
    FREE,
    decisions,
    make_forecasts,
    make_panel,
    make_spec,
    one_book,
    random_market,
    without,
)

QUARTERS = {"rule": "long_short", "quantile": 0.25}


def long_short(panel, forecasts, fill="same_close", **costs):
    spec = make_spec({"book": QUARTERS | {"fills": [fill]}}, costs=FREE | {"borrow_bps": 0} | costs)
    return one_book(run_books(spec, panel, forecasts), f"book/model/{fill}")


def test_commission_and_borrowing_match_the_ledger_to_the_cent():
    """$10,000, at 10 basis points a trade and 1 basis point a day on what is short.

    close of   A    D    orders                                          fees  borrowing  value
    30 Jan     100  50   +100 A, -200 D                                  20.00            10,000.00
    31 Jan     110  45   none: the ranks turn, but the month does not           0.90      11,979.10
    1 Feb      110  55   A from 11,000 to -9,978, D from -11,000 to 9,978       1.10       9,978.00
    2 Feb      121  55   (those orders' fees)                            41.96  1.10       8,937.15
    """
    close = {"A": [100, 110, 110, 121], "B": [10] * 4, "C": [10] * 4, "D": [50, 45, 55, 55]}
    panel = make_panel(close, start="2024-01-30")
    forecasts = make_forecasts(panel, score=[[4, 3, 2, 1]] + [[1, 2, 3, 4]] * 3)
    book = long_short(panel, forecasts, slippage_bps=10, borrow_bps=252)
    value = 10_000 * (1 + book["return"]).cumprod()
    assert list(value.round(2)) == [11_979.10, 9_978.00, 8_937.15]
    assert list((book["borrow_cost"] * value.shift(fill_value=10_000)).round(2)) == [0.90, 1.10, 1.10]
    assert list(book["fills"]) == [2, 0, 2]
    assert list(book[["exposure", "short_exposure"]].iloc[0]) == pytest.approx([2 / 0.998, 1 / 0.998])


@pytest.mark.parametrize(("fill", "delay"), [("same_close", 0), ("next_close", 1)])
def test_daily_values_agree_with_bt(fill, delay):
    panel, forecasts = random_market(days=70, names=8)
    forecasts = forecasts[forecasts["forecaster"] == "model"]
    ranks = forecasts.pivot(index="date", columns="ticker", values="score").rank(axis=1)
    weights = ((ranks > 6) * 0.5 - (ranks < 3) * 0.5).mask(
        np.tile(ranks.index.to_period("M").duplicated()[:, None], 8)
    )
    steps = [bt.algos.WeighTarget(weights.shift(delay).dropna()), bt.algos.Rebalance()]
    theirs = bt.Backtest(bt.Strategy("book", steps), panel.close[ranks.columns], integer_positions=False)
    theirs.run()
    ours = (1 + long_short(panel, forecasts, fill)["return"]).cumprod()
    np.testing.assert_allclose(ours, theirs.strategy.prices.loc[ours.index] / 100, rtol=1e-10)


@pytest.mark.parametrize(
    ("scores", "places", "expected"),
    [
        ([3, 2, 2, 1], 2, [1, 0.5, 0.5, 0]),
        ([1, 2, 3], 1.5, [0, 0.5, 1]),
        ([7] * 4, 1, [0.25] * 4),
        ([], 1, []),
    ],
)
def test_ties_share_the_places_at_the_edge(scores, places, expected):
    np.testing.assert_allclose(top_share(np.array(scores, float), places), expected)


def test_a_forecaster_that_ranks_nothing_holds_nothing():
    panel, _ = random_market(days=5)
    assert (long_short(panel, make_forecasts(panel))["exposure"] == 0).all()


def test_a_late_name_is_ranked_when_its_forecast_comes():
    panel = make_panel({name: [10] * 4 for name in "ABCD"}, start="2024-01-31")
    forecasts = make_forecasts(panel, score=[[4, 3, 2, 1]] + [[4, 5, 2, 1]] * 3)
    weights = decisions(QUARTERS, panel, without(forecasts, panel, (1, "B")))
    np.testing.assert_allclose(weights, [[1, 0, 0, -1]] * 2 + [[0, 1, 0, -1]] * 2, atol=1e-3)


def test_a_book_that_has_lost_everything_stays_closed():
    panel = make_panel({"A": [10] * 4, "B": [10] * 4, "C": [10] * 4, "D": [10, 25, 5, 5]})
    book = long_short(panel, make_forecasts(panel, score=[4, 3, 2, 1]))
    assert list(book["return"]) == [-1.5, 0, 0]


def test_its_matched_yardstick_holds_only_what_is_long_on_balance():
    panel, forecasts = random_market(days=30, names=8)
    spec = make_spec({"book": QUARTERS})
    metrics = book_metrics(spec, panel, run_books(spec, panel, forecasts))
    exposure = metrics.query("scope == 'all' and metric == 'exposure'").set_index("subject")["value"]
    assert exposure["book/model/next_open"] == pytest.approx(2, abs=0.2)
    assert exposure["book/model/next_open/matched"] < 0.01


@pytest.mark.parametrize(
    ("book", "complaint"),
    [
        ({"rule": "longshort"}, "one of gate, hold_class, long_short"),
        ({"rule": "gate", "quantile": 0.2}, "quantile is for"),
        (QUARTERS | {"quantile": 0.6}, "0.5"),
        (QUARTERS | {"params": {"a": 1}}, "params are for"),
        (QUARTERS | {"hold": "low"}, "hold is for"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(book, complaint):
    with pytest.raises(ValidationError, match=complaint):
        make_spec({"book": book})
