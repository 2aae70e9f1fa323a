"""A file of holdings as brokers export it and people type it, and the weights that it comes to."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.portfolio.lines import ROUNDING, SIZES, positions
from forwardcheck.readers.cells import CURRENCY, Spelling, read_numbers, read_text, refuse_any
from forwardcheck.readers.sheets import Sheet
from forwardcheck.readers.tables import (
    TICKER,
    UNSETTLED,
    Column,
    locate,
    naming,
    open_sheet,
    plain,
    read_columns,
)

CASH = "CASH"
SYMBOL = r"\^?[A-Z0-9]{1,12}([.=-][A-Z0-9]{1,4}){0,2}"
SAME_CURRENCY = {"US$": "$", "USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥"}
DOLLARS = {"$", "USD"}
MAX_LEVERAGE = 4  # gross over net value, beyond which net value is no base for weights

AMOUNTS = {
    "value": "market value|mkt val|mkt value|market val|current value|position value|total value|mv|value usd"
    "|market value usd|usd value|dollar value|notional|exposure|dollars|amount|balance",
    "weight": "weights|portfolio weight|weight pct|weight percent|weighting|wt|allocation"
    "|percent of portfolio|percent of account|of portfolio|of account|of acct|of net assets|of assets|of nav"
    "|of total|percent|percentage|pct",
    "shares": "quantity|qty|units|number of shares|no of shares|shares held|share count|position",
    "price": "last price|current price|market price|share price|close price|last|close",
}
COLUMNS = [
    replace(
        TICKER,
        synonyms=(*TICKER.synonyms, "tickers", "financial instrument", "security", "holding", "asset"),
        key=False,
    ),
    *(
        Column(name, "number", tuple(others.split("|")), required=False, percent=name == "weight")
        for name, others in AMOUNTS.items()
    ),
    Column(
        "name",
        "text",
        ("description", "security description", "security name", "investment name"),
        required=False,
    ),
    Column("side", "text", ("long short", "l s", "direction"), required=False),
    Column("currency", "text", ("ccy", "currency primary", "currency code"), required=False),
    Column("kind", "text", ("put call", "security type", "asset type", "type"), required=False),
    Column("level", "text", ("level of detail", "data discriminator"), required=False),
    Column(
        "day",
        "text",
        ("as of", "as of date", "report date", "run date", "activity date", "date"),
        required=False,
    ),
]


@dataclass(frozen=True)
class Holdings:
    rows: pd.DataFrame  # ticker and AMOUNTS, a row for each of the file's; cash is CASH
    basis: str  # what sizes a holding: `value`, `weight` or `shares`
    notes: list[str]  # how anything open to doubt was read

    @property
    def tickers(self) -> list[str]:
        return [ticker for ticker in self.rows["ticker"].unique() if ticker != CASH]


def read_holdings(path: Path, spelling: Spelling = UNSETTLED) -> Holdings:
    with naming(path):
        sheet = _with_sides_named(open_sheet(path, COLUMNS))
        table = read_columns(sheet, COLUMNS, spelling)
        absent = {c.name: "" if c.type == "text" else np.nan for c in COLUMNS if c.name not in table}
        table = table.assign(**absent)
        table["value"] = table["value"].fillna(_pending_amounts(sheet, table["ticker"], spelling))
        for column in AMOUNTS:
            refuse_any(np.isinf(table[column]), table["ticker"], f"has an infinite {column}. Correct it.")
        table, totals = positions(table, _cells(sheet, "ticker"))
        _require_one_day(table)
        cash, values = table["cash"], _cells(sheet, "value").reindex(table.index, fill_value="")
        # The column that sizes most holdings; among equals, the one that needs the least guessing.
        basis = str(table.loc[cash.all() | ~cash, SIZES].count().idxmax())
        if basis == "weight":
            table["weight"] /= _weight_unit(table["weight"], _cells(sheet, "weight")[table.index])
        else:
            refuse_any(values.str.contains("%"), values, "is no amount of money. Head that column weight.")
            _require_one_currency(table, values)
    notes = [f"Read as cash: {', '.join(table.loc[cash, 'ticker'].unique())}."] if cash.any() else []
    if totals:
        notes.append(f"Left out as totals: {', '.join(totals)}.")
    if basis == "value" and str(values.name).lower() == "amount":
        notes.append(f"{values.name} was read as money. If it counts shares, head it shares.")
    return Holdings(table.assign(ticker=table["ticker"].mask(cash, CASH))[["ticker", *AMOUNTS]], basis, notes)


def weigh(holdings: Holdings, prices: pd.Series) -> tuple[pd.DataFrame, list[str]]:
    """`value` and `weight` by ticker, NaN where unknown, and what the reader must know of them."""
    rows = holdings.rows
    # The file's own price serves for plain shares: a bond, an option or a foreign listing has other units.
    quoted = rows["price"].where(rows["ticker"].str.fullmatch(r"[A-Z]{1,5}(-[A-Z])?"))
    price = rows["ticker"].map(prices).fillna(quoted).mask(rows["ticker"] == CASH, 1.0)
    worth = (rows["shares"] * price).mask(rows["shares"] == 0, 0.0)
    amounts = pd.DataFrame({"value": rows["value"].fillna(worth), "weight": rows["weight"]})
    table = amounts.groupby(rows["ticker"], sort=False).sum(skipna=False)
    table = table[table["weight" if holdings.basis == "weight" else "value"] != 0]
    if holdings.basis == "weight":
        listed = table["weight"].sum()
        if abs(1 - listed) <= ROUNDING or table["weight"].isna().any():
            return table.assign(value=np.nan), []
        table.loc[CASH, "weight"] = table["weight"].get(CASH, 0.0) + 1 - listed
        rest = "cash" if listed < 1 else "borrowed cash"
        note = (
            f"The weights sum to {listed:.1%}. They are kept as given, with {abs(1 - listed):.1%} as {rest}."
        )
        return table.assign(value=np.nan), [note]
    net, gross = table["value"].sum(), table["value"].abs().sum()
    if not gross:
        raise InputError("No holding has a known value. Check the tickers, or add a value or weight column.")
    if gross <= MAX_LEVERAGE * net:
        return table.assign(weight=table["value"] / net), []
    note = (
        f"The net value is {net / gross:.0%} of the gross, so weights and returns are shares of the gross. "
        "Add the account's cash to see them as shares of its equity."
    )
    return table.assign(weight=table["value"] / gross), [note]


def _cells(sheet: Sheet, name: str) -> pd.Series:
    """A column as it is written, under its heading."""
    at = locate(sheet.header, COLUMNS).get(name)
    return read_text(sheet.body[at[0]].rename(sheet.header[at[0]])) if at else pd.Series(dtype="str")


def _with_sides_named(sheet: Sheet) -> Sheet:
    """Position or Type may hold long and short. Under Term, the same words would be about tax."""
    header = [
        "side"
        if re.fullmatch("position|(position|holding)?type", plain(name))
        and read_text(sheet.body[at]).str.fullmatch("(?i)long|short").any()
        else name
        for at, name in enumerate(sheet.header)
    ]
    return replace(sheet, header=header)


def _pending_amounts(sheet: Sheet, tickers: pd.Series, spelling: Spelling) -> pd.Series:
    """Some of Fidelity's exports put this line's one amount under another heading than the value's."""
    cells = read_text(sheet.body.loc[tickers.index[tickers == "PENDING ACTIVITY"]].stack()).droplevel(1)
    amounts = cells[cells.str.contains("$", regex=False)].rename("Pending activity")
    return read_numbers([amounts[~amounts.index.duplicated(keep=False)]], spelling.decimal_comma or False)[0]


