import inspect

import numpy as np
import pandas as pd
import pytest
import ta

from forwardcheck import features
from forwardcheck.errors import InputError, SpecError
from forwardcheck.features.lookahead import LookAheadCheck
from forwardcheck.specs.catalog import shipped_specs
from tests.support import market_of, simulated_bars

BARS = simulated_bars(4, "2022-06-01", "2024-12-31")
PANEL = market_of(BARS).panel("SPY")
OWN = BARS[BARS["ticker"] == "^NDX"].set_index("date")
OPEN, HIGH, LOW, CLOSE, VOLUME = (OWN[column] for column in ["open", "high", "low", "close", "volume"])
RETURN, LOG_RETURN = CLOSE.pct_change(), np.log(CLOSE).diff()
SPY = BARS[BARS["ticker"] == "SPY"].set_index("date")["close"].pct_change()
MACD, BANDS = ta.trend.MACD(CLOSE), ta.volatility.BollingerBands(CLOSE, 20)
STOCHASTIC = ta.momentum.StochasticOscillator(HIGH, LOW, CLOSE, 14, 3)
OBV = ta.volume.on_balance_volume(CLOSE, VOLUME)
TRUE_RANGE = pd.concat([HIGH - LOW, (HIGH - CLOSE.shift()).abs(), (LOW - CLOSE.shift()).abs()], axis=1).max(
    axis=1
)
GAINS, LOSSES = CLOSE.diff().clip(lower=0).rolling(14).mean(), -CLOSE.diff().clip(upper=0).rolling(14).mean()
SAMPLE = np.sqrt(20 / 19)  # ta uses the population deviation

EXPECTED = {
    "total_return_10": ta.momentum.roc(CLOSE, 10) / 100,
    "range_points/close": (HIGH - LOW) / CLOSE,
    "range_percent": 100 * (HIGH - LOW) / CLOSE,
    "volume_change": VOLUME.pct_change(),
    "gap_points": OPEN - CLOSE.shift(),
    "change_points_10": CLOSE.diff(10),
    "sma_10": ta.trend.sma_indicator(CLOSE, 10),
    "ema_12": ta.trend.ema_indicator(CLOSE, 12),
    "macd": MACD.macd(),
    "macd_signal": MACD.macd_signal(),
    "macd_histogram": MACD.macd_diff(),
    "rsi_wilder_14": ta.momentum.rsi(CLOSE, 14),
    "rsi_simple_14": 100 - 100 / (1 + GAINS / LOSSES),
    "stochastic_k_14": STOCHASTIC.stoch(),
    "stochastic_d_14_3": STOCHASTIC.stoch_signal(),
    "bollinger_width_20": BANDS.bollinger_wband() / 100 * SAMPLE,
    "bollinger_upper_20": BANDS.bollinger_mavg() + 2 * CLOSE.rolling(20).std(),
    "bollinger_lower_20": BANDS.bollinger_mavg() - 2 * CLOSE.rolling(20).std(),
    "atr_14": TRUE_RANGE.rolling(14).mean(),
    "obv": OBV - VOLUME.iloc[0],
    "obv_share_20": OBV.diff(20) / VOLUME.rolling(20).sum(),
    "absolute_log_return": LOG_RETURN.abs(),
    "absolute_log_gap": np.log(OPEN / CLOSE.shift()).abs(),
    "volatility_21": RETURN.rolling(21).std() * np.sqrt(252),
    "realised_volatility_5": LOG_RETURN.rolling(5).std() * np.sqrt(252),
    "log_realised_volatility_20": np.log(LOG_RETURN.rolling(20).std() * np.sqrt(252)),
    "volume_zscore_20": (VOLUME - VOLUME.rolling(20).mean()) / VOLUME.rolling(20).std(),
    "illiquidity_20": LOG_RETURN.abs() / (VOLUME / VOLUME.rolling(20).mean()),
    "average_distance_200": CLOSE / ta.trend.sma_indicator(CLOSE, 200) - 1,
    "daily_return": RETURN,
    "momentum_252_21": CLOSE.pct_change(231).shift(21),
    "drawdown_252": CLOSE / CLOSE.rolling(252).max() - 1,
    "beta_126": RETURN.rolling(126).cov(SPY) / SPY.rolling(126).var(),
}
EVERY_BUILT_IN = [
    stem + "".join(f"_{days}" for days in (21, 5, 3)[: len(inspect.signature(function).parameters) - 1])
    for stem, function in features.BUILT_IN.items()
]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_feature_agrees_with_an_independent_computation(name):
    ours = features.compute(name, PANEL)["^NDX"]
    np.testing.assert_allclose(
        ours.iloc[300:], EXPECTED[name].iloc[300:], rtol=1e-5, atol=1e-7, equal_nan=False
    )


@pytest.mark.parametrize("name", EVERY_BUILT_IN)
def test_no_built_in_feature_reads_the_future(name):
    LookAheadCheck(name, lambda panel: features.compute(name, panel), PANEL, most_trials=20).require_causal()
    assert features.compute(name, PANEL).iloc[-1].notna().any()


@pytest.mark.parametrize(
    "spec", [spec for spec in shipped_specs() if spec.calendar == "XNYS"], ids=lambda s: s.name
)
def test_a_later_split_changes_no_feature_of_a_us_spec(spec):
    rescaled = BARS.assign(
        **{price: BARS[price] / 8 for price in ["open", "high", "low", "close"]}, volume=BARS["volume"] * 8
    )
    panel = market_of(rescaled).panel("SPY")
    for name in {
        *spec.features,
        *(name for entry in spec.forecasters.values() for name in entry.features or ()),
    }:
        pd.testing.assert_frame_equal(features.compute(name, panel), features.compute(name, PANEL), atol=1e-5)


def test_a_halt_is_unknown_volatility_and_never_calm():
    volatility = features.compute("volatility_21", PANEL)["SIM0002"]
    assert volatility["2024-09-03":"2024-10-15"].isna().all()
    assert volatility["2024-11-01":].gt(0.05).all()


@pytest.mark.parametrize("name", ["volatility", "volatility_0", "volatility_5_5", "vol_21"])
def test_a_misspelt_feature_lists_the_known_ones(name):
    with pytest.raises(SpecError, match="volatility_N"):
        features.resolve(name)


def test_a_module_that_cannot_be_imported_is_named_with_its_fault(tmp_path, monkeypatch):
    (tmp_path / "unfinished.py").write_text("def feature(panel:\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="importing unfinished failed with SyntaxError"):
        features.resolve("unfinished:feature", ["unfinished"])


def test_a_module_that_the_settings_do_not_list_is_not_imported():
    with pytest.raises(InputError, match=r'modules = \["this"\]'):
        features.resolve("this:s")
