import pandas as pd
import pytest

from forwardcheck.market.calendar import Calendar
from forwardcheck.market.stored import normalise
from tests.expectations.markets import checked

COLLAPSES = {
    **dict.fromkeys(["APA", "MRO", "OXY", "FANG"], "2020-03-09"),
    "GL": "2024-04-11",
    "DXCM": "2024-07-26",
    "CPRI": "2024-10-25",
    "CNC": "2025-07-02",
    "FISV": "2025-10-29",
}


def stored(path, tickers):
    bars = normalise(
        pd.read_parquet(path, filters=[("ticker", "in", tickers)]).astype({"date": "datetime64[us]"})
    )
    return bars, Calendar().sessions(bars["date"])


def test_us_collapses_count_and_junk_does_not(real_data):
    bars, days = stored(real_data / "us" / "bars", [*COLLAPSES, "CHK", "NBL"])
    findings, panel = checked(bars, days)
    checks = findings.set_index(["ticker", "date"])["check"].sort_index()
    raw = bars.pivot(index="date", columns="ticker", values="close").pct_change()
    for ticker, day in COLLAPSES.items():
        assert panel.returns.loc[day, ticker] == pytest.approx(raw.loc[day, ticker])
        assert panel.returns.loc[day, ticker] < -0.4
        assert checks[ticker, day] == "large_move"
    assert checks["CHK", "2020-04-09"] == "suspected_split"
    assert not panel.tradable.loc[:"2015-04-10", "CHK"].any()
    assert panel.tradable.loc["2020-04-09":"2020-06-26", "CHK"].all()
    assert not panel.tradable.loc["2020-10-05":, "NBL"].any()


def test_a_dhaka_split_is_set_aside(real_data):
    findings, _ = checked(*stored(real_data / "dse" / "unadjusted_2008_2018.parquet", ["SQURPHARMA"]))
    assert findings.loc[findings["check"] == "suspected_split", "date"].tolist() == [
        pd.Timestamp("2011-12-04")
    ]
