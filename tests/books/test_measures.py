import empyrical
import numpy as np
import pytest
import skfolio.measures

from forwardcheck.books import measures

RETURNS, MARKET = 0.0005 + 0.01 * np.random.default_rng(0).standard_t(4, (2, 500)).cumsum(axis=0)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (measures.total_return, empyrical.cum_returns_final),
        (measures.cagr, empyrical.cagr),
        (measures.volatility, empyrical.annual_volatility),
        (measures.sharpe, empyrical.sharpe_ratio),
        (measures.sortino, empyrical.sortino_ratio),
        (measures.calmar, empyrical.calmar_ratio),
        (measures.max_drawdown, empyrical.max_drawdown),
    ],
)
def test_measures_agree_with_empyrical(ours, theirs):
    assert ours(RETURNS) == pytest.approx(theirs(RETURNS), rel=1e-10)


@pytest.mark.parametrize("tail", [0.05, 0.025])
@pytest.mark.parametrize("days", [10, 50, 252, 500])
def test_cvar_agrees_with_skfolio(days, tail):
    loss = skfolio.measures.cvar(RETURNS[:days], beta=1 - tail)
    assert measures.cvar(RETURNS[:days], tail) == pytest.approx(-loss, rel=1e-10)


def test_beta_agrees_with_empyrical():
    assert measures.beta(RETURNS, MARKET) == pytest.approx(empyrical.beta(RETURNS, MARKET), rel=1e-10)


def test_a_loss_on_the_first_day_is_a_drawdown():
    assert measures.max_drawdown(np.array([-0.10, 0.05])) == pytest.approx(-0.10)


def test_doubling_in_a_year_is_a_cagr_of_one():
    assert measures.cagr(np.full(252, 2 ** (1 / 252) - 1)) == pytest.approx(1)


def test_the_sharpe_error_is_the_spread_of_sharpe_ratios_on_skewed_returns():
    samples = 0.015 - np.random.default_rng(0).exponential(0.01, (1500, 1000))
    error = np.mean([measures.sharpe_error(sample) for sample in samples])
    assert error == pytest.approx(np.std([measures.sharpe(sample) for sample in samples]), rel=0.05)


def test_the_probabilistic_sharpe_ratio_is_uniform_without_an_edge():
    samples = np.random.default_rng(0).normal(0, 0.01, (1000, 250))
    chances = [measures.probabilistic_sharpe(sample) for sample in samples]
    np.testing.assert_allclose(np.quantile(chances, [0.05, 0.5, 0.95]), [0.05, 0.5, 0.95], atol=0.04)
