from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forwardcheck.market.findings import RELISTED, findings_at
from forwardcheck.portfolio import history, risk
from tests.support import market_of, simulated_bars


@pytest.fixture(scope="module")
def bars():
    return simulated_bars(8, "2022-01-03", "2024-06-28")


def test_shares_are_priced_as_traded_and_only_in_the_market_s_currency(bars):
    quoted = bars.assign(adj_close=bars["close"] * 3).replace({"ticker": {"SIM0002": "SIM0002.L"}})
    market = market_of(quoted)
    quotes = history.latest_quotes(market, market.panel("SPY"))
    assert quotes["SIM0001"] == pytest.approx(bars.query("ticker == 'SIM0001'")["close"].iloc[-1])
    assert np.isnan(quotes["SIM0002.L"])


def test_a_gap_is_never_read_as_calm(bars):
    ticker, date = bars["ticker"], bars["date"]
    young, ended = (
        (ticker == "SIM0001") & (date < "2024-03-01"),
        (ticker == "SIM0002") & (date > "2024-05-31"),
    )
    recent, halted = (
        (ticker == "SIM0003") & (date < "2023-08-01"),
        (ticker == "SIM0004") & date.between("2024-02-01", "2024-02-09"),
    )
    panel = market_of(bars[~(young | ended | recent | halted)]).panel("SPY")
    returns, reasons = history.window_returns(panel, ["SIM0001", "SIM0002", "SIM0003", "SIM0004"])
    assert reasons == {
        "SIM0001": "82 returns in the last 252 days, and 202 are needed",
        "SIM0002": "no usable bar since 2024-05-31",
    }
    assert returns.index[0] == pd.Timestamp("2023-08-02")
    close = panel.close["SIM0004"]
    assert returns.loc["2024-02-12", "SIM0004"] == pytest.approx(
        close["2024-02-12"] / close["2024-01-31"] - 1
    )


def test_an_earlier_company_under_the_symbol_is_not_replayed(bars):
    back = bars[(bars["ticker"] == "SIM0001") & (bars["date"] == "2023-03-01")]
    market = replace(market_of(bars), findings=findings_at(back, RELISTED, "quarantine", "return", ""))
    assert history.held_prices(market.panel("SPY"))["SIM0001"].first_valid_index() == pd.Timestamp(
        "2023-03-01"
    )


def test_twenty_real_utilities_are_about_one_bet(real_data):
    utilities = pd.read_csv(real_data / "us/sectors.csv").query("sector == 'Utilities'")["ticker"].tolist()
    bars = pd.read_parquet(
        real_data / "us/bars/stocks_2020_2025.parquet", filters=[("ticker", "in", utilities)]
    )
    panel = market_of(bars[pd.to_datetime(bars["date"]) <= "2024-07-01"]).panel(None)
    returns = history.window_returns(panel, utilities)[0].iloc[:, :20]
    figures = risk.trailing(np.full(20, 0.05), returns, returns.mean(axis=1))
    assert returns.shape[1] == 20 and figures.effective_bets < 1.2
