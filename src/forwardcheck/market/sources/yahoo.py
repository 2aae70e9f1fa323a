"""Yahoo Finance through yfinance, with dated S&P 500 membership from the index-constitution package."""

import io
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import index_constitution
import pandas as pd

from forwardcheck import clock
from forwardcheck.cache import Cache
from forwardcheck.errors import SourceError
from forwardcheck.market.actions import apply_actions
from forwardcheck.market.calendar import SETTLING
from forwardcheck.market.sources.base import BAR_COLUMNS, Listing, Request
from forwardcheck.tickers import canonical_ticker

INDEX = "sp500"
WORKERS = 4
OVERLAP = pd.Timedelta(days=21)
LONG_GONE = pd.Timedelta(days=90)
NO_SUCH_BARS = ("No data found", "Data doesn't exist")  # how Yahoo's own explanations begin
TYPES = {
    "date": "datetime64[us]",
    "ticker": "str",
    **dict.fromkeys([*BAR_COLUMNS[2:], "adj_close", "traded_close"], "float64"),
}


class _Pending(Exception):
    """Carries a reply past the cache, since a later one may be more complete."""


@dataclass(frozen=True)
class YahooSource:
    cache: Cache
    session: Any = None  # for yfinance; None leaves the choice to it
    waits: Sequence[float] = (2, 10, 45)  # seconds before each retry

    @property
    def kind(self) -> str:
        return "yahoo"

    def listing(self) -> Listing:
        membership = _membership()
        return Listing(membership, as_of=membership[["start", "end"]].max().max())

    def bars(self, request: Request) -> pd.DataFrame:
        import yfinance

        members = _members_to_ask(request) if request.members else {}
        wanted = members | dict.fromkeys(request.tickers, pd.NaT)
        given_up = threading.Event()

        def pull(ticker: str) -> pd.DataFrame:
            try:
                return _no_bars() if given_up.is_set() else self._pull(ticker, wanted[ticker], request)
            except BaseException:
                given_up.set()
                raise

        hidden, yfinance.config.debug.hide_exceptions = yfinance.config.debug.hide_exceptions, False
        try:
            with ThreadPoolExecutor(WORKERS) as pool:
                bars = pd.concat([_no_bars(), *pool.map(pull, sorted(wanted))], ignore_index=True)
        finally:
            yfinance.config.debug.hide_exceptions = hidden
        if members and bars.empty:
            raise SourceError(f"Yahoo has no bars for any of {len(wanted)} tickers. Run again later.")
        return bars

    def _pull(self, ticker: str, left: pd.Timestamp, request: Request) -> pd.DataFrame:
        if ticker in request.stored:
            bars = self._download(ticker, min(request.stored[ticker], request.end) - OVERLAP)
            return bars[bars["date"] <= request.end]

        def first_pull() -> bytes:
            bars = self._download(ticker, request.start)
            if pd.notna(left) and _is_another_company(ticker, left, bars):
                bars = _no_bars()
            bars = bars[bars["date"] <= request.end]
            complete = bars["date"].max() == request.end and bars.tail(5).notna().all(axis=None)
            if complete or left < request.end - LONG_GONE:
                return bytes(bars.to_parquet())
            raise _Pending(bars)

        key = f"yahoo {ticker} {request.start} {request.end} {left} {clock.now():%G-%V}"
        try:
            return pd.read_parquet(io.BytesIO(self.cache.fetch(key, first_pull)))
        except _Pending as pending:
            return pending.args[0]

    def _download(self, ticker: str, start: pd.Timestamp) -> pd.DataFrame:
        from yfinance.data import YfData

        waits = list(self.waits)
        while True:
            try:
                return _history(ticker, start, self.session)
            except Exception as error:  # yfinance passes on whatever a bad reply makes its parser raise
                YfData.cache_get.cache_clear()  # or it would answer the retry with the same bad reply
                if not waits:
                    raise SourceError(
                        f"Yahoo, asked for {ticker}: {_cause(error)}. Run again later; a first pull resumes."
                    ) from error
                time.sleep(waits.pop(0))


def _no_bars() -> pd.DataFrame:
    return pd.DataFrame(columns=list(TYPES)).astype(TYPES)


def _history(ticker: str, start: pd.Timestamp, session: Any) -> pd.DataFrame:
    """Through today, because as-traded prices need every split since."""
    import yfinance
    from yfinance.exceptions import YFPricesMissingError, YFTzMissingError

    client = yfinance.Ticker(ticker, session=session)
    try:
        try:
            reply = client.history(
                start=f"{start:%Y-%m-%d}", auto_adjust=False, actions=True, repair=False, keepna=True
            )
        except YFTzMissingError:
            client.history(period="5d")  # raised for any error at all; this request shows Yahoo's reason
            raise
    except YFPricesMissingError as error:
        reason = error.yahoo_reason
        if reason.startswith(NO_SUCH_BARS) if reason else client.get_history_metadata().get("symbol"):
            return _no_bars()
        raise
    bars = reply.rename(columns=lambda name: name.lower().replace(" ", "_")).rename(
        columns={"stock_splits": "split"}
    )
    bars = bars.assign(date=reply.index.tz_localize(None).normalize(), ticker=ticker, as_traded=0.0)
    bars["volume"] = bars["volume"].where(bars["close"].notna())  # yfinance writes 0 for an unknown volume
    bars = apply_actions(bars.reset_index(drop=True))[list(TYPES)].astype(TYPES)
    closes = client.get_history_metadata().get("currentTradingPeriod", {}).get("regular", {}).get("end")
    if isinstance(closes, pd.Timestamp) and clock.now() < closes + SETTLING:
        return bars[bars["date"] < closes.tz_localize(None).normalize()]
    return bars


def _cause(error: Exception) -> str:
    if type(error).__name__ == "YFRateLimitError":
        return "its rate limit was reached"
    if (body := getattr(error, "doc", None)) is not None:
        return f"it sent a message or a page, not bars: {' '.join(body.split())[:120]!r}"
    if isinstance(error, OSError):  # its text can hold a proxy's password
        return f"it could not be reached ({type(error).__name__})"
    return f"its reply was unusable ({type(error).__name__}: {str(error)[:160]})"


def _membership() -> pd.DataFrame:
    history = index_constitution.history(INDEX)
    return pd.DataFrame(
        {
            "ticker": history["symbol"].map(canonical_ticker).astype("str"),
            "start": history["opt-in"].astype("datetime64[us]"),
            "end": history["opt-out"].astype("datetime64[us]"),
        }
    )


def _members_to_ask(request: Request) -> dict[str, pd.Timestamp]:
    """Each with the day it left the index, or NaT."""
    spells = _membership().sort_values("end").drop_duplicates("ticker", keep="last")
    left = spells.set_index("ticker")["end"].loc[lambda end: ~(end <= request.start)]
    stored = pd.Series(request.stored, dtype="datetime64[us]").reindex(left.index)
    if stored[left.isna()].notna().mean() > 0.5:  # the members have been pulled before
        long_ago = stored[left.isna()].median() - LONG_GONE
        left = left[~(left < long_ago) | (stored >= long_ago)]
    return dict(left.items())


def _is_another_company(ticker: str, left: pd.Timestamp, bars: pd.DataFrame) -> bool:
    """Whether a former member's symbol began trading after it left, or trades on though it was retired."""
    events = index_constitution.events(region="us")
    retired = events.loc[events["event_type"] == "delisting", "old_symbol"].map(canonical_ticker)
    outlives = bars["date"].max() > events["event_date"].max() + OVERLAP
    return bool(bars["date"].min() >= left or (outlives and ticker in set(retired)))
