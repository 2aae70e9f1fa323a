"""Tiingo's end-of-day prices: as traded, with dividends and splits, and for delisted names too."""

import os
import re
from functools import cached_property
from urllib.parse import quote

import httpx
import numpy as np
import pandas as pd
from pydantic import SecretStr

from forwardcheck.errors import SourceError
from forwardcheck.market.sources.base import PRICES
from forwardcheck.market.sources.pacing import Pace
from forwardcheck.market.sources.service import ServiceSource
from forwardcheck.market.sources.vendor import TIMEOUT, Failed, Limited, Refused, no_history, quoted
from forwardcheck.settings import Settings

KEY_VARIABLE = "TIINGO_API_KEY"
FIELDS = {
    **{name: name for name in (*PRICES, "volume")},
    "adj_close": "adjClose",
    "adj_volume": "adjVolume",
    "dividend": "divCash",
    "split": "splitFactor",
}


def tiingo_source(settings: Settings, pace: Pace | None = None) -> ServiceSource:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch(r"[\w.-]+", key, re.ASCII):
        problem = "holds characters that no key has" if key else "is not set"
        raise SourceError(f"{KEY_VARIABLE} {problem}. Set this variable to your Tiingo account's API token.")
    pace = pace or Pace(settings.tiingo_per_hour, settings.rate_limit_waits)
    return ServiceSource.of(Tiingo(pace, settings.tiingo_url, SecretStr(key)), pace, settings)


class Tiingo:
    name = "Tiingo"
    final_hour = 20.0  # it takes in the exchanges' corrections until then
    as_traded = True
    keeps_delisted = True
    has_indices = False

    def __init__(self, pace: Pace, address: str, key: SecretStr) -> None:
        self._pace, self.address, self._key = pace, address, key

    @cached_property
    def _client(self) -> httpx.Client:
        """The key goes in a header, since addresses end up in logs."""
        headers = {"Authorization": f"Token {self._key.get_secret_value()}"}
        return httpx.Client(base_url=self.address, headers=headers, timeout=TIMEOUT)

    def history(self, ticker: str, start: pd.Timestamp) -> pd.DataFrame:
        self._pace.wait_turn()
        path = f"/tiingo/daily/{quote(ticker, safe='')}/prices"
        try:
            reply = self._client.get(path, params={"startDate": f"{start:%Y-%m-%d}", "format": "json"})
        except httpx.HTTPError as error:  # its text can hold a proxy's password
            raise Failed(f"it could not be reached ({type(error).__name__})") from None
        if reply.status_code == 200 and reply.content.lstrip().startswith(b"["):
            return _parsed(reply)
        if reply.status_code == 404 and re.search(r'"detail".*not found', reply.text, re.I):
            return no_history()
        raise self._refusal(reply)

    def _refusal(self, reply: httpx.Response) -> Exception:
        """Judged by its words first, because Tiingo announces some limits under HTTP 200."""
        words = quoted(reply.text.replace(self._key.get_secret_value(), "***"))
        if "run over your" in words and "hourly" not in words:
            return Refused(f"your plan's quota is used up: {words}")
        if "run over your" in words or reply.status_code == 429:
            return Limited(reply.headers.get("Retry-After"))
        if reply.status_code in (401, 403) and re.search("token|credentials", words, re.I):
            return Refused(f"it refused the key in {KEY_VARIABLE}: {words}")
        if reply.status_code == 200:
            return Failed(f"it sent a message or a page, not bars: {words}")
        return Failed(f"it answered HTTP {reply.status_code}, {words}")


def _parsed(reply: httpx.Response) -> pd.DataFrame:
    try:
        days = sorted(reply.json(), key=lambda day: day["date"])
        # The stamps say midnight UTC, and mean the exchange's own date.
        dates = np.array([day["date"][:10] for day in days], "datetime64[D]").astype("datetime64[us]")
        numbers = {name: np.array([day[field] for day in days], float) for name, field in FIELDS.items()}
        return pd.DataFrame({"date": dates} | numbers)
    except (ValueError, KeyError, TypeError) as error:
        raise Failed(f"its reply was cut short or is no list of bars ({type(error).__name__})") from None
