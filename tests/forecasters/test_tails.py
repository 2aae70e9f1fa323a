import numpy as np
import pytest
from scipy import stats

from forwardcheck.books.measures import cvar
from forwardcheck.evaluation.losses import pinball
from forwardcheck.forecasters import tails

RECIPES = {
    "historical": lambda returns, _: tails.historical(returns),
    "riskmetrics": lambda returns, _: tails.riskmetrics(returns),
    "challenger": tails.challenger,
}


def market(days=400, series=3, seed=0):
    """Fat tails, a volatility that wanders, and swings that see it through noise."""
    random = np.random.default_rng(seed)
    level = np.zeros((days, series))
    for day in range(1, days):
        level[day] = 0.97 * level[day - 1] + random.normal(0, 0.1, series)
    volatility = 0.01 * np.exp(level)
    return volatility * random.standard_t(5, level.shape), volatility * random.lognormal(0, 0.3, level.shape)


def figures(outlook):
    return np.stack([outlook.volatility, outlook.value_at_risk(0.01), outlook.shortfall(0.025)])


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_a_forecast_reads_only_its_own_past_and_scales_with_it(recipe):
    returns, swings = market()
    returns[:30, 0] = returns[100:105, 0] = np.nan
    whole = figures(recipe(returns, swings))
    np.testing.assert_array_equal(whole[:, :300, :1], figures(recipe(returns[:300, :1], swings[:300, :1])))
    np.testing.assert_allclose(whole * 100, figures(recipe(returns * 100, swings)))
    assert np.isnan(whole[:, :30, 0]).all() and np.isfinite(whole[:, 30:]).all()


def test_historical_is_the_last_year_s_quantile_and_tail():
    returns, _ = market()
    seen = tails.historical(returns)
    for day in (99, 399):
        year = returns[: day + 1, 0][-252:]
        assert seen.value_at_risk(0.01)[day, 0] == pytest.approx(np.quantile(year, 0.01))
        assert seen.shortfall(0.025)[day, 0] == pytest.approx(cvar(year, 0.025))


def test_riskmetrics_follows_its_recursion_with_normal_tails():
    returns, _ = market()
    seen = tails.riskmetrics(returns)
    deviation = np.sqrt(0.94 * seen.volatility[-2] ** 2 + 0.06 * returns[-1] ** 2)
    np.testing.assert_allclose(figures(seen)[:, -1], np.outer([1, -2.32635, -2.33780], deviation), rtol=1e-5)


def test_the_challenger_blends_its_moves_and_starts_from_student_s_tail():
    seen = tails.challenger(np.array([[0.01], [-0.03]]), np.array([[1.0], [2.0]]))

    def average(first, second, span):
        older = (span - 1) / (span + 1)
        return (older * first + second) / (older + 1)

    current = average(0.01, 0.03, 63) * average(1, 2, 3) / average(1, 2, 63)
    expected = 0.72 * current + 0.42 * average(0, 0.03, 10) + 0.38 * average(0.01, 0.03, 2520)
    student = stats.t(5, scale=expected * 0.6**0.5)
    shortfall = student.expect(ub=student.ppf(0.025), conditional=True)
    assert figures(seen)[:, -1, 0] == pytest.approx([expected, student.ppf(0.01), shortfall])


def test_the_challenger_keeps_its_promises_and_beats_both_baselines():
    returns, swings = market(2000, 40)
    outcomes, scored = returns[501:], slice(500, -1)
    seen = {name: recipe(returns, swings) for name, recipe in RECIPES.items()}
    losses = {n: pinball(outcomes, each.value_at_risk(0.01)[scored], 0.01).mean() for n, each in seen.items()}
    assert min(losses, key=losses.get) == "challenger"
    own = seen["challenger"]
    assert 0.008 < (outcomes < own.value_at_risk(0.01)[scored]).mean() < 0.0125
    in_tail = outcomes < own.value_at_risk(0.025)[scored]
    assert (outcomes / own.shortfall(0.025)[scored])[in_tail].mean() == pytest.approx(1, abs=0.04)
