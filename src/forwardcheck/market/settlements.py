"""Dated answers to findings: splits, spin-offs, closures, renames, delisting prices and real moves."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from forwardcheck.market.compact import EVERY_ROW, compact
from forwardcheck.market.sources.base import PRICES
from forwardcheck.market.stored import ACTION_COLUMNS, STORED_COLUMNS
from forwardcheck.readers.cells import read_numbers, read_text, refuse_any
from forwardcheck.readers.tables import DATE, TICKER, UNSETTLED, Column, Spelling, naming, read_table
from forwardcheck.tickers import canonical_ticker

SETTLEMENT_TYPES = {
    "date": "datetime64[us]",
    "ticker": "str",  # empty for a closure
    "kind": "str",
    "value": "float64",  # a split's new shares per old one, or what one share got in a spin-off or delisting
    "new_ticker": "str",  # a rename's value; else empty
    "reason": "str",
}
KINDS = ["split", "spinoff", "closure", "rename", "delisting", "real"]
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
    rows = rows.astype({"ticker": "str", "value": "str"}).assign(
        kind=rows["kind"].str.lower().str.replace(r"[- _]", "", regex=True)
    )
    kind, ticker, text = rows["kind"], rows["ticker"], rows["value"]
    split, spinoff, closure, rename, delisting, real = (kind == each for each in KINDS)
    with naming(path):
        refuse_any(~kind.isin(KINDS), kind, f"is no kind of settlement. Use one of {', '.join(KINDS)}.")
        refuse_any(closure & (ticker != ""), ticker, "cannot close alone. Leave a closure's ticker empty.")
        refuse_any(~closure & (ticker == ""), kind, "needs a ticker. Fill it in.")
        refuse_any((closure | real) & (text != ""), text, "has no meaning for this kind. Leave it empty.")
        splits_as = "is not a split's new shares per old share. Write 2 for 2-for-1, and 0.1 for 1-for-10."
        refuse_any(split & text.str.contains("[:/%]|for"), text, splits_as)
        refuse_any(delisting & text.str.contains("%"), text, "is not a price. Give what one share paid.")
        spun_off = "is not a spin-off's worth. Give what one share received, in money, as in 12.50."
        refuse_any(spinoff & text.str.contains("[:/%]|for"), text, spun_off)
        [value] = read_numbers([text.where(split | spinoff | delisting, "")], spelling.decimal_comma)
        refuse_any(split & ~value.between(0, np.inf, "neither"), text, splits_as)
        refuse_any(spinoff & ~value.between(0, np.inf, "neither"), text, spun_off)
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


def _restate(bars: pd.DataFrame, rows: pd.Series, price: float, shares: float) -> pd.DataFrame:
    """Rebases `rows`. What the source says of the first one's return no longer counts as evidence."""
    first = rows & (bars["date"] == bars["date"][rows].min())
    cleared = {column: bars[column].mask(first) for column in bars.columns.intersection(ACTION_COLUMNS)}
    return _rebase(bars, rows, price, shares).assign(**cleared)


def _spin_off(bars: pd.DataFrame, ticker: str, date: pd.Timestamp, worth: float) -> pd.DataFrame:
    """The return into `date` becomes the quoted close plus `worth`, over the quoted close before."""
    later = (bars["ticker"] == ticker) & (bars["date"] >= date)
    seam = _seam(bars, (bars["ticker"] == ticker) & ~later, later)
    if seam is None:
        return bars
    (quoted_before, quoted), (stored_before, stored) = quoted_close(seam), seam["close"]
    true_move, stored_move = (quoted + worth) / quoted_before, stored / stored_before
    return _restate(bars, later, true_move / stored_move, 1.0)


def _seam(bars: pd.DataFrame, earlier: pd.Series, later: pd.Series) -> pd.DataFrame | None:
    """The last of the `earlier` bars and the first of the `later` that have a close, if both exist."""
    priced = (bars["close"] > 0) & (bars["close"] < np.inf)
    seam = pd.concat([bars[earlier & priced].nlargest(1, "date"), bars[later & priced].nsmallest(1, "date")])
    return seam if len(seam) == 2 else None


def _join(bars: pd.DataFrame, date: pd.Timestamp, old: str, new: str) -> pd.DataFrame:
    """`old` before `date` and `new` from it, as one series on the old one's basis."""
    before = bars["date"] < date
    earlier, later = (bars["ticker"] == old) & before, (bars["ticker"] == new) & ~before
    if not earlier.any():
        return bars
    if (seam := _seam(bars, earlier, later)) is not None:
        old_basis, new_basis = seam["close"] / quoted_close(seam)
        bars = _rebase(bars, later, old_basis / new_basis, 1.0)
    # What the new symbol shows for earlier days is a copy, or another company's.
    kept = ~((bars["ticker"] == new) & before)
    return bars.assign(ticker=bars["ticker"].mask(earlier, new))[kept]


def settle(
    bars: pd.DataFrame, membership: pd.DataFrame | None, days: pd.DatetimeIndex, settlements: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame | None, pd.DatetimeIndex]:
    """Stored bars, membership and sessions with the closures, renames, spin-offs and splits applied."""
    if settlements.empty:
        return bars, membership, days
    closed = _of_kind(settlements, "closure")["date"]
    is_open = ~bars["date"].isin(closed).to_numpy()
    restating = settlements[settlements["kind"].isin(["rename", "spinoff", "split"])]
    named = bars["ticker"].isin([*restating["ticker"], *restating["new_ticker"]]).to_numpy()
    if named.any() or not is_open.all():
        bars = bars.reindex(columns=STORED_COLUMNS)
        restated = _restated(bars[is_open & named].astype({"ticker": "str"}), settlements)
        bars = compact([bars, restated], [is_open & ~named, EVERY_ROW])
    if membership is not None:
        membership = membership.assign(
            ticker=current_tickers(membership["ticker"], membership["start"], settlements)
        )
    return bars, membership, days[~days.isin(closed)]


def _restated(bars: pd.DataFrame, settlements: pd.DataFrame) -> pd.DataFrame:
    for rename in _of_kind(settlements, "rename").itertuples():
        bars = _join(bars, rename.date, rename.ticker, rename.new_ticker)
    current = settlements.assign(
        ticker=current_tickers(settlements["ticker"], settlements["date"], settlements)
    )
    for spinoff in _of_kind(current, "spinoff").itertuples():
        bars = _spin_off(bars, spinoff.ticker, spinoff.date, spinoff.value)
    for split in _of_kind(current, "split").itertuples():
        later = (bars["ticker"] == split.ticker) & (bars["date"] >= split.date)
        bars = _restate(bars, later, split.value, 1 / split.value)
    return bars