def _require_one_day(table: pd.DataFrame) -> None:
    """A history of holdings, or a list of trades, does not add up to a portfolio."""
    dated = table[table["day"].str.contains(r"\d")]
    refuse_any(
        dated["day"] != dated.groupby("ticker")["day"].transform("first"),
        dated["ticker"],
        "is listed for two dates. Keep one day's holdings; if the rows are lots, remove the date column.",
    )


def _weight_unit(weights: pd.Series, cells: pd.Series) -> float:
    """What the weights of a whole portfolio would sum to. A heading cannot tell: a sheet holds 5% as 0.05."""
    marked = cells.str.contains("%")
    if marked.any():
        refuse_any(~marked & (weights.abs() > 0), cells, "lacks the % that other weights have. Add it.")
        return 1
    net, gross = weights.sum(), weights.abs().sum()
    for unit in (1, 100):
        if abs(net) < 2 * unit and unit / 10 <= gross <= MAX_LEVERAGE * unit:
            return unit
    raise InputError(
        f"column {cells.name} sums to {net:,.6g}, which is near neither 1 nor 100. "
        "Write each weight with a % sign, or head the column value or shares."
    )


def _require_one_currency(table: pd.DataFrame, values: pd.Series) -> None:
    marks = values.str.extract(f"({CURRENCY})")[0].dropna().str.upper().replace(SAME_CURRENCY)
    for found in (table["currency"].str.upper(), marks):
        if len(currencies := sorted(set(found) - {"", "-", "--"})) > 1:
            raise InputError(
                f"has amounts in {' and '.join(currencies)}. Give values in one currency, or weights alone."
            )
    # What has no value is priced from the store's bars, or at 1 if it is cash.
    named = {*table["currency"].str.upper(), *marks, *re.findall(r"[€£¥]|\b[A-Z]{3}\b", str(values.name))}
    mixed = table["value"].notna().any() and any(re.fullmatch(CURRENCY, each) for each in named - DOLLARS)
    foreign = mixed | table["cash"] & table["ticker"].str.contains("EUR|GBP|CHF|CAD")
    refuse_any(
        foreign & table["value"].isna() & table["shares"].notna(),
        table["ticker"],
        "may be in another currency than the prices. Give its worth in a value column.",
    )
