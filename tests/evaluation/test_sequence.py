import numpy as np
import pytest

from benchmarks import nulls, rates
from forwardcheck.evaluation.sequence import Constants, confidence_sequence, days_needed, long_run_level

DIFFERENCES = 1000 + np.random.default_rng(0).standard_t(4, 400)


@pytest.mark.parametrize("n", [126, 127, 400])
@pytest.mark.parametrize(("floor", "skewness"), [(1e-6, 2.0), (50.0, -1.0)])
def test_the_sequence_is_its_formula_on_each_day(n, floor, skewness):
    seen = DIFFERENCES[:n]
    mean, blocks = seen.mean(), np.convolve(seen, np.ones(63), "valid")
    variance = n / (n - 63) * np.mean((blocks - 63 * mean) ** 2) / 63
    radius = np.sqrt(max(variance, floor) * (n + 100) * np.log((n + 100) / (100 * 0.05**2))) / n
    estimate, low, high = (
        path[n - 1] for path in confidence_sequence(DIFFERENCES, Constants(floor, skewness))
    )
    assert estimate == pytest.approx(mean)
    assert estimate - low == pytest.approx(radius * (1.15 + 0.25 * max(-skewness, 0)))
    assert high - estimate == pytest.approx(radius * (1.15 + 0.25 * max(skewness, 0)))


def test_the_interval_is_unbounded_before_126_days():
    _, low, high = confidence_sequence(DIFFERENCES[:125], Constants(1, 0))
    assert np.isneginf(low).all()
    assert np.isposinf(high).all()


@pytest.mark.parametrize("effect", [0.1, -0.1, 5])
def test_days_needed_is_when_a_steady_effect_is_settled(effect):
    constants, steady = Constants(1, 2), np.full(10_000, float(effect))
    _, low, high = confidence_sequence(steady, constants)
    assert 50 + days_needed(steady[:50], constants) == 1 + np.argmax((low > 0) | (high < 0))


@pytest.mark.parametrize("end", ["low", "high"])
def test_the_level_is_five_percent_where_the_interval_just_touches_zero(end):
    constants = Constants(3, -1)
    touching = DIFFERENCES - getattr(confidence_sequence(DIFFERENCES, constants), end)[-1]
    assert long_run_level(touching, constants) == pytest.approx(0.05)


def test_no_number_of_days_settles_no_effect():
    assert np.isnan(days_needed(np.zeros(200), Constants(1, 0)))


@pytest.mark.parametrize("horizon", [1, 5, 21])
@pytest.mark.parametrize("null", [nulls.returns, nulls.brier, nulls.variance])
def test_read_daily_it_rarely_errs_and_finds_a_planted_edge(null, horizon):
    figures = rates.long_run(null, horizon, paths=400)
    assert figures["false"] <= 0.05 < 0.3 < figures["naive_false"]
    assert figures["power_6"] > 0.8


def test_a_five_percent_test_read_daily_errs_even_on_independent_days():
    figures = rates.long_run(nulls.independent, 1, paths=400)
    assert figures["naive_false"] == pytest.approx(0.4, abs=0.08)
    assert figures["false"] <= 0.05
