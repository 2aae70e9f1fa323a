import numpy as np
import pandas as pd
import pytest

from forwardcheck import features
from tests.support import market_of, simulated_bars

BARS = simulated_bars(8, "2020-12-15", "2024-12-31")
PANEL = market_of(BARS).panel("SPY")
OF_THE_MARKET = ["market_surge_3_63", "market_downside_21", "earnings_rhythm"]
NAMES = ["log_swing_5", "downside_5", "below_peak_63", *OF_THE_MARKET]


def ragged():
    """A late listing, a name without volume, one whose price is pinned, and gaps in both indices."""
    ticker, date = BARS["ticker"], BARS["date"]
    bars = BARS.assign(volume=BARS["volume"].mask(ticker == "SIM0005", 0))
    bars.loc[ticker == "SIM0006", ["open", "high", "low", "close"]] = 50.0
    late = (ticker == "SIM0007") & (date < "2023-05-01")
    return bars[~late & ~(ticker.isin(["SPY", "^NDX"]) & date.between("2022-03-01", "2022-03-22"))]


@pytest.mark.parametrize("name", NAMES)
def test_every_usable_bar_has_a_value_that_no_other_stock_changes(name):
    panel = market_of(ragged()).panel("SPY")
    values = features.compute(name, panel)
    has_market = panel.tradable[["SPY"]].to_numpy() | (name not in OF_THE_MARKET)
    np.testing.assert_array_equal(values.notna(), panel.tradable.to_numpy() & has_market)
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
