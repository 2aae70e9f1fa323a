"""Yahoo and Tiingo on loopback: they pace, refuse and fail as their users report."""

import json
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import pandas as pd

PRICES = ["open", "high", "low", "close"]
ZONE = "America/New_York"
KEY = "0123456789abcdef-test"


class Reply(NamedTuple):
    status: int
    body: str
    headers: tuple = ()


HANG_UP = Reply(0, "")


class Asked(NamedTuple):
    ticker: str
    start: str
    status: int


class Stopwatch:
    """Time that passes only by sleeping."""

    def __init__(self):
        self.seconds, self.slept = 0.0, []

    def now(self):
        return self.seconds

    def sleep(self, seconds):
        self.seconds += seconds
        self.slept.append(seconds)


def traded(closes, **actions):
    """Bars as traded, from {day: close}. `split` and `dividend` are {day: size}."""
    bars = pd.DataFrame({"date": pd.to_datetime(list(closes))})
    bars[PRICES] = np.array([list(closes.values())] * 4, float).T
    bars["volume"] = np.where(bars["close"].isna(), np.nan, 1000.0)
    for name, sizes in actions.items():
        bars[name] = [sizes.get(day, np.nan) for day in closes]
    return bars


def _later(factors):
    return np.append(np.cumprod(factors[::-1])[::-1][1:], 1.0)


def _restated(bars):
    """Each column as an array, with the factors by which later splits and dividends restate each day."""
    columns = {name: bars[name].to_numpy() for name in bars}
    split = np.nan_to_num(columns.get("split", np.ones(len(bars))), nan=1.0)
    dividend = np.nan_to_num(columns.get("dividend", np.zeros(len(bars))))
    paid = np.nan_to_num(1 / (1 + dividend / columns["close"]), nan=1.0)
    return columns | {"split": split, "dividend": dividend, "shares": _later(split), "paid": _later(paid)}


def _numbers(values):
    return [None if value != value else value for value in values.tolist()]


class Service:
    def __init__(self):
        self.bars = {}  # a ticker -> its bars as traded
        self.today = pd.Timestamp.max  # later bars do not exist yet
        self.faults = {}  # a ticker -> replies to give first
        self.outage = None  # the reply to every request for bars
        self.limits = {}  # after this many requests for bars -> seconds of refusals
        self.least_gap = 0  # seconds; a quicker request is refused
        self.now = lambda: 0.0
        self.on_request = lambda: None
        self.asked, self.times, self.paths = [], [], []
        self._refusing_until = -np.inf

    def served(self):
        return Counter(each.ticker for each in self.asked if each.status == 200)

    def answer(self, target, headers):
        url, now = urlsplit(target), self.now()
        too_soon = bool(self.times) and now - self.times[-1] < self.least_gap - 1e-9
        self.times.append(now)
        self.paths.append(target)
        wanted = self.wanted(unquote(url.path), parse_qs(url.query), headers)
        if isinstance(wanted, Reply):
            return wanted
        ticker, start = wanted
        self.on_request()
        if len(self.asked) in self.limits:
            self._refusing_until = now + self.limits.pop(len(self.asked))
        if too_soon or now < self._refusing_until:
            reply = self.LIMITED
        elif self.outage or self.faults.get(ticker):
            reply = self.outage or self.faults[ticker].pop(0)
        elif ticker not in self.bars:
            reply = self.unknown(ticker)
        else:
            bars = self.bars[ticker]
            bars = _restated(bars[bars["date"].to_numpy() <= self.today])
            since = bars["date"] >= start
            body = self.body(ticker, {name: values[: len(since)][since] for name, values in bars.items()})
            reply = Reply(200, json.dumps(body))
        self.asked.append(Asked(ticker, f"{start:%Y-%m-%d}", reply.status))
        return reply


class Yahoo(Service):
    LIMITED = Reply(429, "Too Many Requests\r\n")

    @staticmethod
    def error(status, description):
        return Reply(status, json.dumps({"chart": {"result": None, "error": {"description": description}}}))

    def wanted(self, path, query, headers):
        if "/chart/" not in path:
            return Reply(200, "crumb" if "getcrumb" in path else "<html></html>")
        first = pd.Timestamp(int(query["period1"][0]), unit="s")
        return path.rpartition("/")[2], first.ceil("D")

    def unknown(self, ticker):
        return self.error(404, "No data found, symbol may be delisted")

    def body(self, ticker, bars):
        meta = {"currency": "USD", "symbol": ticker, "instrumentType": "EQUITY", "exchangeTimezoneName": ZONE}
        result = {"meta": meta, "indicators": {"quote": [{}]}}
        if len(bars["date"]):
            stamps = (bars["date"].astype("datetime64[s]").astype(int) + 52_200).tolist()  # 14:30 UTC
            quote = {name: _numbers(bars[name] / bars["shares"]) for name in PRICES}
            quote["volume"] = _numbers(bars["volume"] * bars["shares"])
            adjusted = _numbers(bars["close"] / bars["shares"] * bars["paid"])
            splits = zip(stamps, bars["split"], strict=True)
            dividends = zip(stamps, bars["dividend"] / bars["shares"], strict=True)
            events = {
                "splits": {at: {"date": at, "numerator": n, "denominator": 1} for at, n in splits if n != 1},
                "dividends": {at: {"date": at, "amount": cash} for at, cash in dividends if cash},
            }
            indicators = {"quote": [quote], "adjclose": [{"adjclose": adjusted}]}
            result |= {"timestamp": stamps, "events": events, "indicators": indicators}
        return {"chart": {"result": [result], "error": None}}


class Tiingo(Service):
    LIMITED = Reply(429, json.dumps({"detail": "Error: You have run over your hourly request allocation."}))

    def wanted(self, path, query, headers):
        if headers.get("Authorization") != f"Token {KEY}":
            return Reply(403, json.dumps({"detail": "Invalid token."}))
        return path.split("/")[3], pd.Timestamp(query["startDate"][0])

    def unknown(self, ticker):
        return Reply(404, json.dumps({"detail": f"Error: Ticker '{ticker}' not found"}))

    def body(self, ticker, bars):
        columns = {name: bars[name] for name in (*PRICES, "volume")} | {
            "adjClose": bars["close"] / bars["shares"] * bars["paid"],
            "adjVolume": bars["volume"] * bars["shares"],
            "divCash": bars["dividend"],
            "splitFactor": bars["split"],
        }
        dates = [f"{day}T00:00:00.000Z" for day in bars["date"].astype("datetime64[D]")]
        rows = zip(dates, *map(_numbers, columns.values()), strict=True)
        return [dict(zip(["date", *columns], row, strict=True)) for row in rows]


@contextmanager
def serving(service):
    """Gives the service, with its `url`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = service.answer(self.path, self.headers)
            if reply == HANG_UP:
                return
            self.send_response(reply.status)
            for header in (*reply.headers, ("Content-Length", len(reply.body.encode()))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a killed client hangs up
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        service.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield service
        finally:
            server.shutdown()
