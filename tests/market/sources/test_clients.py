"""What Yahoo's and Tiingo's replies mean."""

import json
import logging
import traceback

import numpy as np
import pandas as pd
import pytest
import yfinance
from yfinance.data import YfData

from forwardcheck.errors import InputError, SourceError
from forwardcheck.market.sources import open_source
from forwardcheck.market.sources.base import Request
from forwardcheck.market.stored import normalise
from forwardcheck.settings import Settings, load_settings
from tests.vendors import HANG_UP, KEY, Reply, Yahoo, traded

WEEK = {"2024-01-29": 50.0, "2024-01-30": 51.0, "2024-01-31": 52.0}
START, END = pd.Timestamp("2018-01-01"), pd.Timestamp("2024-01-31")


def named(*tickers, **more):
    return Request(START, END, tickers, members=False, **more)


def recorded(service, real_data, name):
    service.faults["AAA"] = [Reply(200, (real_data / "recorded" / name).read_text())]
    return service.source().bars(named("AAA")).set_index("date")


def test_yahoos_real_reply_across_a_split(yahoo, real_data):
    bars = recorded(yahoo, real_data, "yahoo_NVDA_split.json")
    assert (len(bars), f"{bars.index[0]:%F}", f"{bars.index[-1]:%F}") == (252, "2021-02-01", "2022-01-28")
    around = bars.loc["2021-07-19":"2021-07-20"]
    assert (around["traded_close"] / around["close"]).tolist() == pytest.approx([4, 1])
    assert around["adj_close"].pct_change().iloc[-1] == pytest.approx(186.12 / (751.19 / 4) - 1, abs=1e-5)


def test_yahoos_real_reply_with_dividends(yahoo, real_data):
    bars = recorded(yahoo, real_data, "yahoo_MSFT_dividends.json")
    paid = (bars["adj_close"].pct_change() - bars["close"].pct_change()) * bars["close"].shift()
    assert paid[paid.abs() > 0.01].rename(lambda day: f"{day:%F}").to_dict() == pytest.approx(
        {"2021-02-17": 0.56, "2021-05-19": 0.56, "2021-08-18": 0.56, "2021-11-17": 0.62}, abs=0.005
    )


def test_tiingos_real_reply(tiingo, real_data):
    bars = recorded(tiingo, real_data, "tiingo_prices.json")
    assert (len(bars), f"{bars.index[0]:%F}", f"{bars.index[-1]:%F}") == (10, "2018-01-05", "2018-01-19")
    first = bars.iloc[0][["open", "high", "low", "close", "volume", "adj_close", "traded_close"]]
    assert first.tolist() == [1103.45, 1113.58, 1101.8, 1110.29, 1493389, 1110.29, 1110.29]


def test_splits_and_dividends_give_total_returns_and_as_traded_prices(service):
    closes = {"2024-01-29": 200.0, "2024-01-30": 51.0, "2024-01-31": 50.49, "2024-02-01": 25.0}
    splits = {"2024-01-30": 4, "2024-02-01": 2}
    service.bars["BRK-B"] = traded(closes, split=splits, dividend={"2024-01-31": 0.51})
    stored = normalise(service.source().bars(named("BRK-B")))
    assert stored["close"].pct_change().iloc[1:].tolist() == pytest.approx([0.02, 0], abs=1e-9)
    assert stored["traded_close"].tolist() == pytest.approx([200, 51, 50.49])
    assert stored["dollar_volume"].tolist() == pytest.approx([200_000, 51_000, 50_490])


def test_a_day_without_prices_stays_a_row(service):
    service.bars["AAA"] = traded(WEEK | {"2024-01-31": None})
    last = service.source().bars(named("AAA")).iloc[-1]
    np.testing.assert_equal([last["date"], last["close"], last["volume"]], [END, np.nan, np.nan])


