"""What each line of a holdings file is: a holding, cash, a short, a total or a remark."""

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.readers.cells import refuse_any

SIZES = ["value", "weight", "shares"]
ROUNDING = 0.005  # of the whole
EXACT = 5e-4  # of a subtotal: among many runs of rows, one would come near by chance
# Five letters ending in XX are a money market fund.
CASH_NAMES = (
    r"(?i)\W*((USD?|EUR|GBP|total|free|settled|uninvested|net)\W+)?cash"
    r"(\W+(and|balance|equivalents?|cash|investments?|money|market|sweep|funds?|USD|EUR|GBP|account|total))*\W*"
    r"|\$|USD|EUR|GBP|CHF|CAD|US dollars?|money market( funds?)?|pending activity|[A-Z]{3}XX\**"
    r"|CORE\*\*|FCASH\**|margin (balance|loan|debit)"
)
SUM_NAMES = (
    r"(?i)|all|.*\b((sub-?)?totals?|sum|summe|gesamt|nav|net (asset|liq|value)\w*|portfolio|balance)\b.*"
)
SHORT = r"(?i)s|ss|-1|sell|sold|(sell |sold )?short( sale| sell)?"


def positions(table: pd.DataFrame, written: pd.Series) -> tuple[pd.DataFrame, list[str]]:
    """The rows that are holdings, with shorts negative, and the names of the totals that were left out."""
    _require_amounts(table)
    name = table["ticker"].mask(table["ticker"].str.fullmatch(r"-*|N/A"), table["name"].str.upper())
    table = table.assign(ticker=name, cash=name.str.fullmatch(CASH_NAMES), written=written)
    sized = table[SIZES].notna().any(axis=1)
    short = table["side"].str.fullmatch(SHORT) | (table["shares"] < 0)
    table[SIZES] = table[SIZES].mask(short, -table[SIZES].abs(), axis=0)
    if not (table[SIZES] < 0).any(axis=None):
        heading = name.str.fullmatch(r"SHORTS?( (POSITION|HOLDING|STOCK|EQUIT|SALE)\w*)?:?")
        refuse_any(heading, name, "heads amounts that are not negative. Give each short a minus sign.")
    # A line without an amount is a heading or a remark, unless it is written as symbols are.
    symbol = table["written"].str.fullmatch(r"([A-Z]{1,5}|[a-z]{1,5})(\W\w)?") & ~table["cash"]
    table = table[(sized | symbol) & ~name.str.fullmatch("LONG|SHORT")]
    # A broker's statement may list each holding whole, and again lot by lot.
    level = table["level"].str.lower()
    table = table[~((level == "lot") & (level == "summary").any())]
    total = _totals(table)
    held = table[~total]
    _require_amounts(held)
    refuse_any(held["ticker"] == "", held["ticker"], "names no holding. Fill it in, or remove the row.")
    _refuse_unnamed_sums(held)
    # An option listed under its stock's symbol is not that stock.
    option = held["kind"].str.fullmatch(r"(?i)((call|put)s?|.*\boptions?)") & ~held["ticker"].str.contains(
        r"\d"
    )
    held = held.assign(ticker=held["ticker"].mask(option, held["ticker"] + " OPTION"))
    return held, [each for each in table.loc[total, "ticker"].unique() if each]


def _require_amounts(table: pd.DataFrame) -> None:
    if table[SIZES].isna().all(axis=None):
        raise InputError(
            "lists no amounts. Give each ticker its shares, value or weight, under that heading."
        )


def _totals(table: pd.DataFrame) -> pd.Series:
    name, cash, sizes = table["ticker"], table["cash"], table[SIZES]
    total = name.str.fullmatch(r".* (SUB-?)?TOTALS?:?") & ~cash
    for row in table.index[cash & name.str.contains("TOTAL")]:
        total[row] = _adds_up(sizes[cash & ~total], row, fewest=1)
    for row in table.index[name.str.fullmatch(SUM_NAMES) & ~cash & ~total]:
        # These are listed symbols too, so nothing less than the whole makes them totals.
        if name[row] == "ALL" or table.at[row, "written"] in ("SUM", "NAV", "sum", "nav"):
            fewest = max(2, (~total).sum() - 1)
        else:
            fewest = 1 if name[row] else 2
        total[row] = _adds_up(sizes[~total], row, fewest)
    return total


def _refuse_unnamed_sums(table: pd.DataFrame) -> None:
    """A sector's subtotal looks like a holding without a symbol, and would halve every weight."""
    symbol = table["written"].str.fullmatch(r"\S*\d\S*|[^\sa-z]+|\w{1,5}(\W\w+)?")
    worded = table.index[~symbol & ~table["cash"] & table["shares"].isna()]
    sums = [_adds_up(table[SIZES].drop(worded.drop(row)), row, fewest=2) for row in worded]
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
