"""Each symbol's bars for one request, in as few calls as what is stored or kept allows."""

import numpy as np
import pandas as pd

from forwardcheck.market.sources.base import Request
from forwardcheck.market.sources.memory import Kept, Unfinished
from forwardcheck.market.sources.vendor import Vendor, last_priced

OVERLAP = pd.Timedelta(days=21)  # asked for again, to chain new bars onto old and to see corrections
LONG_GONE = pd.Timedelta(days=90)  # without a bar, after which a series has ended
SAME_BASIS = 1e-6  # Yahoo's adjusted closes differ by up to half of this between requests


class Histories:
    def __init__(self, vendor: Vendor, request: Request, unfinished: Unfinished) -> None:
        self._vendor, self._request, self._unfinished = vendor, request, unfinished

    def kept(self, ticker: str) -> Kept | None:
        return None if ticker in self._request.stored else self._unfinished.get(ticker)

    def is_enough(self, kept: Kept, is_former_member: bool) -> bool:
        """Whether a kept history needs no more days. A bar that was late or empty may have come since."""
        end, history = self._request.end, kept.history
        if is_former_member and not last_priced(history) > kept.end - LONG_GONE:
            return True
        on_last_day = history[history["date"] == end]
        complete = len(on_last_day) > 0 and on_last_day.notna().all(axis=None)
        return bool(kept.end >= end and (complete or last_priced(history) > end + OVERLAP))

    def ask(self, ticker: str) -> pd.DataFrame:
        request = self._request
        if ticker in request.stored:
            return self._vendor.history(ticker, min(request.stored[ticker], request.end) - OVERLAP)
        kept = self.kept(ticker)
        history = None if kept is None else self._topped_up(ticker, kept)
        if history is None:
            history = self._vendor.history(ticker, request.start)
        self._unfinished.keep(ticker, Kept(history, request.end))
        return history

    def _topped_up(self, ticker: str, kept: Kept) -> pd.DataFrame | None:
        """None if a split or dividend has since made the vendor restate the kept days."""
        old = kept.final()
        if pd.isna(last := last_priced(old)):
            return None
        new = self._vendor.history(ticker, last - OVERLAP)
        if new.empty:  # the vendor has dropped the symbol meanwhile
            return old
        seam = new["date"].iloc[0]
        was, now = (bars.loc[bars["date"] == seam, ["close", "adj_close"]].to_numpy() for bars in (old, new))
        if was.shape != now.shape or not np.allclose(was, now, rtol=SAME_BASIS, atol=0):
            return None
        return pd.concat([old[old["date"] < seam], new], ignore_index=True)