def test_a_live_an_ended_and_an_unknown_symbol_cost_one_request_each(service):
    service.bars = {"AAA": traded(WEEK), "ENDED": traded({"2017-01-03": 5.0})}
    assert set(service.source().bars(named("AAA", "ENDED", "UNKNOWN"))["ticker"]) == {"AAA"}
    assert [each.ticker for each in service.asked] == ["AAA", "ENDED", "UNKNOWN"]
    assert len(service.paths) <= 3 + 2  # Yahoo's cookie and crumb


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Reply(200, "Daily quota exceeded"), "a message or a page.*Daily quota exceeded"),
        (Reply(200, "<html>Will be right back</html>"), "Will be right back|CURRENTLY DOWN"),
        (Reply(200, ""), "a message or a page"),
        (Reply(200, '[{"date": "2024-01-29T00:00:00.000Z", "clo'), "a message or a page|cut short"),
        (Reply(404, "<html>Page not found</html>"), "HTTP 404"),
        (Reply(401, json.dumps({"finance": {"error": {"code": "Unauthorized"}}})), "unusable|HTTP 401"),
        (Yahoo.error(500, "Internal Server Error"), "HTTP 500.*Internal Server"),
        (HANG_UP, "could not be reached"),
    ],
)
def test_a_fault_is_tried_again_and_never_taken_for_an_unknown_symbol(service, fault, message):
    service.bars["AAA"], service.outage = traded(WEEK), fault
    source = service.source()
    with pytest.raises(SourceError, match=f"asked for AAA.*({message})"):
        source.bars(named("AAA"))
    service.outage, service.faults["AAA"] = None, [fault] * 2
    assert len(source.bars(named("AAA"))) == 3


def test_a_users_own_yfinance_is_left_as_it_was(yahoo):
    yahoo.bars["AAA"] = traded(WEEK)
    session = YfData()._session
    yahoo.source().bars(named("AAA"))
    assert YfData()._session is session
    assert yfinance.config.debug.hide_exceptions


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(403, f'{{"detail": "Invalid token {KEY}."}}'), "refused the key in TIINGO_API_KEY"),
        (Reply(200, f"{KEY}: You have run over your 500 symbol look up for this month."), "quota is used up"),
        (Reply(429, '{"detail": "Error: You have run over your daily request allocation."}'), "used up"),
    ],
)
def test_what_no_wait_can_mend_ends_a_pull_at_once_and_the_key_is_never_shown(tiingo, reply, message, caplog):
    tiingo.outage = reply
    caplog.set_level(logging.DEBUG)
    source = tiingo.source()
    with pytest.raises(SourceError, match=message) as raised:
        source.bars(named("AAA", "BBB"))
    assert len(tiingo.asked) == 1
    shown = [*traceback.format_exception(raised.value), caplog.text, *tiingo.paths, repr(vars(source.vendor))]
    assert KEY not in "".join(shown)


def test_tiingos_hourly_limit_under_http_200_is_waited_out(tiingo, watch):
    tiingo.bars["AAA"], tiingo.faults["AAA"] = traded(WEEK), [tiingo.LIMITED._replace(status=200)]
    assert len(tiingo.source().bars(named("AAA"))) == 3
    assert watch.slept == [60]


@pytest.mark.parametrize(("key", "message"), [("", "is not set"), ("two\nlines", "holds characters")])
def test_tiingo_needs_a_key(tiingo, monkeypatch, key, message):
    monkeypatch.setenv("TIINGO_API_KEY", key)
    with pytest.raises(SourceError, match=f"^TIINGO_API_KEY {message}[^\n]*$"):
        open_source("tiingo", Settings())


@pytest.mark.parametrize("address", ["http://gateway.example", "https://me:hidden@gateway.example", "tiingo"])
def test_a_key_is_not_sent_in_the_clear(address):
    with pytest.raises(InputError, match="tiingo_url: give an https"):
        load_settings(tiingo_url=address)


def test_each_service_says_when_its_day_is_final(yahoo, tiingo):
    assert [open_source(name, Settings()).final_hour for name in ("yahoo", "tiingo")] == [30, 20]
