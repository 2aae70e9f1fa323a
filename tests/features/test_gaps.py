import numpy as np
import pandas as pd
import pytest

from forwardcheck import features, forecasters
from forwardcheck.errors import SpecError
from forwardcheck.market.findings import findings_at
from forwardcheck.specs.catalog import shipped_specs
from tests.support import market_of, simulated_bars

BARS = simulated_bars(6, "2022-06-01", "2024-06-28")
PANEL = market_of(BARS).panel("SPY")
DAY = pd.Timestamp("2024-03-12")
NEXT = DAY + pd.Timedelta(days=1)
NAME, PRICES = "SIM0005", ["open", "high", "low", "close"]
OF_THE_MARKET = [
    "beta_126",
    "market_log_swing_10",
    "market_downside_21",
    "market_surge_3_63",
    "earnings_rhythm",
]


def lacking(ticker, bars=BARS):
    return bars[(bars["ticker"] != ticker) | (bars["date"] != DAY)]


def fallen():
    """NAME loses 30% on a day without a bar."""
    bars = lacking(NAME).copy()
    bars.loc[(bars["ticker"] == NAME) & (bars["date"] > DAY), PRICES] *= 0.7
    return bars


def test_one_missing_bar_costs_a_shipped_forecaster_at_most_that_day_and_the_next():
    panel = market_of(lacking(NAME)).panel("SPY")
    built = [
        forecasters.build(spec, entry) for spec in shipped_specs() for entry in spec.forecasters.values()
    ]
    for name in {name for forecaster in built for name in forecaster.features}:
        missing = features.compute(name, panel).loc["2024", NAME].isna()
        assert DAY in set(missing.index[missing]) <= {DAY, NEXT}, name


@pytest.mark.parametrize("name", ["volatility_5", "realised_volatility_20", "log_swing_3", "downside_10"])
def test_a_fall_during_a_gap_is_not_read_as_calm(name):
    calm, after = (features.compute(name, panel)[NAME] for panel in (PANEL, market_of(fallen()).panel("SPY")))
    assert after[NEXT] > calm["2024"].max()


def test_a_move_across_a_gap_that_is_set_aside_is_neither_a_fall_nor_a_flat_day():
    found = findings_at(pd.DataFrame({"date": [NEXT], "ticker": NAME}), "split", "quarantine", "return", "")
    panel = market_of(fallen(), findings=found).panel("SPY")
    others = PANEL.returns[NAME].loc[:NEXT].iloc[-21:-2]
    assert features.compute("volatility_21", panel).loc[NEXT, NAME] == pytest.approx(others.std() * 252**0.5)


@pytest.mark.parametrize("name", OF_THE_MARKET)
def test_a_feature_of_the_market_waits_for_the_benchmarks_bar(name):
    values = features.compute(name, market_of(lacking("SPY")).panel("SPY")).loc["2024", NAME]
    assert list(values.index[values.isna()]) == [DAY]


@pytest.mark.parametrize("name", OF_THE_MARKET)
def test_without_a_benchmark_the_members_are_the_market(name):
    twins = pd.concat(BARS[BARS["ticker"] == "SPY"].assign(ticker=ticker) for ticker in ("A", "B"))
    bars = pd.concat([twins, BARS[BARS["ticker"] == "^NDX"]])  # an index is no member
    without, named = market_of(bars).panel(None), features.compute(name, PANEL)["^NDX"]
    np.testing.assert_allclose(features.compute(name, without)["^NDX"], named, rtol=1e-5)


def test_the_members_betas_to_their_mean_average_one():
    stocks = BARS[BARS["ticker"].isin(["SIM0001", "SIM0005", "SIM0006"])]
    betas = features.compute("beta_126", market_of(stocks).panel(None)).iloc[-1]
    assert betas.mean() == pytest.approx(1)
    assert betas.std() > 0.01


def test_a_benchmark_without_bars_is_not_replaced_by_the_members():
    with pytest.raises(SpecError, match="benchmark QQQQ has no bars"):
        features.compute("beta_126", market_of(BARS).panel("QQQQ"))
