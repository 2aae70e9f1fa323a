from dataclasses import replace

import numpy as np
import pytest
from arch import arch_model

from forwardcheck.forecasters.garch import Process
from tests.forecasters.datasets import HALTED, NEWCOMER, fitted, later, spec_of, training, unfitted

SPEC = spec_of("garch")
RETURN = "total_return_1"


@pytest.fixture(scope="module")
def garch():
    return fitted(SPEC)


def of_ticker(rows, ticker):
    return rows.take(rows.tickers[rows.column] == ticker)


@pytest.mark.parametrize("ticker", ["SIM0005", HALTED, NEWCOMER])
def test_a_crash_is_the_tail_of_archs_next_day_forecast(garch, ticker):
    rows = of_ticker(later(SPEC), ticker)
    place = -1 if ticker == NEWCOMER else garch.tickers_.index(ticker)
    own = Process(*garch.processes_[place])
    history = rows.history[RETURN][:, rows.column[0]].astype(float) / own.scale
    model = arch_model(history[~np.isnan(history)], p=1, o=1, q=1, dist="t", rescale=False)
    values = [own.mean, own.omega, own.after_gain, own.after_loss - own.after_gain, own.beta, own.freedom]
    variance = model.fix(values).forecast(horizon=1, start=0).variance.to_numpy()[-10:, 0]
    standard = (rows.thresholds[-10:, 1] / own.scale - own.mean) / np.sqrt(variance)
    expected = model.distribution.cdf(standard, [own.freedom])
    # The two recursions start from different variances, which a short history has not quite forgotten.
    tolerance = 1e-2 if ticker == NEWCOMER else 1e-6
    np.testing.assert_allclose(garch.predict_proba(rows)[-10:, 2], expected, rtol=tolerance)


def test_a_fall_today_raises_todays_forecast(garch):
    rows = of_ticker(later(SPEC), "SIM0005")
    returns = rows.history[RETURN].copy()
    returns[-1] = -0.15
    before, after = (
        garch.predict_proba(each)[:, 2] for each in (rows, replace(rows, history={RETURN: returns}))
    )
    np.testing.assert_array_equal(after[:-1], before[:-1])
    assert after[-1] > before[-1] + 0.05


def test_returns_in_percent_give_the_same_probabilities(garch):
    def in_percent(rows):
        history = {RETURN: 100 * rows.history[RETURN]}
        return replace(rows, history=history, thresholds=rows.thresholds * [1, 100])

    rows, y = training(SPEC)
    percent = unfitted(SPEC).fit(in_percent(rows), y).predict_proba(in_percent(later(SPEC)))
    np.testing.assert_allclose(percent, garch.predict_proba(later(SPEC)), atol=1e-3)


def test_a_short_or_flat_history_takes_the_pooled_parameters():
    rows, y = training(SPEC)
    returns = rows.history[RETURN].copy()
    returns[:, rows.tickers.get_loc("SIM0004")] = 0
    kept = (rows.tickers[rows.column] != "SIM0005") | (rows.day > rows.day.max() - 50)
    garch = unfitted(SPEC).fit(replace(rows, history={RETURN: returns}).take(kept), y[kept])
    assert garch.tickers_ == ["SIM0001", "SIM0002", "SIM0003"]
    assert 0.005 < garch.predict_proba(of_ticker(later(SPEC), "SIM0005"))[:, 2].mean() < 0.2


def test_its_probabilities_are_near_the_training_shares(garch):
    rows, y = training(SPEC)
    np.testing.assert_allclose(garch.predict_proba(rows).mean(axis=0), np.bincount(y) / len(y), atol=0.015)


def test_too_little_history_for_every_ticker_is_refused():
    with pytest.raises(ValueError, match="no ticker that has min_rows = 5000"):
        fitted(spec_of("garch", params={"min_rows": 5000}))
