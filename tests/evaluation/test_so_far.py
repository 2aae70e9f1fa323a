import numpy as np
import pytest
from scipy import stats

from benchmarks import nulls, rates
from forwardcheck.evaluation.sequence import Constants
from forwardcheck.evaluation.so_far import SoFar

pytestmark = pytest.mark.filterwarnings("error")
SKEWED = 1000 + np.random.default_rng(0).gamma(2, size=400)


@pytest.mark.parametrize(("n", "horizon"), [(63, 1), (400, 1), (126, 5), (300, 21)])
def test_the_interval_is_its_formula_on_each_day(n, horizon):
    seen = SKEWED[:n]
    mean, blocks = seen.mean(), np.convolve(seen, np.ones(horizon), "valid")
    variance = n / (n - horizon) * np.mean((blocks - horizon * mean) ** 2) / horizon * 3 / (2 + horizon**-2)
    freedom, normal = 1.5 * n / horizon - 1, (n + 100) / n * np.log((n + 100) / (100 * 0.05**2))
    radius = np.sqrt(freedom * (np.exp(normal / freedom) - 1) * variance / n)
    _, low, high = (path[n - 1] for path in SoFar.of(SKEWED, horizon).read_daily())
    assert mean - low == pytest.approx(radius * 1.1)
    assert high - mean == pytest.approx(radius * (1.1 + 0.5 * stats.skew(seen)))


@pytest.mark.parametrize(("horizon", "first"), [(1, 63), (5, 126), (21, 168), (40, 320)])
def test_the_first_reading_waits_for_enough_labels(horizon, first):
    _, low, high = SoFar.of(SKEWED, horizon).read_daily()
    assert list(np.isfinite(low)) == list(np.isfinite(high)) == [day >= first for day in range(1, 401)]
    assert SoFar.of(SKEWED[:10], horizon).days_needed(0) == first - 10
    assert SoFar.of(SKEWED[: first - 1], horizon).read_once() == (-np.inf, np.inf)


@pytest.mark.parametrize("scale", [1e-9, -1.0, 1e9])
def test_units_and_the_order_of_the_sides_do_not_matter(scale):
    ends, scaled = (SoFar.of(SKEWED * by, 5).read_daily()[1:] for by in (1, scale))
    assert sorted(end[-1] * scale for end in ends) == pytest.approx(
        [end[-1] for end in scaled], rel=1e-9, abs=0
    )


def test_sides_that_never_differ_are_never_told_apart():
    so_far = SoFar.of(np.zeros(100), 1)
    assert [path[-1] for path in so_far.read_daily()] == [0, 0, 0]
    assert so_far.daily_level(0) == so_far.single_level(0) == 1
    assert np.isnan(so_far.days_needed(0))
    assert so_far.daily_level(-0.01) == so_far.days_needed(-0.01) == 0


def test_a_level_is_five_percent_where_its_interval_just_touches_the_bar():
    so_far = SoFar.of(SKEWED, 5)
    daily = [so_far.daily_level(end[-1]) for end in so_far.read_daily()[1:]]
    assert daily + [so_far.single_level(end) for end in so_far.read_once()] == pytest.approx([0.05] * 4)


def test_days_needed_is_when_a_steady_edge_is_settled():
    steady = 0.1 + np.tile([1.0, -1.0], 2000)
    settled = 1 + np.argmax(SoFar.of(steady, 1).read_daily().low > 0)
    assert 400 + SoFar.of(steady[:400], 1).days_needed(0) == pytest.approx(settled, rel=0.02)


def test_a_bold_value_at_risk_is_not_better_for_a_year_without_a_breach():
    quiet = np.full(1500, 0.01)
    low = SoFar.of(quiet, 1, np.full(1500, -0.0995)).read_daily().low
    assert low[251] < 0 < low[-1]
    assert SoFar.of(quiet, 1).read_daily().low[251] > 0


@pytest.mark.parametrize("name", nulls.SO_FAR)
def test_read_daily_for_ten_years_it_rarely_errs(name):
    false = rates.false_so_far(nulls.SO_FAR[name](np.random.default_rng(0), 200))
    assert false["by 2,520"] <= 0.05


def test_an_edge_is_found_sooner_than_by_the_long_run_rule_where_differences_drift():
    random = np.random.default_rng(0)
    drifting = random.normal(size=(50, nulls.DAYS)) + 0.3 * nulls.persistent(random, 50)
    days = rates.days_to_verdict(nulls.Paths(drifting, 1), Constants(5, 0)).median()
    assert days["so far"] < days["long run"] / 2 < 630
