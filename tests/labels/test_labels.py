from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forwardcheck.errors import InputError
from forwardcheck.labels import build_label
from forwardcheck.specs.labels import ForwardReturnSpec, ForwardVolatilitySpec, NextDayStateSpec, OwnLabelSpec
from tests.support import market_of, simulated_bars

PANEL = market_of(simulated_bars(4, "2024-01-02", "2024-12-31")).panel("SPY")
STATE = build_label(NextDayStateSpec(kind="next_day_state", min_rows=5))


def volatility_label(**options):
    return build_label(ForwardVolatilitySpec(kind="forward_volatility", **options))


def test_crash_thresholds_by_hand():
    returns = [-0.02, -0.01, 0.0, 0.01, 0.02, -0.5]  # the last is flagged, and stays out of the fit
    ordinary = np.column_stack([[1, 2, 3, 4, 5, 60], returns])
    too_few = np.column_stack([[9, 9, *[np.nan] * 4], [0.1, 0.05, *[np.nan] * 4]])
    never_moves = np.column_stack([np.ones(6), np.zeros(6)])
    outcomes = np.stack([ordinary, too_few, never_moves], axis=1)
    pooled = np.tile([True, False, False], (6, 1))
    np.testing.assert_allclose(STATE.thresholds(outcomes, pooled), [[4, -2 * 1.4826 * 0.01]] * 3)

    pooled[:, 2] = True  # shifts the pooled values, and not a ticker's own
    own, borrowed, _ = STATE.thresholds(outcomes, pooled)
    np.testing.assert_allclose([own, borrowed], [[4, -2 * 1.4826 * 0.01], [2.5, 0]])


def test_a_crash_is_tested_before_a_wide_range():
    outcomes = np.array([[1, 0], [9, 0], [9, -0.1], [1, -0.1], [4, -0.03]])
    assert STATE.classify(outcomes, np.tile([4, -0.03], (5, 1))).tolist() == [0, 1, 2, 2, 0]


def test_the_state_is_tomorrows_and_never_spans_a_halt():
    outcomes = STATE.outcomes(PANEL)
    high, low, close = (frame["SPY"].to_numpy() for frame in (PANEL.high, PANEL.low, PANEL.close))
    expected = [100 * (high[11] - low[11]) / close[11], close[11] / close[10] - 1]
    np.testing.assert_allclose(outcomes[10, PANEL.tickers.get_loc("SPY")], expected)
    halted = pd.DataFrame(outcomes[:, PANEL.tickers.get_loc("SIM0002")], PANEL.days)
    assert halted["2024-08-30":"2024-09-30"].isna().all(axis=None)
    assert halted.loc[["2024-08-29", "2024-10-01"]].notna().all(axis=None)


@pytest.mark.parametrize("horizon", [5, 21])
def test_forward_volatility_covers_the_next_days_and_the_last_are_pending(horizon):
    label = volatility_label(horizon=horizon, classes=("a", "b"), log_returns=True)
    outcomes = label.outcomes(PANEL)[:, PANEL.tickers.get_loc("SPY"), 0]
    coming = np.diff(np.log(PANEL.close["SPY"].iloc[10 : 11 + horizon]))
    assert outcomes[10] == pytest.approx(coming.std(ddof=1) * np.sqrt(252))
    assert np.isnan(outcomes[-horizon:]).all() and not np.isnan(outcomes[:-horizon]).any()


def test_classes_are_pooled_quantiles_and_the_edge_belongs_to_the_riskier():
    label = volatility_label(horizon=5, classes=("low", "medium", "high"))
    outcomes = np.stack([np.arange(1.0, 8), np.full(7, 99)], axis=1)[..., None]
    thresholds = label.thresholds(outcomes, np.tile([True, False], (7, 1)))
    np.testing.assert_allclose(thresholds, [[3, 5], [3, 5]])
    assert label.classify(np.array([[2.9], [3], [4.9], [5]]), np.array([[3, 5]])).tolist() == [0, 1, 1, 2]


def test_a_forward_return_needs_both_ends_and_no_return_set_aside():
    panel = market_of(simulated_bars(3, "2024-01-02", "2024-01-12")).panel(None)
    close = panel.close * 0 + np.array([[100, 110, 121, np.nan, 60, 66, 66, 33, 33]]).T
    returns = close / close.shift() - 1
    returns.iloc[7] = np.nan
    panel = replace(panel, close=close, returns=returns)

    def following(horizon):
        return build_label(ForwardReturnSpec(kind="forward_return", horizon=horizon)).outcomes(panel)[:, 0, 0]

    np.testing.assert_allclose(following(1), [0.1, 0.1, np.nan, np.nan, 0.1, 0, np.nan, 0, np.nan])
    np.testing.assert_allclose(following(2), [0.21, np.nan, 60 / 121 - 1, np.nan, 0.1, *[np.nan] * 4])


def rises(panel):
    return panel.close.shift(-2) > panel.close


def test_a_users_label_is_pending_until_its_horizon_has_passed():
    panel = market_of(simulated_bars(3, "2024-01-02", "2024-01-12")).panel(None)
    spec = OwnLabelSpec(kind=f"{__name__}:rises", horizon=2)
    outcomes = build_label(spec, [__name__]).outcomes(panel)[..., 0]
    np.testing.assert_array_equal(outcomes[:-2], rises(panel)[:-2])
    assert np.isnan(outcomes[-2:]).all()
    with pytest.raises(InputError, match="modules"):
        build_label(spec)


def test_a_users_flag_is_its_own_class_however_rare():
    label = build_label(OwnLabelSpec(kind=f"{__name__}:rises", horizon=2, classes=("no", "yes")), [__name__])
    flags = np.array([0.0, 0, 0, 1])[:, None, None]
    thresholds = label.thresholds(flags, np.ones((4, 1), bool))
    assert list(label.classify(flags[:, 0], thresholds)) == [0, 0, 0, 1]
