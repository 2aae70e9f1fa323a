import json
import zlib
from datetime import UTC, datetime

import index_constitution
import numpy as np
import pandas as pd
import pytest
import requests

from forwardcheck import clock
from forwardcheck.errors import SourceError
from forwardcheck.market.sources.base import Request

WEEK = {"2024-01-29": 50.0, "2024-01-30": 51.0, "2024-01-31": 52.0}
START, END = pd.Timestamp("2020-01-01"), pd.Timestamp("2024-01-31")
LIMITED = (429, "Too Many Requests")


def named(*tickers, **more):
    return Request(START, END, tickers, members=False, **more)


@pytest.fixture
def index(monkeypatch):
    def index(**left):
        history = pd.DataFrame(
            {
                "symbol": list(left),
                "opt-in": pd.Timestamp("2000-01-03"),
                "opt-out": pd.to_datetime(list(left.values())),
            }
        )
        monkeypatch.setattr(index_constitution, "history", lambda _: history)

    return index


def test_membership_is_dated_and_in_yahoos_spelling(yahoo_source):
    listing = yahoo_source.listing()
    members = listing.membership.set_index("ticker")
    assert members.loc["TSLA", "start"] == pd.Timestamp("2020-12-21")
    assert "BRK-B" in members.index
    assert 495 < members["end"].isna().sum() < 510
    assert listing.as_of >= members["start"].max()


def test_as_traded_prices_undo_splits_after_the_requested_end(yahoo, yahoo_source):
    yahoo.closes["^NDX"] = WEEK | {"2024-02-01": 53.0}
    yahoo.splits["^NDX"] = {"2024-02-01": 4}
    bars = yahoo_source.bars(named("^NDX"))
    assert bars["date"].tolist() == pd.to_datetime(list(WEEK)).tolist()
    assert bars["traded_close"].tolist() == [200, 204, 208]
    assert bars["adj_close"].tolist() == pytest.approx(bars["close"] * 0.9)


def test_a_stored_ticker_is_pulled_with_an_overlap_and_never_from_the_cache(yahoo, yahoo_source):
    yahoo.closes["AAA"] = WEEK
    for _ in range(2):
        yahoo_source.bars(named("AAA", stored={"AAA": pd.Timestamp("2024-01-30")}))
    assert yahoo.asked == [("AAA", "2024-01-09")] * 2


def test_a_day_without_prices_stays_a_row_and_is_pulled_again(yahoo, yahoo_source):
    yahoo.closes["AAA"] = WEEK | {"2024-01-31": None}
    np.testing.assert_equal(
        yahoo_source.bars(named("AAA")).iloc[-1][["close", "volume"]].tolist(), [np.nan] * 2
    )
    yahoo.closes["AAA"] = WEEK
    assert yahoo_source.bars(named("AAA"))["close"].tolist() == [50, 51, 52]


def test_an_unfinished_day_is_neither_delivered_nor_cached(yahoo, yahoo_source, monkeypatch):
    yahoo.closes["AAA"] = WEEK
    for hour, closes in [(16, [50, 51]), (22, [50, 51, 52])]:
        monkeypatch.setattr(clock, "now", lambda hour=hour: datetime(2024, 1, 31, hour, tzinfo=UTC))
        assert yahoo_source.bars(named("AAA"))["close"].tolist() == closes


def test_a_first_pull_resumes_after_a_rate_limit(yahoo, yahoo_source):
    yahoo.closes = {"AAA": WEEK, "BBB": WEEK}
    yahoo.faults["BBB"] = [LIMITED] * 99
    with pytest.raises(SourceError, match="BBB: its rate limit was reached"):
        yahoo_source.bars(named("AAA", "BBB"))
    yahoo.faults.clear()
    assert len(yahoo_source.bars(named("AAA", "BBB"))) == 6
    assert [ticker for ticker, _ in yahoo.asked] == ["AAA", "BBB"]


@pytest.mark.parametrize("seen_before", [False, True])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (LIMITED, "rate limit"),
        ((200, "Daily quota exceeded"), "a message or a page.*Daily quota exceeded"),
        ((200, "<html>Will be right back</html>"), "Will be right back|CURRENTLY DOWN"),
        ((200, ""), "a message or a page"),
        ((401, json.dumps({"finance": {"error": {"code": "Unauthorized"}}})), "unusable"),
        (
            (500, json.dumps({"chart": {"error": {"description": "Internal Server Error"}}})),
            "Internal Server",
        ),
        (requests.ConnectionError("no route"), "could not be reached"),
    ],
)
def test_a_fault_is_retried_and_never_taken_for_an_unknown_ticker(
    yahoo, yahoo_source, request, fault, message, seen_before
):
    ticker = f"T{zlib.crc32(request.node.name.encode())}"  # yfinance remembers the zones of tickers
    yahoo.closes[ticker] = WEEK
    pull = named(ticker, stored={ticker: END})
    if seen_before:
        yahoo_source.bars(pull)
    yahoo.faults[ticker] = [fault] * 99
    with pytest.raises(SourceError, match=message):
        yahoo_source.bars(pull)
    yahoo.faults[ticker] = [fault] * 2
    assert len(yahoo_source.bars(pull)) == 3


def test_unknown_and_ended_tickers_have_no_bars(yahoo, yahoo_source):
    yahoo.closes = {"AAA": WEEK, "ENDED": {"2019-01-02": 5.0}}
    assert set(yahoo_source.bars(named("AAA", "ENDED", "UNKNOWN"))["ticker"]) == {"AAA"}


def test_no_bars_for_any_member_is_an_outage(yahoo_source, index):
    index(AAA=None)
    with pytest.raises(SourceError, match="no bars for any"):
        yahoo_source.bars(Request(START, END))


def test_long_gone_members_are_asked_for_once(yahoo, yahoo_source, index):
    index(AAA=None, EARLY="2015-01-02", GONE="2021-01-04", TRADING="2021-01-04", LATELY="2024-01-02")
    yahoo.closes = dict.fromkeys(["AAA", "TRADING"], {"2020-01-02": 9.0} | WEEK)
    yahoo_source.bars(Request(START, END, stored={"^NDX": END}))
    assert {ticker for ticker, _ in yahoo.asked} == {"AAA", "GONE", "TRADING", "LATELY"}
    yahoo.asked.clear()
    yahoo_source.bars(Request(START, END + pd.Timedelta(days=1), stored={"AAA": END, "TRADING": END}))
    assert {ticker for ticker, _ in yahoo.asked} == {"AAA", "TRADING", "LATELY"}


def test_a_former_members_symbol_in_other_hands_is_left_out(yahoo, yahoo_source, index, monkeypatch):
    index(AAA=None, REUSED="2021-01-04", RETIRED="2021-01-04")
    events = pd.DataFrame(
        {"event_date": [pd.Timestamp("2021-01-04")], "event_type": "delisting", "old_symbol": "RETIRED"}
    )
    monkeypatch.setattr(index_constitution, "events", lambda region: events)
    yahoo.closes = {"AAA": WEEK, "REUSED": WEEK, "RETIRED": {"2020-01-02": 9.0} | WEEK}
    assert set(yahoo_source.bars(Request(START, END))["ticker"]) == {"AAA"}
    assert "REUSED" in set(yahoo_source.bars(Request(START, END, ("REUSED",)))["ticker"])
