"""A stand-in for Yahoo's servers, behind the real yfinance. It opens no socket."""

import json
from urllib.parse import parse_qs, unquote, urlsplit

import pandas as pd
import pytest
import requests
import yfinance
from yfinance.data import YfData

from forwardcheck.cache import Cache
from forwardcheck.market.sources.yahoo import YahooSource

ZONE = "America/New_York"


def opening(day):
    return int(pd.Timestamp(f"{day} 09:30", tz=ZONE).timestamp())


def failure(code, description):
    return json.dumps({"chart": {"result": None, "error": {"code": code, "description": description}}})


class Yahoo(requests.adapters.BaseAdapter):
    def __init__(self):
        self.closes = {}  # ticker: {day: split-adjusted close}
        self.splits = {}  # ticker: {day: ratio}
        self.faults = {}  # ticker: replies to give first, each a status and a body, or an exception
        self.asked = []  # ticker and first day of each request for history

    def send(self, request, **_):
        url = urlsplit(request.url)
        response = requests.Response()
        response.url, response.request, response.encoding = request.url, request, "utf-8"
        response.status_code, body = 200, "crumb" if "getcrumb" in url.path else "{}"
        if "/chart/" in url.path:
            response.status_code, body = self.chart(unquote(url.path.rpartition("/")[2]), parse_qs(url.query))
        response._content = body.encode()
        return response

    def chart(self, ticker, query):
        if self.faults.get(ticker):
            fault = self.faults[ticker].pop(0)
            if isinstance(fault, Exception):
                raise fault
            return fault
        first = int(query.get("period1", [0])[0])
        if first or ticker not in self.closes:
            self.asked.append((ticker, str(pd.Timestamp(first, unit="s").date())))
        if ticker not in self.closes:
            return 404, failure("Not Found", "No data found, symbol may be delisted")
        closes = {opening(day): close for day, close in self.closes[ticker].items() if opening(day) >= first}
        today = opening(max(self.closes[ticker]))
        hours = {"timezone": "EST", "start": today, "end": today + 23_400, "gmtoffset": -18_000}
        meta = {
            "currency": "USD",
            "symbol": ticker,
            "instrumentType": "EQUITY",
            "exchangeTimezoneName": ZONE,
            "currentTradingPeriod": dict.fromkeys(["pre", "regular", "post"], hours),
            "validRanges": ["1d", "5d", "max"],
        }
        result = {"meta": meta, "indicators": {"quote": [{}]}}
        if closes:
            prices = list(closes.values())
            quote = dict.fromkeys(["open", "high", "low", "close"], prices)
            quote["volume"] = [price and 1000 for price in prices]
            splits = {
                day: {"date": opening(day), "numerator": ratio, "denominator": 1}
                for day, ratio in self.splits.get(ticker, {}).items()
            }
            result |= {
                "timestamp": list(closes),
                "events": {"splits": splits},
                "indicators": {
                    "quote": [quote],
                    "adjclose": [{"adjclose": [price and price * 0.9 for price in prices]}],
                },
            }
        return 200, json.dumps({"chart": {"result": [result], "error": None}})


@pytest.fixture(scope="session")
def yfinance_cache(tmp_path_factory):
    yfinance.set_tz_cache_location(str(tmp_path_factory.mktemp("yfinance")))


@pytest.fixture
def yahoo(yfinance_cache):
    YfData.cache_get.cache_clear()
    return Yahoo()


@pytest.fixture
def yahoo_source(yahoo, tmp_path):
    session = requests.Session()
    session.trust_env = False
    session.adapters.clear()
    session.mount("", yahoo)
    return YahooSource(Cache(tmp_path / "cache"), session, waits=(0, 0))
