from dataclasses import replace

import pandas as pd
import pytest

from forwardcheck.errors import InputError, StoreError
from forwardcheck.market.sources import open_source
from forwardcheck.market.sources.base import Request
from forwardcheck.settings import Settings
from tests.vendors import traded

DAYS = ["2024-01-29", "2024-01-30", "2024-01-31"]
REQUEST = Request(pd.Timestamp("2024-01-02"), pd.Timestamp(DAYS[-1]), ("SPY", "^NDX"))
STORED = replace(REQUEST, stored=dict.fromkeys(["AAA", "BBB", "SPY", "^NDX"], pd.Timestamp(DAYS[1])))
NDX = {"^NDX": "yahoo"}


@pytest.fixture(autouse=True)
def market(yahoo, tiingo, index):
    index({"AAA": None, "BBB": None})
    tiingo.bars = dict.fromkeys(["AAA", "BBB", "SPY"], traded(dict.fromkeys(DAYS, 5.0)))
    yahoo.bars = dict.fromkeys(["AAA", "BBB", "SPY", "^NDX"], traded(dict.fromkeys(DAYS, 7.0)))


def opened(borrow, recorded=None, location="tiingo", **options):
    settings = Settings(borrow=borrow, yahoo_per_hour=1e9, tiingo_per_hour=1e9, rate_limit_waits=())
    return open_source(location, settings, recorded, **options)


def closes(delivery):
    return delivery.bars.groupby("ticker")["close"].last().to_dict()


def file_of(path, tickers, days=DAYS):
    bars = traded(dict.fromkeys(days, 9.0)).merge(pd.Series(tickers, name="ticker"), how="cross")
    bars.to_csv(path, index=False)
    return str(path)


def test_borrowed_tickers_come_from_the_second_source_alone(yahoo, tiingo):
    source = opened({"^ndx": "yahoo", "BBB": "yahoo"})
    delivery = source.deliver(REQUEST)
    assert closes(delivery) == {"AAA": 5, "SPY": 5, "BBB": 7, "^NDX": 7}
    assert (set(tiingo.served()), set(yahoo.served())) == ({"AAA", "SPY"}, {"BBB", "^NDX"})
    assert delivery.borrowed == {"BBB": "yahoo", "^NDX": "yahoo"}
    assert delivery.notes[["ticker", "check"]].to_numpy().tolist() == [
        ["BBB", "borrowed"],
        ["^NDX", "borrowed"],
    ]
    assert (source.kind, source.final_hour) == ("tiingo", 30)


def test_a_store_keeps_its_second_source_without_the_setting():
    assert closes(opened({}, NDX).deliver(STORED))["^NDX"] == 7


def test_a_second_sources_fault_costs_only_its_tickers_and_nothing_stands_in(yahoo):
    yahoo.outage = yahoo.LIMITED
    delivery = opened({"BBB": "yahoo"} | NDX).deliver(REQUEST)
    assert closes(delivery) == {"AAA": 5, "SPY": 5}
    unanswered = delivery.notes[delivery.notes["check"] == "unanswered"]
    assert unanswered["ticker"].tolist() == ["BBB", "^NDX"]
    assert unanswered["detail"].str.contains("rate limit").all()


def test_a_recorded_file_that_has_gone_costs_only_its_ticker(tmp_path):
    gone = {"^NDX": str(tmp_path / "ndx.csv")}
    delivery = opened(gone, gone).deliver(STORED)
    assert set(closes(delivery)) == {"AAA", "BBB", "SPY"}
    assert "no such file" in delivery.notes["detail"][0]


@pytest.mark.parametrize(
    ("borrow", "recorded", "ticker", "was", "close"),
    [
        ({"BBB": "yahoo"}, NDX, "BBB", "tiingo", 7),
        ({"BBB": "tiingo"}, {"BBB": "yahoo"} | NDX, "BBB", "yahoo", 5),
    ],
)
def test_a_stored_ticker_changes_source_only_when_that_is_accepted(borrow, recorded, ticker, was, close):
    with pytest.raises(StoreError, match=f"takes {ticker} from {was}.*--accept-change"):
        opened(borrow, recorded).deliver(STORED)
    assert closes(opened(borrow, recorded, may_switch=True).deliver(STORED))[ticker] == close


def test_a_file_lends_only_what_is_named_and_is_recorded_by_its_whole_path(tmp_path, monkeypatch):
    path = file_of(tmp_path / "indices.csv", ["^NDX", "SPY"])
    monkeypatch.chdir(tmp_path)
    delivery = opened({"^NDX": "indices.csv"}).deliver(REQUEST)
    assert closes(delivery) == {"AAA": 5, "BBB": 5, "SPY": 5, "^NDX": 9}
    assert delivery.borrowed == {"^NDX": path}


def test_a_ticker_that_the_second_source_lacks_is_noted(tmp_path):
    notes = opened({"^NDX": file_of(tmp_path / "indices.csv", ["NDX"])}).deliver(REQUEST).notes
    assert notes["check"].tolist() == ["unanswered", "borrowed"]


def test_borrowed_bars_do_not_run_past_a_users_files(tmp_path):
    delivery = opened(NDX, location=file_of(tmp_path / "bars.csv", ["AAA"], DAYS[:2])).deliver(REQUEST)
    assert delivery.bars.groupby("ticker").size().to_dict() == {"AAA": 2, "^NDX": 2}


@pytest.mark.parametrize(("second", "message"), [("yaho", "no such file"), ("simulated", "cannot take")])
def test_a_mistaken_second_source_is_refused_before_any_request(second, message):
    with pytest.raises(InputError, match=f"borrow: .*{message}"):
        opened({"^NDX": second})
