"""Yahoo Finance, through yfinance."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import pandas as pd
import yfinance
from curl_cffi.requests import Session
from yfinance.data import YfData
from yfinance.exceptions import YFPricesMissingError, YFRateLimitError
from yfinance.scrapers.history import PriceHistory

from forwardcheck.market.sources.pacing import Pace
from forwardcheck.market.sources.service import ServiceSource
from forwardcheck.market.sources.vendor import HISTORY_COLUMNS, TIMEOUT, Failed, Limited, no_history, quoted
from forwardcheck.settings import Settings

NO_SUCH_BARS = ("No data found", "Data doesn't exist")  # how Yahoo's own explanations begin
NEEDS_NEW_COOKIE = (401, 403)
# It only places the first day asked for; each reply names its own zone. Left out, it costs a request.
EARLIEST_ZONE = "Pacific/Auckland"
NAMES = {"Adj Close": "adj_close", "Dividends": "dividend", "Stock Splits": "split"}


def yahoo_source(settings: Settings, pace: Pace | None = None) -> ServiceSource:
    pace = pace or Pace(settings.yahoo_per_hour, settings.rate_limit_waits)
    return ServiceSource.of(Yahoo(pace, settings.yahoo_url), pace, settings)


class Yahoo:
    name = "Yahoo"
    final_hour = 30.0  # an index's volume is a fraction of its final value until the next morning
    as_traded = False
    keeps_delisted = False
    has_indices = True

    def __init__(self, pace: Pace, gateway: str | None) -> None:
        self._pace, self.address = pace, gateway or ""

    @cached_property
    def _session(self) -> "PacedSession":
        return PacedSession(self._pace, self.address)

    @cached_property
    def _connection(self) -> YfData:
        """YfData() is shared by the whole process, where a user's own calls must not get our session."""
        return type.__call__(YfData, session=self._session)

    def history(self, ticker: str, start: pd.Timestamp) -> pd.DataFrame:
        prices = PriceHistory(self._connection, ticker, EARLIEST_ZONE, self._session)
        try:
            with _raising():
                reply = prices.history(
                    start=f"{start:%Y-%m-%d}", auto_adjust=False, repair=False, keepna=True, timeout=TIMEOUT
                )
        except Unknown:
            return no_history()
        except (Failed, Limited):
            raise
        except YFRateLimitError:
            raise Limited from None
        except Exception as error:  # yfinance passes on whatever a bad reply makes its parser raise
            if isinstance(error, YFPricesMissingError) and _means_no_bars(error, prices):
                return no_history()
            raise Failed(_cause(error)) from None
        bars = reply.rename(columns=lambda name: NAMES.get(name, name.lower()))[HISTORY_COLUMNS[1:]]
        bars = bars.astype("float64").reset_index(drop=True)
        bars.insert(0, "date", reply.index.tz_localize(None).normalize().as_unit("us"))
        bars["volume"] = bars["volume"].where(bars["close"].notna())  # yfinance makes an unknown one 0
        return bars[bars["date"] >= start]


class Unknown(Exception):
    """Yahoo says that it has no such bars."""


class PacedSession(Session):  # type: ignore[type-arg]
    """Paces every request, and spares those that yfinance would repeat."""

    def __init__(self, pace: Pace, gateway: str) -> None:
        super().__init__(impersonate="chrome")
        self._pace, self._gateway = pace, gateway
        # Where yfinance cannot keep its cookie on disk, it asks for one before every chart.
        self._cookie_pages: dict[str, Any] = {}

    def get(self, url: str, **options: Any) -> Any:
        if "/chart/" not in url:
            if url not in self._cookie_pages:
                self._cookie_pages[url] = super().get(url, **options)
            return self._cookie_pages[url]
        reply = super().get(url, **options)
        if reply.status_code in NEEDS_NEW_COOKIE:
            self._cookie_pages.clear()
        else:
            _require_chart(reply)
        return reply

    def request(self, method: Any, url: str, *arguments: Any, **options: Any) -> Any:
        if self._gateway:
            url = self._gateway + urlsplit(url)._replace(scheme="", netloc="").geturl()
        self._pace.wait_turn()
        return super().request(method, url, *arguments, **options)


def _require_chart(reply: Any) -> None:
    """Left to yfinance, each of these refusals would be asked for again at once, with a new cookie."""
    if reply.status_code == 429 or b"Too Many Requests" in reply.content[:100]:
        raise Limited(reply.headers.get("Retry-After"))
    if reply.status_code in (400, 404) and any(f'"{words}' in reply.text for words in NO_SUCH_BARS):
        raise Unknown
    if reply.status_code >= 400:
        raise Failed(f"it answered HTTP {reply.status_code}, {quoted(reply.text)}")


@contextmanager
def _raising() -> Iterator[None]:
    """By default yfinance logs an error and returns no bars, which would pass for an unknown symbol."""
    hidden, yfinance.config.debug.hide_exceptions = yfinance.config.debug.hide_exceptions, False
    try:
        yield
    finally:
        yfinance.config.debug.hide_exceptions = hidden


def _means_no_bars(error: YFPricesMissingError, prices: PriceHistory) -> bool:
    """Yahoo said so, or described the symbol and listed no day."""
    if error.yahoo_reason:
        return bool(error.yahoo_reason.startswith(NO_SUCH_BARS))
    return bool(prices.get_history_metadata().get("symbol"))


def _cause(error: Exception) -> str:
    if (body := getattr(error, "doc", None)) is not None:
        return f"it sent a message or a page, not bars: {quoted(body)}"
    if isinstance(error, OSError):  # its text can hold a proxy's password
        return f"it could not be reached ({type(error).__name__})"
    return f"its reply was unusable ({type(error).__name__}: {quoted(str(error))})"
