import numpy as np
import pandas as pd
import pytest
from skfolio import Portfolio

from forwardcheck.portfolio import risk


def returns_of(names, correlation=0.0, days=252, seed=0):
    random = np.random.default_rng(seed)
    shocks = random.standard_t(5, (days, names + 1))
    mixed = correlation**0.5 * shocks[:, :1] + (1 - correlation) ** 0.5 * shocks[:, 1:]
    return pd.DataFrame(0.01 * mixed * random.uniform(0.7, 1.5, names))


def measured(weights, returns):
    return risk.trailing(np.array(weights), returns, returns[0])


@pytest.mark.parametrize("days", [220, 252])
def test_figures_agree_with_skfolio(days):
    returns, weights = returns_of(6, 0.4, days), np.array([0.4, 0.3, 0.2, 0.15, 0.1, -0.25])
    figures, theirs = measured(weights, returns), Portfolio(returns, weights, compounded=True)
    assert figures.realised_volatility == pytest.approx(theirs.annualized_standard_deviation)
    assert figures.max_drawdown == pytest.approx(-theirs.max_drawdown)


def test_bets_count_independent_risks_not_names():
    together, apart = (measured(np.full(20, 0.05), returns_of(20, each)) for each in (0.6, 0.0))
    assert together.effective_bets < 1.2 < 5 < apart.effective_bets
    assert apart.diversification_ratio == pytest.approx(20**0.5, rel=0.15)
    assert risk.effective_bets(np.array([0.5, 0.25]), np.diag([1.0, 4.0])) == pytest.approx(2)


def test_one_holding_is_one_bet_at_its_own_weight():
    returns = returns_of(1)
    figures = measured([0.5], returns)
    assert figures.realised_volatility == pytest.approx(returns[0].std() * 252**0.5 / 2)
    assert (figures.effective_bets, figures.beta) == pytest.approx((1, 0.5))


def test_the_map_puts_like_beside_like():
    blocks = [returns_of(3, 0.7, seed=seed).add_prefix(name) for seed, name in enumerate("ab")]
    mixed = pd.concat(blocks, axis=1)[["a0", "b0", "a1", "b1", "a2", "b2"]]
    assert "".join(name[0] for name in risk.clustered_correlation(mixed)) in ("aaabbb", "bbbaaa")


def test_an_episode_runs_from_peak_to_trough_and_never_scales_up_what_it_covers():
    days = pd.date_range("2020-01-01", periods=7)
    episodes = risk.worst_episodes(pd.Series([100, 90, 110, 88, 55, 70, 120.0], days))
    close = pd.DataFrame({"old": [10, 11, 10, 9, 8, 9, 10.0], "young": [np.nan, 1, 2, 2, 1, 1, 1]}, days)
    replayed = risk.replay(pd.Series({"old": 0.5, "young": 0.3, "absent": 0.2}), close, episodes)
    assert list(zip(replayed["first"], replayed["last"], strict=True)) == [
        (days[2], days[4]),
        (days[0], days[1]),
    ]
    expected = [[-0.5, -0.25, 0.2], [-0.1, 0.05, 0.5]]
    np.testing.assert_allclose(replayed[["market", "portfolio", "uncovered"]], expected)
