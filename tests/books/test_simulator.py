import bt
import numpy as np
import pandas as pd
import pytest

from forwardcheck.books import run_books
from forwardcheck.market.findings import GONE, GONE_AFTER
from tests.books.markets import FILLS, make_forecasts, make_panel, make_spec, one_book, random_market

NO_BAR = np.nan


def gate_book(panel, fill, costs=None, **forecast):
    spec = make_spec(costs=costs) if costs else make_spec()
    return one_book(run_books(spec, panel, make_forecasts(panel, **forecast)), f"gate/model/{fill}")


def test_a_split_a_halt_and_a_delisting_match_the_ledger_to_the_cent():
    """$120,000, at most a quarter in each name, filled at the close, at one cent a share.

    day  closes as traded             value       trades, in shares                   fees   cash after
    0    A 100, B 50, C 20            120,000.00  A +300, B +600, C +1,500            24.00  29,976.00
    1    A 110, B 50, C 18            119,976.00  A -27.3273, B -0.12, C +166.3333     1.94  29,992.06
    2    A 60 (2:1), B halted, C 15   117,701.79  A -54.9213, C +295.3632              3.50  28,853.39
    3    A 57, B halted, C has no bar 116,227.01  A +19.3435                           0.19  27,750.62
    4    A 60, B reopens at 40, C is gone and pays half of its last close:
         27,750.62 + 509.7676 x 60 + 599.88 x 40 + 1,961.6965 x 7.50 = 97,044.60
    """
    traded = {
        "A": [100, 110, 60, 57, 60],
        "B": [50, 50, NO_BAR, NO_BAR, 40],
        "C": [20, 18, 15, NO_BAR, NO_BAR],
    }
    panel = make_panel(
        traded | {"A": [100, 110, 120, 114, 120]}, [(4, "C", GONE, "note", "bar", 0.5)], traded_close=traded
    )
    spec = make_spec(
        {"gate": {"rule": "gate", "fills": ["same_close"], "max_weight": 0.25}}, costs={"per_share": 0.01}
    )
    book = one_book(run_books(spec, panel, make_forecasts(panel)), "gate/model/same_close")

    value = 120_000 * (1 + book["return"]).cumprod()
    assert list(value.round(2)) == [119_976.00, 117_701.79, 116_227.01, 97_044.60]
    assert list((book["cost"] * value.shift(fill_value=120_000)).round(2)) == [24.00, 1.94, 3.50, 0.19]
    assert list(book["fills"]) == [3, 3, 2, 1]
    assert book["fallback_fills"].sum() == 0


@pytest.mark.parametrize(("fill", "delay"), [("same_close", 0), ("next_close", 1)])
def test_daily_values_with_commission_agree_with_bt(fill, delay):
    panel, forecasts = random_market(days=40)
    forecasts = forecasts[forecasts["forecaster"] == "model"]
    spec = make_spec({"gate": {"rule": "gate", "fills": [fill], "max_weight": 0.15}})
    weights = 0.15 * (forecasts.pivot(index="date", columns="ticker", values="score") <= 0.8)
    steps = [bt.algos.WeighTarget(weights.shift(delay).dropna()), bt.algos.Rebalance()]

    def theirs(rate):
        test = bt.Backtest(
            bt.Strategy("gate", steps),
            panel.close[weights.columns],
            initial_capital=1e6,
            commissions=lambda shares, price: abs(shares) * price * rate,
            integer_positions=False,
        )
        test.run()
        # bt books a fee at the close of the fill, and a same-close book on the day that follows.
        values = test.strategy.values + (0 if delay else test.strategy.fees)
        return values.loc[panel.days[1:]].to_numpy() / 1e6

    def ours(bps):
        priced = spec.model_copy(update={"costs": spec.costs.model_copy(update={"slippage_bps": bps})})
        return (1 + one_book(run_books(priced, panel, forecasts), f"gate/model/{fill}")["return"]).cumprod()

    np.testing.assert_allclose(ours(0), theirs(0), rtol=1e-10)
    # bt takes each fee out of the position and not out of cash: the gap is a day's return on a fee.
    np.testing.assert_allclose(ours(10) - ours(0), theirs(0.001) - theirs(0), atol=2e-5)


