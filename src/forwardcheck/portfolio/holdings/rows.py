"""One table of a holdings file as typed rows. Its totals stay in it, to be checked."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from forwardcheck.portfolio.holdings.headings import (
    AMOUNTS,
    COLUMNS,
    SIZES,
    cells_of,
    clarified,
    states_currency,
)
from forwardcheck.portfolio.holdings.kinds import CASH_NAMES
from forwardcheck.readers.cells import CURRENCY, MISSING, Spelling, refuse_any, tidy
from forwardcheck.readers.sections import is_figure
from forwardcheck.readers.sheets import Sheet
from forwardcheck.readers.tables import HELD_TOTAL, TOTAL, locate, read_columns

TOTAL_NAMES = (
    rf"(?i){TOTAL.removeprefix('(?i)')}|.* (sub-?)?totals?:?|(gesamt|zwischen)?summe:?|(?-i:Sum):?|gesamt:?"
    r"|net (asset|account|liquidati\w+) value:?|(account|portfolio) value:?"
)
PLACEHOLDER = "SUM"  # the shared reader would skip a row that is called a total


def read_rows(sheet: Sheet, spelling: Spelling) -> pd.DataFrame:
    """COLUMNS, by row number, and what else only the cells as written can tell:

    `total`, the name of a row that is one; `written`, the ticker; `weight_written`;
    `value_mark` and `price_mark`, a currency in the cell or its heading; `converted`, if the heading has it.
    """
    sheet = clarified(sheet)
    tidied, totals = _with_totals_kept(sheet) if "ticker" in locate(sheet.header, COLUMNS) else (sheet, {})
    table = read_columns(tidied, COLUMNS, spelling)
    absent = {c.name: "" if c.type == "text" else np.nan for c in COLUMNS if c.name not in table}
    table = table.assign(**absent)
    for column in AMOUNTS:
        refuse_any(np.isinf(table[column]), table["ticker"], f"has an infinite {column}. Correct it.")
    written = {name: cells_of(tidied, name)[table.index] for name in ("ticker", "value", "weight", "price")}
    values = written["value"]
    return table.assign(
        total=pd.Series(totals, dtype="str").reindex(table.index, fill_value=""),
        written=written["ticker"],
        value_written=values,
        value_heading=values.name,
        weight_written=written["weight"],
        weight_heading=written["weight"].name,
        value_mark=_currency_marks(values),
        price_mark=_currency_marks(written["price"]),
        converted=states_currency(str(values.name)),
    )


def _currency_marks(cells: pd.Series) -> pd.Series:
    in_heading = re.search(
        r"[€£¥₹]|\b(USD|EUR|GB[PXp]|CHF|JPY|CAD|AUD|INR|BDT|(?i:pence))\b", str(cells.name)
    )
    return cells.str.extract(f"({CURRENCY})")[0].fillna(in_heading[0] if in_heading else "").astype("str")


def _with_totals_kept(sheet: Sheet) -> tuple[Sheet, dict[int, str]]:
    """The sheet with each total's name set aside, and with stray amounts under the value's heading."""
    places = {name: found[0] for name, found in locate(sheet.header, COLUMNS).items()}
    body, totals = sheet.body.astype(object), {}
    for number, row in zip(body.index, body.to_numpy(), strict=True):
        cells = [tidy(cell) for cell in row]
        label = _total_label(cells, places)
        named = label if label is not None else _cash_label(cells, places)
        if named is None:
            continue
        if (stray := _stray_amount(cells, named, places)) is not None:
            body.loc[number, [stray, places["value"]]] = ["", row[stray]]
        if label is not None:
            totals[number] = cells[label].upper()
            body.loc[number, [at for at, cell in enumerate(cells) if re.fullmatch(TOTAL_NAMES, cell)]] = ""
            body.loc[number, places["ticker"]] = PLACEHOLDER
    return replace(sheet, body=body), totals


def _total_label(cells: list[str], places: dict[str, int]) -> int | None:
    """Where a row calls itself a total. Without a symbol, it may do so in any cell."""
    ticker = places["ticker"]
    priced = "price" in places and is_figure(cells[places["price"]])
    for at in range(len(cells)) if re.fullmatch(MISSING, cells[ticker]) else [ticker]:
        holding = re.fullmatch(HELD_TOTAL, cells[at]) or re.fullmatch(CASH_NAMES, cells[at])
        if re.fullmatch(TOTAL_NAMES, cells[at]) and not holding and not (priced and at != ticker):
            return at
    return None


def _cash_label(cells: list[str], places: dict[str, int]) -> int | None:
    return places["ticker"] if re.fullmatch(CASH_NAMES, cells[places["ticker"]]) else None


def _stray_amount(cells: list[str], label: int, places: dict[str, int]) -> int | None:
    """A line below the table, such as Fidelity's pending activity, may have its one amount in any column."""
    if "value" not in places or any(is_figure(cells[places[size]]) for size in SIZES if size in places):
        return None
    figures = [at for at in range(label + 1, len(cells)) if is_figure(cells[at]) and "%" not in cells[at]]
    amounts = [at for at in figures if at == label + 1 or re.search(CURRENCY, cells[at])]
    return amounts[0] if len(amounts) == 1 else None
