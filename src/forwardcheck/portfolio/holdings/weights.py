"""The weights that holdings come to."""

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.market.panel import Panel
from forwardcheck.portfolio.holdings.currencies import DOLLARS
from forwardcheck.portfolio.holdings.identity import by_price, by_the_file
from forwardcheck.portfolio.holdings.kinds import CASH
from forwardcheck.portfolio.holdings.lines import ROUNDING
from forwardcheck.portfolio.holdings.prices import RARE_SPLIT, SPLIT, compare
from forwardcheck.portfolio.holdings.reading import MAX_LEVERAGE, Holdings


def weigh(
    holdings: Holdings, prices: pd.Series, panel: Panel | None = None, calendar: str = "XNYS"
) -> tuple[pd.DataFrame, list[str]]:
    """`value`, `weight` and `unscored` (a reason) by ticker, NaN where unknown, and notes for the reader.

    `prices` are the last closes as traded. With the `panel`, the file's own prices are held against them.
    """
    rows, notes = by_the_file(holdings.rows, calendar), []
    before_split = pd.Series(False, rows.index)
    if panel is not None:
        verdicts = compare(rows["stated_price"], rows["ticker"], prices, panel)
        rows = by_price(rows, verdicts, prices, calendar)
        before_split = verdicts.isin([SPLIT, RARE_SPLIT]) & rows["unscored"].isna()
    if before_split.any():
        names = ", ".join(rows.loc[before_split, "ticker"].unique())
        notes.append(f"The file prices {names} as before a split, so its own prices and values are used.")
    # Its shares are of that time too, and one day's prices must serve for all.
    own_prices = rows["price"].notna() & before_split.any()
    rows = rows.assign(value=rows["value"].fillna(_worth(rows, holdings.rows["ticker"], prices, own_prices)))
    lines = rows.groupby("ticker", sort=False)
    table = lines[["value", "weight"]].sum(skipna=False).assign(unscored=lines["unscored"].first())
    # An open future has no value of its own, and must still be named.
    open_contract = (rows["contract"] != "") & (rows["shares"] != 0)
    sized = table["weight" if holdings.basis == "weight" else "value"] != 0
    table = table[sized | table.index.isin(rows.loc[open_contract, "ticker"])]
    table, more = _as_given(table) if holdings.basis == "weight" else _by_value(table)
    return table, [*notes, *more]


def _worth(rows: pd.DataFrame, symbols: pd.Series, prices: pd.Series, own_prices: pd.Series) -> pd.Series:
    """The file's own price serves for plain shares in the same money. Bonds and options have other units."""
    stored = rows["ticker"].map(prices).astype(float).mask(own_prices).mask(rows["ticker"] == CASH, 1.0)
    at_home = rows["account_currency"].isin(["", DOLLARS]) & (rows["american"] | (rows["place"] == ""))
    plain = at_home & symbols.str.fullmatch(r"[A-Z]{1,5}(-[A-Z])?")
    all_in_one_place = stored.isna().all() and rows["place"].nunique() == 1 and rows["place"].max() != ""
    usable = (plain | all_in_one_place | (own_prices & at_home)) & (rows["contract"] == "")
    return (rows["shares"] * stored.fillna(rows["price"].where(usable))).mask(rows["shares"] == 0, 0.0)


def _as_given(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    table, listed = table.assign(value=np.nan), table["weight"].sum()
    if abs(1 - listed) <= ROUNDING or table["weight"].isna().any():
        return table, []
    table.loc[CASH, "weight"] = table["weight"].get(CASH, 0.0) + 1 - listed
    rest = "cash" if listed < 1 else "borrowed cash"
    return table, [
        f"The weights sum to {listed:.1%}. They are kept as given, with {abs(1 - listed):.1%} as {rest}."
    ]


def _by_value(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    net, gross = table["value"].sum(), table["value"].abs().sum()
    if not gross:
        reasons = "".join(f" {name}: {why}." for name, why in table["unscored"].dropna().head(3).items())
        raise InputError(
            f"No holding has a known value.{reasons} Check the tickers, or add a value or weight column."
        )
    if gross <= MAX_LEVERAGE * net:
        return table.assign(weight=table["value"] / net), []
    note = (
        f"The net value is {net / gross:.0%} of the gross, so weights and returns are shares of the gross. "
        "Add the account's cash to see them as shares of its equity."
    )
    return table.assign(weight=table["value"] / gross), [note]
