"""A symbol is not a company: the same letters name others on other markets."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from forwardcheck import clock
from forwardcheck.market.findings import no_findings
from forwardcheck.market.panel import build_panel
from forwardcheck.market.stored import normalise
from forwardcheck.portfolio.holdings import read_holdings, weigh

LATEST = pd.Series({"AAA": 100.0, "BBB": 200.0, "CCC": 40.0})
DAYS = pd.bdate_range("2023-01-02", periods=400, unit="us", name="date")


@pytest.fixture(scope="module")
def panel():
    """Each price has risen by a half, and the source has taken its splits out."""
    path = np.linspace(2 / 3, 1, len(DAYS)) * (1 + 0.005 * (-1) ** np.arange(len(DAYS)))
    prices = ["open", "high", "low", "close"]
    bars = pd.concat(
        pd.DataFrame({"date": DAYS, "ticker": name, "volume": 1e6} | dict.fromkeys(prices, path * last))
        for name, last in LATEST.items()
    )
    return build_panel(normalise(bars.reset_index(drop=True)), DAYS, no_findings())


@pytest.fixture
def weighed(tmp_path, panel, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: datetime(2024, 7, 15, tzinfo=UTC))

    def read(text, calendar="XNYS", panel=panel):
        (path := tmp_path / "holdings.csv").write_text(text, "utf-8")
        return weigh(read_holdings(path), LATEST, panel, calendar)[0]

    return read


def scored(table):
    return table.loc[table["unscored"].isna(), "weight"].to_dict()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("ticker,value,exchange\nAAA,600,NASDAQ\nAAA,400,Nasdaq Omx Nordic", "Nasdaq Omx Nordic"),
        ("ticker,value,currency,market currency\nAAA,600,USD,USD\nBBB,400,USD,EUR", "EUR"),
        ("ticker,weight,currency\nAAA,60,USD\nBBB,40,CHF", "CHF"),
        ("ticker,value,isin\nAAA,600,IE0000000001\nBBB,400,FR0000000001", "ISIN FR"),
        ("ticker,shares,price\nAAA,6,100\nBBB,20,20", "prices it at 20.00 and the store at 200.00"),
        ("ticker,shares,value\nAAA,6,600\nCCC,0.1,400", "prices it at 4,000.00"),
    ],
)
def test_another_security_keeps_its_weight_and_is_not_scored(weighed, text, reason):
    table = weighed(text)
    [(label, why)] = table["unscored"].dropna().items()
    assert scored(table) == {"AAA": 0.6} and reason in why and label not in LATEST


@pytest.mark.parametrize(
    "text",
    [
        "ticker,shares,price,value,currency\nAAA,1,95,95,EUR\nBBB,1,20,20,EUR\nXYZ,1,5,5,EUR",
        "ticker,value,currency\nAAA,600,INR",
        "Code,Units held,Price (pence),Value\nBBB,10,1700,170",
    ],
)
def test_in_a_file_of_another_market_a_match_is_a_coincidence(weighed, text):
    assert not set(scored(weighed(text))) & set(LATEST.index)


@pytest.mark.parametrize(
    "text",
    [
        "ticker,shares,price,value\nAAA,9,67,600\nBBB,3,134,400",  # an old file
        "ticker,shares,price\nAAA,8,75\nBBB,0.25,1600",  # from before a split
        "ticker,shares,price,last price\nAAA,6,3,100\nBBB,2,7,200",  # with what was paid
        "ticker,value,currency\nAAA,600,EUR\nBBB,400,EUR",  # counted in euros
    ],
)
def test_the_same_company_is_scored(weighed, text):
    assert scored(weighed(text)) == {"AAA": 0.6, "BBB": 0.4}


def test_values_in_thousands_are_of_the_same_companies(weighed):
    table = weighed("ticker,shares,value\nAAA,4000,400\nBBB,2000,400\nCCC,5000,200")
    assert scored(table) == {"AAA": 0.4, "BBB": 0.4, "CCC": 0.2}


def test_prices_as_traded_tell_which_splits_there_were(weighed, panel):
    traded = panel.close * LATEST / panel.close.iloc[-1]
    traded.loc[: DAYS[200], "AAA"] *= 10
    table = weighed("ticker,shares,price\nAAA,1,750\nCCC,1,250", panel=replace(panel, traded_close=traded))
    assert scored(table) == {"AAA": 0.75}


def test_home_is_where_the_store_is(weighed, tmp_path):
    text = "ticker,value,exchange\nAAA,600,NSE\nBBB,400,NYSE"
    assert scored(weighed(text, "XBOM")) == {"AAA": 0.6}
    assert read_holdings(tmp_path / "holdings.csv").symbols("XNYS") == ["BBB"]