@pytest.mark.parametrize(
    ("fill", "earned"),
    [
        ("same_close", [110 / 100, 1, 1]),
        ("next_open", [110 / 104, 99 / 110, 1]),
        ("next_close", [1, 90 / 110, 1]),
    ],
)
def test_each_fill_earns_from_its_own_price(fill, earned):
    panel = make_panel({"A": [100, 110, 90, 95]}, open={"A": [98, 104, 99, 92]})
    book = gate_book(panel, fill, score=[[0], [1], [1], [1]])
    np.testing.assert_allclose(1 + book["return"], earned)


def test_commission_is_per_share_at_the_fill_and_else_in_basis_points():
    panel = make_panel(
        {"A": [100, 100], "B": [100, 100]},
        open={"A": [100, 80], "B": [100, 100]},
        traded_close={"A": [5, 5], "B": [np.nan, np.nan]},
    )
    day = gate_book(panel, "next_open", {"per_share": 0.004, "fallback_bps": 2, "slippage_bps": 5}).iloc[0]
    rate = (0.004 / 4 + 2e-4) / 2 + 5e-4
    assert day["turnover"] == pytest.approx(1 / (1 + rate))  # the costs are paid for, not borrowed
    assert day["cost"] == pytest.approx(rate / (1 + rate))
    assert day["gross_return"] - day["cost"] == pytest.approx(day["return"])
    assert (day["fills"], day["fallback_fills"]) == (2, 1)


@pytest.mark.parametrize("fill", FILLS)
def test_a_month_long_halt_has_no_fills_and_no_leverage_and_its_gap_is_lost(fill):
    panel = make_panel({"A": [10] * 25, "B": [10] * 3 + [NO_BAR] * 21 + [6]})
    book = gate_book(panel, fill)  # while B is halted, the book wants everything in A
    assert book["fills"].iloc[1:-1].sum() == 0
    assert book["exposure"].max() == pytest.approx(1)
    np.testing.assert_allclose(book["return"], [0] * 23 + [-0.2], atol=1e-15)


@pytest.mark.parametrize("fill", ["next_open", "next_close"])
def test_an_exit_that_meets_a_halt_is_not_filled(fill):
    panel = make_panel({"A": [10, 10, 10, NO_BAR, 5, 5]})
    book = gate_book(panel, fill, score=[[0], [0], [1], [1], [1], [1]])
    assert list(book["return"]) == [0, 0, 0, -0.5, 0]
    assert list(book["fills"]) == [1, 0, 0, 0, 1]


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("payout", [1.0, 0.7, 0.0])
def test_a_vanished_name_pays_out_and_its_symbol_earns_nothing_later(fill, payout):
    gone = 2 + GONE_AFTER
    panel = make_panel(
        {"A": [10] * 3 + [NO_BAR] * (GONE_AFTER + 1) + [99]}, [(gone, "A", GONE, "note", "bar", payout)]
    )
    returns = gate_book(panel, fill)["return"]
    assert returns.pop(panel.days[gone]) == pytest.approx(payout - 1)
    assert (returns == 0).all()


@pytest.mark.parametrize("score", [[[0], [0], [1], [1]], [[1], [1], [0], [0]]], ids=["sold", "bought"])
def test_a_return_set_aside_gives_no_profit_to_a_fill_at_its_open(score):
    set_aside = [(3, "A", "spike", "quarantine", "return", 100.0)]
    panel = make_panel({"A": [489, 489, 489, 48_754]}, set_aside, open={"A": [489] * 4})
    book = gate_book(panel, "next_open", score=score)
    assert book["fills"].iloc[-1] == 1
    np.testing.assert_allclose(book["return"], 0, atol=1e-12)


def test_no_book_borrows():
    panel, forecasts = random_market(halts=0.2)
    books = run_books(make_spec(costs={"slippage_bps": 50}), panel, forecasts)
    assert books["exposure"].between(0, 1 + 1e-12).all()
    assert pd.notna(books).all(axis=None)
