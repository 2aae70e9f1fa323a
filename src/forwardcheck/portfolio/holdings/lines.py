"""What each line of a holdings file is: a holding, a short, a lot, a total or a remark."""

import re

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.portfolio.holdings.headings import SIZES
from forwardcheck.portfolio.holdings.kinds import is_cash
from forwardcheck.readers.cells import refuse_any

ROUNDING = 0.005  # of the whole
EXACT = 5e-4  # of a subtotal: among many runs of rows, one would come near by chance
A_DAY_APART = 0.03  # a linked account's summary may be the day before's
SUM_NAMES = (
    r"(?i)|all|.*\b((sub-?)?totals?|sum|summe|gesamt|nav|net (asset|liq|value)\w*|portfolio|balance)\b.*"
)
SHORT = r"(?i)s|ss|-1|sell|sold|(sell |sold )?short( sale| sell)?"
LOT = (
    r"(?i)(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][a-z]{3}[- ]\d{2,4})( 00:00:00)?"
    r"|tax lot|(tax )?lot ?#? ?\d+|(long|short).term"
)
LINKED = r"(?i).*(brokerage ?link|self.directed|\bpcra\b).*"


def classified(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Holdings, with `cash` marked and shorts negative, and totals. Also notes on what was left out."""
    _require_amounts(table)
    unnamed = table["ticker"].str.fullmatch(r"-*|N/A")
    table = table.assign(ticker=table["ticker"].mask(unnamed, table["name"].str.upper()), unnamed=unnamed)
    table["cash"] = is_cash(table) & (table["total"] == "")
    table = _without_lots(_without_remarks(_with_shorts_negative(table)))
    linked = _linked_summaries(table)
    notes = [f"Left out as the sum of another account: {name}." for name in table.loc[linked, "ticker"]]
    table = table[~linked]
    sums = _sums_by_amount(table[table["total"] == ""])
    table.loc[sums, "total"] = table.loc[sums, "ticker"].replace("", "TOTAL")
    table.loc[sums, SIZES] = np.nan  # nothing is left to check
    held = table[table["total"] == ""]
    _require_amounts(held)
    refuse_any(held["ticker"] == "", held["ticker"], "names no holding. Fill it in, or remove the row.")
    _refuse_unnamed_sums(held)
    _require_one_day(held)
    if names := [name for name in table.loc[sums, "ticker"].unique() if name]:
        notes.append(f"Left out as totals: {', '.join(names)}.")
    return table, notes


def _require_amounts(table: pd.DataFrame) -> None:
    if table[SIZES].isna().all(axis=None):
        raise InputError(
            "lists no amounts. Give each ticker its shares, value or weight, under that heading or under one "
            'that forwardcheck.toml explains: columns = { "your heading" = "value" }'
        )


def _with_shorts_negative(table: pd.DataFrame) -> pd.DataFrame:
    short = (table["side"].str.fullmatch(SHORT) | (table["shares"] < 0)) & (table["total"] == "")
    table[SIZES] = table[SIZES].mask(short, -table[SIZES].abs(), axis=0)
    if not (table[SIZES] < 0).any(axis=None):
        name = table["ticker"]
        heading = name.str.fullmatch(r"SHORTS?( (POSITION|HOLDING|STOCK|EQUIT|SALE)\w*)?:?")
        refuse_any(heading, name, "heads amounts that are not negative. Give each short a minus sign.")
    return table


def _without_remarks(table: pd.DataFrame) -> pd.DataFrame:
    """A line without an amount is a heading or a remark, unless it is written as symbols are."""
    sized = table[SIZES].notna().any(axis=1)
    symbol = table["written"].str.fullmatch(r"([A-Z]{1,5}|[a-z]{1,5})(\W\w)?")
    kept = sized | (symbol & ~table["cash"] & (table["total"] == ""))
    return table[kept & ~table["ticker"].str.fullmatch("LONG|SHORT")]


def _without_lots(table: pd.DataFrame) -> pd.DataFrame:
    """A statement may list each holding whole, and again lot by lot: marked so, or under the lot's date."""
    level = table["level"].str.lower()
    table = table[~((level == "lot") & (level == "summary").any())]
    lot = table["written"].str.fullmatch(LOT)
    under_holding = table[SIZES].notna().any(axis=1).astype(float).mask(lot).ffill() == 1
    refuse_any(lot & ~under_holding, table["written"], "is a lot of no holding above it. Give it a ticker.")
    # Long term may as well be the name of a holding, so its lots must add up.
    amounts = table[SIZES].bfill(axis=1)[SIZES[0]]
    holding = (~lot).cumsum()
    parts, whole = (amounts.where(which).groupby(holding).transform("sum") for which in (lot, ~lot))
    differs = lot & ~np.isclose(parts, whole, rtol=ROUNDING)
    refuse_any(differs, table["written"], "seems a lot, but the lots do not add up to the row above them.")
    return table[~lot]


def _linked_summaries(table: pd.DataFrame) -> pd.Series:
    """A pension plan shows its brokerage account as one line, and that account is listed in full as well."""
    held = table[table["total"] == ""]
    accounts = held.groupby("account")["value"].sum()
    linked = pd.Series(False, table.index)
    for row in held[held["unnamed"] & ~held["cash"] & (len(accounts) > 1)].itertuples():
        named = re.fullmatch(LINKED, row.ticker)
        if named or np.isnan(row.weight):
            tolerance = A_DAY_APART if named else 1e-6
            linked[row.Index] = np.isclose(accounts.drop(row.account), row.value, rtol=tolerance).any()
    return linked


def _sums_by_amount(table: pd.DataFrame) -> pd.Index:
    """Lines whose name could be a total's or a holding's, and whose amount is a total's."""
    name, cash, sizes = table["ticker"], table["cash"], table[SIZES]
    total = pd.Series(False, table.index)
    for row in table.index[cash & name.str.contains("TOTAL")]:
        total[row] = _adds_up(sizes[cash & ~total], row, fewest=1)
    for row in table.index[name.str.fullmatch(SUM_NAMES) & ~cash & table["price"].isna()]:
        # These are listed symbols too, so nothing less than the whole makes them totals.
        if name[row] == "ALL" or table.at[row, "written"] in ("SUM", "NAV", "sum", "nav"):
            fewest = max(2, (~total).sum() - 1)
        else:
            fewest = 1 if name[row] else 2
        total[row] = _adds_up(sizes[~total], row, fewest)
    return table.index[total]


def _refuse_unnamed_sums(table: pd.DataFrame) -> None:
    """A sector's subtotal looks like a holding without a symbol, and would halve every weight."""
    symbol = table["written"].str.fullmatch(r"\S*\d\S*|[^\sa-z]+|\w{1,5}(\W\w+)?")
    worded = table.index[~symbol & ~table["cash"] & table["price"].isna()]
    sizes = table[SIZES]

    def is_sum(row: int) -> bool:
        others = sizes.drop(worded.drop(row))
        in_shares = np.isnan(sizes.at[row, "shares"]) or _adds_up(others[["shares"]], row, fewest=2)
        return in_shares and _adds_up(others, row, fewest=2)

    sums = [is_sum(row) for row in worded] if len(table) > len(worded) else False
    refuse_any(
        pd.Series(sums, worded, dtype=bool),
        table["ticker"],
        "equals the sum of the rows beside it. Remove subtotals; if it is a holding, give it a symbol.",
    )


def _adds_up(sizes: pd.DataFrame, row: int, fewest: int) -> bool:
    """Whether a row's amount is that of some rows just above it, of some just below it, or of all."""
    size = sizes.loc[row].first_valid_index()
    if size is None:
        return False
    amount, others = sizes.at[row, size], sizes[size].drop(row).dropna()
    above, below, whole = (
        rows.cumsum().to_numpy()[fewest - 1 :] for rows in (others.loc[:row][::-1], others.loc[row:], others)
    )
    close = np.isclose([*above, *below], amount, rtol=EXACT).any()
    return bool(close or np.isclose([*above[-1:], *whole[-1:]], amount, rtol=ROUNDING).any())


def _require_one_day(table: pd.DataFrame) -> None:
    """A history of holdings, or a list of trades, does not add up to a portfolio."""
    dated = table[table["day"].str.contains(r"\d")]
    refuse_any(
        dated["day"] != dated.groupby("ticker")["day"].transform("first"),
        dated["ticker"],
        "is listed for two dates, as in a history or a list of trades. Give one day's holdings. "
        "If the rows are lots that you still hold, head that column Purchase date.",
    )
