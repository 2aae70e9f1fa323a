"""A user's dated answers to findings: splits, closures, renames, delisting prices and real moves."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from forwardcheck.market.sources.base import PRICES
from forwardcheck.readers.cells import read_numbers, read_text, refuse_any
from forwardcheck.readers.tables import DATE, TICKER, UNSETTLED, Column, Spelling, naming, read_table
from forwardcheck.tickers import canonical_ticker

SETTLEMENT_TYPES = {
    "date": "datetime64[us]",
    "ticker": "str",  # empty for a closure
    "kind": "str",
    "value": "float64",  # a split's new shares per old one, or a delisting's price per share
    "new_ticker": "str",  # a rename's value; else empty
    "reason": "str",
}
KINDS = ["split", "closure", "rename", "delisting", "real"]
COLUMNS = [
    DATE,
    replace(TICKER, required=False, key=False),
    Column("kind", "text", ("type",), key=True),
    Column("value", "text", required=False),
    Column("reason", "text", ("note", "comment"), key=True),
]


def no_settlements() -> pd.DataFrame:
    return pd.DataFrame(columns=list(SETTLEMENT_TYPES)).astype(SETTLEMENT_TYPES)


def read_settlements(path: Path, spelling: Spelling = UNSETTLED) -> pd.DataFrame:
    rows = read_table(path, COLUMNS, spelling).reindex(columns=[each.name for each in COLUMNS], fill_value="")
    rows = rows.astype({"ticker": "str", "value": "str"}).assign(kind=rows["kind"].str.lower())
    kind, ticker, text = rows["kind"], rows["ticker"], rows["value"]
    split, closure, rename, delisting, real = (kind == each for each in KINDS)
    with naming(path):
        refuse_any(~kind.isin(KINDS), kind, f"is no kind of settlement. Use one of {', '.join(KINDS)}.")
        refuse_any(closure & (ticker != ""), ticker, "cannot close alone. Leave a closure's ticker empty.")
        refuse_any(~closure & (ticker == ""), kind, "needs a ticker. Fill it in.")
        refuse_any((closure | real) & (text != ""), text, "has no meaning for this kind. Leave it empty.")
        splits_as = "is not a split's new shares per old share. Write 2 for 2-for-1, and 0.1 for 1-for-10."
        refuse_any(split & text.str.contains("[:/%]|for"), text, splits_as)
        refuse_any(delisting & text.str.contains("%"), text, "is not a price. Give what one share paid.")
        [value] = read_numbers([text.where(split | delisting, "")], spelling.decimal_comma)
        refuse_any(split & ~value.between(0, np.inf, "neither"), text, splits_as)
        refuse_any(
            delisting & ~value.between(0, np.inf, "left"),
            text,
            "is not a price. Give what one share paid, or 0.",
        )
        new = read_text(text.where(rename, ""), canonical_ticker)
        refuse_any(rename & ((new == "") | (new == ticker)), text, "is no new ticker. Give the new symbol.")
        keys = ["date", "ticker", "kind"]
        refuse_any(rows.duplicated(keys), kind, "repeats an earlier row's date, ticker and kind. Keep one.")
    rows = rows.assign(value=value, new_ticker=new)[list(SETTLEMENT_TYPES)]
    return rows.astype(SETTLEMENT_TYPES).sort_values(keys, ignore_index=True)


def quoted_close(bars: pd.DataFrame) -> pd.Series:
    """The close as traded where that is known, else as the vendor showed it before dividends."""
    shown = bars["dollar_volume"] / bars["volume"]
    return bars["traded_close"].fillna(shown.where(np.isfinite(shown) & (shown > 0))).fillna(bars["close"])


def _of_kind(settlements: pd.DataFrame, kind: str) -> pd.DataFrame:
    return settlements[settlements["kind"] == kind].sort_values("date", kind="stable")


def current_tickers(tickers: pd.Series, dates: pd.Series, settlements: pd.DataFrame) -> pd.Series:
    """The panel's name for each ticker as it was used on its date. A company goes by its latest symbol."""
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
