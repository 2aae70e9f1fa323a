"""A user's dated answers to findings: splits, closures, renames, delisting prices and moves that were real."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.market.sources.base import PRICES

SETTLEMENT_TYPES = {
    "date": "datetime64[us]",
    "ticker": "str",  # empty for a closure
    "kind": "str",
    "value": "float64",  # a split's new shares per old one, or a delisting's price per share
    "new_ticker": "str",  # a rename's value; else empty
    "reason": "str",
}


def no_settlements() -> pd.DataFrame:
    return pd.DataFrame(columns=list(SETTLEMENT_TYPES)).astype(SETTLEMENT_TYPES)


def quoted_close(bars: pd.DataFrame) -> pd.Series:
    """The close as traded where that is known, else as the vendor showed it before dividends."""
    shown = bars["dollar_volume"] / bars["volume"]
    return bars["traded_close"].fillna(shown.where(np.isfinite(shown) & (shown > 0))).fillna(bars["close"])


def _of_kind(settlements: pd.DataFrame, kind: str) -> pd.DataFrame:
    return settlements[settlements["kind"] == kind].sort_values("date", kind="stable")


def current_tickers(tickers: pd.Series, dates: pd.Series, settlements: pd.DataFrame) -> pd.Series:
    """The panel's name for each ticker as it was used on its date. A renamed name goes by its latest symbol."""
    for rename in _of_kind(settlements, "rename").itertuples():
        tickers = tickers.mask((tickers == rename.ticker) & ~(dates >= rename.date), rename.new_ticker)
    return tickers


def _rebase(bars: pd.DataFrame, rows: pd.Series, price: float, shares: float) -> pd.DataFrame:
    scaled = {column: bars[column].mask(rows, bars[column] * price) for column in PRICES}
    return bars.assign(**scaled, volume=bars["volume"].mask(rows, bars["volume"] * shares))


def _join(bars: pd.DataFrame, date: pd.Timestamp, old: str, new: str) -> pd.DataFrame:
    """`old` before `date` and `new` from it, as one series on the old one's basis."""
    before = bars["date"] < date
    earlier, later = (bars["ticker"] == old) & before, (bars["ticker"] == new) & ~before
    if not earlier.any():
        return bars
    priced = (bars["close"] > 0) & (bars["close"] < np.inf)
    if (earlier & priced).any() and (later & priced).any():
        seam = pd.concat(
            [bars[earlier & priced].nlargest(1, "date"), bars[later & priced].nsmallest(1, "date")]
        )
        old_basis, new_basis = seam["close"] / quoted_close(seam)
        bars = _rebase(bars, later, old_basis / new_basis, 1.0)
    # What the new symbol shows for earlier days is a copy, or another company's.
    kept = ~((bars["ticker"] == new) & before)
    return bars.assign(ticker=bars["ticker"].mask(earlier, new))[kept]


def settle(
    bars: pd.DataFrame, membership: pd.DataFrame | None, days: pd.DatetimeIndex, settlements: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame | None, pd.DatetimeIndex]:
    """Stored bars, membership and sessions with the closures, splits and renames applied."""
    if settlements.empty:
        return bars, membership, days
    closed = _of_kind(settlements, "closure")["date"]
    bars = bars[~bars["date"].isin(closed)]
    for rename in _of_kind(settlements, "rename").itertuples():
        bars = _join(bars, rename.date, rename.ticker, rename.new_ticker)
    splits = _of_kind(settlements, "split")
    for ticker, date, ratio in zip(
        current_tickers(splits["ticker"], splits["date"], settlements),
        splits["date"],
        splits["value"],
        strict=True,
    ):
        bars = _rebase(bars, (bars["ticker"] == ticker) & (bars["date"] >= date), ratio, 1 / ratio)
    if membership is not None:
        membership = membership.assign(
            ticker=current_tickers(membership["ticker"], membership["start"], settlements)
        )
    return bars.reset_index(drop=True), membership, days[~days.isin(closed)]
