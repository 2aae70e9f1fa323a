"""What the local cache remembers of a vendor. Losing it costs requests, and changes no result."""

import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forwardcheck import clock
from forwardcheck.cache import Cache, sha256
from forwardcheck.market.sources.base import Request

RECHECK = pd.Timedelta(days=180)  # after this, a symbol that had ended is asked for once more


@dataclass(frozen=True)
class Kept:
    history: pd.DataFrame
    end: pd.Timestamp  # its bars are final through this day

    def final(self) -> pd.DataFrame:
        """Later days lose their prices, and keep the splits that earlier prices were restated for."""
        history = self.history.copy()
        history.loc[history["date"] > self.end, history.columns.difference(["date", "split"])] = np.nan
        return history[(history["date"] <= self.end) | ~history["split"].isin([0, 1])]


class Unfinished:
    """The histories of a pull that has not finished, so that a later run can go on with it."""

    def __init__(self, cache: Cache, vendor: str, request: Request) -> None:
        stored = sha256(repr(sorted(request.stored.items())).encode())
        week = f"{clock.now():%G-%V}" if request.for_study else ""
        self._cache, self._pull = cache, f"history {vendor} {request.start} {stored} {week}"

    def get(self, ticker: str) -> Kept | None:
        data = self._cache.get(f"{self._pull} {ticker}")
        if data is None:
            return None
        history = pd.read_parquet(io.BytesIO(data))
        return Kept(history, pd.Timestamp(history.attrs.pop("end")))

    def keep(self, ticker: str, kept: Kept) -> None:
        history = kept.history.copy(deep=False)
        history.attrs = {"end": kept.end.isoformat()}
        self._cache.put(f"{self._pull} {ticker}", history.to_parquet(index=False))

    def forget(self, tickers: Iterable[str]) -> None:
        for ticker in tickers:
            self._cache.drop(f"{self._pull} {ticker}")


class Ended:
    """Former members whose series have ended, each with its last bar, or NaT if the vendor has none."""

    def __init__(self, cache: Cache, vendor: str, request: Request) -> None:
        self._cache, self._request = cache, request
        self._key = f"ended {vendor} {request.start}"

    def exhausted(self) -> set[str]:
        """Those of which the vendor has nothing that is not stored."""
        stored = self._request.stored
        return {
            ticker
            for ticker, note in self._read().items()
            if note["last"] == "NaT" or stored.get(ticker, pd.NaT) >= pd.Timestamp(note["last"])
        }

    def add(self, last_bars: Mapping[str, pd.Timestamp]) -> None:
        if last_bars:
            now = clock.now().isoformat()
            notes = {ticker: {"last": str(last), "seen": now} for ticker, last in last_bars.items()}
            self._cache.put(self._key, json.dumps(self._read() | notes).encode())

    def _read(self) -> dict[str, dict[str, str]]:
        notes = json.loads(self._cache.get(self._key) or "{}")
        since = clock.now() - RECHECK
        return {ticker: note for ticker, note in notes.items() if pd.Timestamp(note["seen"]) > since}
