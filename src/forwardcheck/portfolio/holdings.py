"""A file of holdings as brokers export it and people type it, and the weights that it comes to."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.market.cells import Spelling, read_text, refuse_any
from forwardcheck.market.sheets import Sheet
from forwardcheck.market.tables import TICKER, UNSETTLED, Column, locate, naming, open_sheet, read_columns

CASH = "CASH"
SYMBOL = r"\^?[A-Z0-9]{1,12}([.=-][A-Z0-9]{1,4}){0,2}"
# Five letters ending in XX are a money market fund.
CASH_NAMES = (
    r"(?i)\W*((USD?|EUR|GBP|total|free|settled|uninvested|net)\W+)?cash"
    r"(\W+(and|balance|equivalents?|cash|investments?|money|market|sweep|funds?|USD|EUR|GBP|account))*\W*"
    r"|\$|USD|EUR|GBP|CHF|CAD|US dollars?|money market( funds?)?|pending activity|[A-Z]{3}XX\**"
)
SUM_NAMES = r"(?i)|.*\b(totals?|sum|summe|gesamt|nav|net assets?|portfolio|balance)\b.*"
ROUNDING = 0.005  # of the whole
MAX_LEVERAGE = 4  # gross over net value, beyond which net value is no base for weights

SIZES = ["value", "weight", "shares"]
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
    Column("name", "text", ("description", "security description", "security name"), required=False),
    Column("side", "text", ("long short", "direction"), required=False),
    Column("currency", "text", ("ccy",), required=False),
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
        table = _positions(read_columns(sheet, COLUMNS, spelling), _cells(sheet, "ticker"))
        cash, values = table["ticker"].str.fullmatch(CASH_NAMES), _cells(sheet, "value")
        # The column that sizes most holdings; among equals, the one that needs the least guessing.
        basis = str(table.loc[cash.all() | ~cash, SIZES].count().idxmax())
        if basis == "weight":
            table["weight"] /= _weight_unit(table["weight"], _cells(sheet, "weight")[table.index])
        else:
            _require_one_currency(table["currency"], values.reindex(table.index))
    notes = [f"Read as cash: {', '.join(table.loc[cash, 'ticker'].unique())}."] if cash.any() else []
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
    """A column headed Position holds either a count of shares, or long and short."""
    cells = _cells(sheet, "shares")
    if not cells.str.fullmatch("(?i)long|short").any():
        return sheet
    return replace(sheet, header=["side" if name == cells.name else name for name in sheet.header])


def _positions(table: pd.DataFrame, written: pd.Series) -> pd.DataFrame:
    """The rows that are holdings, with every column, and shorts negative."""
    table = table.assign(
        **{c.name: "" if c.type == "text" else np.nan for c in COLUMNS if c.name not in table}
    )
    name = table["ticker"].mask(table["ticker"].str.fullmatch(r"-*|N/A"), table["name"].str.upper())
    amounts, cash = table[SIZES], name.str.fullmatch(CASH_NAMES)
    for column in AMOUNTS:
        refuse_any(np.isinf(table[column]), name, f"has an infinite {column}. Correct it.")
    if amounts.isna().all(axis=None):
        raise InputError(
            "lists no amounts. Give each ticker its shares, value or weight, under that heading."
        )
    # A line without an amount is a heading or a remark, unless it is written as symbols are.
    symbol = written[table.index].str.fullmatch(r"([A-Z]{1,5}|[a-z]{1,5})(\W\w)?") & ~cash
    sums = ((2 * amounts - amounts.sum()).abs() <= ROUNDING * amounts.abs()).any(axis=1)
    total = (sums & name.str.fullmatch(SUM_NAMES) & ~cash) | name.str.fullmatch(r".* (SUB-?)?TOTALS?:?")
    table = table.assign(ticker=name)[(amounts.notna().any(axis=1) | symbol) & ~total]
    refuse_any(table["ticker"] == "", table["ticker"], "names no holding. Fill it in, or remove the row.")
    short = table["side"].str.fullmatch(r"(?i)s|short|sell") | (table["shares"] < 0)
    return table.assign(**table[SIZES].mask(short, -table[SIZES].abs(), axis=0))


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


def _require_one_currency(codes: pd.Series, values: pd.Series) -> None:
    for found in (codes.str.upper(), values.str.extract(r"([$€£¥₹৳₩])", expand=False).dropna()):
        if len(currencies := sorted(set(found) - {"", "-", "--"})) > 1:
            raise InputError(
                f"has amounts in {' and '.join(currencies)}. Give values in one currency, or weights alone."
            )
