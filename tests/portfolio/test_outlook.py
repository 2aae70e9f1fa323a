import numpy as np
import pandas as pd
import pytest

from forwardcheck.portfolio import backtest, outlook


def moves_of(scales, correlation=0.5, days=800):
    random = np.random.default_rng(0)
    shocks = random.standard_t(5, (days, len(scales) + 1))
    mixed = correlation**0.5 * shocks[:, :1] + (1 - correlation) ** 0.5 * shocks[:, 1:]
    returns = pd.DataFrame(0.01 * mixed * scales)
    return outlook.Moves(returns, returns * 0 + scales)


def book_of(moves, weights):
    return outlook.of_books(moves, np.array(weights, float)[:, None])


def volatility(moves, weights):
    return outlook.Forecast.of(book_of(moves, weights)).volatility


def test_a_hedge_holds():
    moves = moves_of([1, 1], correlation=0.98)
    realised = (moves.returns @ [1, -1]).std() * 252**0.5
    assert volatility(moves, [1, -1]) == pytest.approx(realised, rel=0.2)
    assert volatility(moves, [1, -1]) < volatility(moves, [1, 0]) / 4


def test_a_bond_fund_does_not_take_on_the_risk_of_the_stock_beside_it():
    moves = moves_of([0.001, 4])
    assert volatility(moves, [0.95, 0.05]) == pytest.approx(volatility(moves, [0, 0.05]), rel=0.03)


def test_one_holding_long_or_short_is_its_own_volatility_at_its_weight():
    moves = moves_of([2])
    [own] = outlook.volatilities(outlook.of_holdings(moves))
    assert [volatility(moves, [0.5]), volatility(moves, [-0.5])] == pytest.approx([own / 2] * 2)


def test_risk_shares_add_up_and_say_what_a_trade_would_do():
    moves, weights = moves_of([1, 2, 1.5, 1]), np.array([0.5, 0.4, 0.3, -0.3])
    shares = outlook.risk_shares(moves, weights)
    assert shares.sum() == pytest.approx(1) and shares[-1] < 0
    growth = [
        volatility(moves, each) / volatility(moves, weights) - 1 for each in weights * (1 + np.eye(4) / 100)
    ]
    assert growth == pytest.approx(shares / 100, abs=1e-4)


@pytest.mark.parametrize(("names", "weight", "days"), [(40, 0.025, 800), (40, 0.3, 300), (2, 0.02, 300)])
def test_only_a_small_young_holding_is_stood_in_for(names, weight, days):
    moves = moves_of(np.ones(names))
    moves.returns.iloc[:500, 0] = moves.swings.iloc[:500, 0] = np.nan
    book = book_of(moves, [weight, *np.full(names - 1, (1 - weight) / (names - 1))])
    assert np.isfinite(book.returns).sum() == days
    if days == 800:
        assert book.returns[0, 0] == pytest.approx(moves.returns.iloc[0].mean())


def test_no_recipe_is_backtested_on_less_than_a_year():
    days = pd.bdate_range("2020-01-01", periods=260)
    table = backtest.past_days(book_of(moves_of([1], days=260), [1]), days)
    assert list(table["date"]) == list(days[251:259])
    assert backtest.records(table[:0]) == []
