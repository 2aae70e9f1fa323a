import numpy as np
import pandas as pd
import pytest

from forwardcheck import features
from forwardcheck.engine.dataset import Dataset
from forwardcheck.errors import SpecError
from forwardcheck.specs.catalog import default_specs
from forwardcheck.specs.demo import shrunk
from tests.support import market_of, simulated_bars

BARS = simulated_bars(8, "2020-12-15", "2024-12-31")
PANEL = market_of(BARS).panel("SPY")
NAMES = ["log_swing_5", "downside_5", "below_peak_63", "market_surge_3_63", "earnings_rhythm"]


def ragged():
    """A late listing, a name without volume, one whose price is pinned, and gaps in both indices."""
    ticker, date = BARS["ticker"], BARS["date"]
    bars = BARS.assign(volume=BARS["volume"].mask(ticker == "SIM0005", 0))
    bars.loc[ticker == "SIM0006", ["open", "high", "low", "close"]] = 50.0
    late = (ticker == "SIM0007") & (date < "2023-05-01")
    return bars[~late & ~(ticker.isin(["SPY", "^NDX"]) & date.between("2022-03-01", "2022-03-22"))]


@pytest.mark.parametrize("spec", [shrunk(spec) for spec in default_specs()], ids=lambda spec: spec.name)
def test_the_challengers_take_no_row_from_the_sources_models(spec):
    market = market_of(ragged())
    sources = {name: entry for name, entry in spec.forecasters.items() if not entry.after_holdout}
    whole, before = Dataset(spec, market), Dataset(spec.model_copy(update={"forecasters": sources}), market)
    assert set(whole.feature_names) > set(before.feature_names)
    assert before.scorable.any()
    np.testing.assert_array_equal(whole.scorable, before.scorable)


@pytest.mark.parametrize("name", NAMES)
def test_every_usable_bar_has_a_value_that_no_other_stock_changes(name):
    panel = market_of(ragged()).panel("SPY")
    values = features.compute(name, panel)
    pd.testing.assert_frame_equal(values.notna(), panel.tradable)
    alone = features.compute(name, panel.only(["SIM0002"]))
    pd.testing.assert_series_equal(alone["SIM0002"], values["SIM0002"])


def test_a_swing_is_garman_and_klass_with_the_gap():
    own = BARS[BARS["ticker"] == "^NDX"]
    before, day = own.iloc[-2], own.iloc[-1]
    session = 0.5 * np.log(day.high / day.low) ** 2 - 0.386294 * np.log(day.close / day.open) ** 2
    expected = np.sqrt(session + np.log(day.open / before.close) ** 2)
    swing = np.exp(features.compute("log_swing_1", PANEL)["^NDX"].iloc[-1])
    assert swing == pytest.approx(expected, abs=2e-4)


def test_the_rhythm_rises_in_the_month_before_a_quarterly_announcement():
    announcements = PANEL.days[30::63]
    bars, news = BARS.copy(), (BARS["ticker"] == "SIM0008") & BARS["date"].isin(announcements)
    bars.loc[news, ["high", "low", "volume"]] *= [1.06, 0.94, 4]
    rhythm = features.compute("earnings_rhythm", market_of(bars).panel("SPY"))["SIM0008"]
    days_left = (30 - 1 - np.arange(len(rhythm))) % 63 + 1
    seasoned = rhythm.index > "2023"
    assert rhythm[seasoned & (days_left <= 21)].min() > 1 > rhythm[seasoned & (days_left > 21)].max()


@pytest.mark.parametrize("name", ["market_log_swing_10", "earnings_rhythm"])
def test_a_feature_of_the_market_asks_for_a_benchmark(name):
    with pytest.raises(SpecError, match="needs a benchmark"):
        features.compute(name, market_of(BARS).panel(None))
