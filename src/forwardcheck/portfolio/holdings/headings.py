"""What the columns of a holdings file mean."""

import re
from dataclasses import replace

import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.readers.cells import CURRENCY, read_text
from forwardcheck.readers.sheets import Sheet
from forwardcheck.readers.tables import TICKER, Column, locate, plain

SIZES = ["value", "weight", "shares"]

# Only a list of positions has these: a list of trades knows no price but that of each trade.
MARKET_VALUES = (
    "market value|mkt val|mkt value|market val|current value|cur val|position value|total value|mark value"
    "|mv|net liq"
)
MARKET_PRICES = (
    "last price|current price|market price|mark price|close price|closing price|previous closing price"
    "|last|ltp|mark|close|closing"
)
AMOUNTS = {
    "value": f"{MARKET_VALUES}|usd value|dollar value|notional|exposure|dollars|amount|balance",
    "weight": "weights|portfolio weight|weight pct|weight percent|weighting|wt|allocation"
    "|percent of portfolio|percent of account|percent of nav|of portfolio|of account|of acct|of net assets"
    "|of assets|of nav|of fund|of total|percent|percentage|pct",
    "shares": "quantity|qty|units|number of shares|no of shares|shares held|units held|share count"
    "|owned quantity|quantity available|shares par value|position",
    "price": f"{MARKET_PRICES}|share price",
    "rate": "fx rate to base",
}
TEXTS = {
    "name": "description|security description|security name|investment name|holding name|company"
    "|company name|product|fund name",
    "side": "long short|l s|direction|position direction",
    "currency": "market value currency|ccy|currency primary|currency code",
    "kind": "security type|asset type|instrument type|asset category|asset class|class of shares|type",
    "right": "put call|call put|strike|strike price",  # filled in for an option
    "coupon": "coupon rate",  # filled in for a bond
    "multiplier": "mult",
    "level": "level of detail|data discriminator",
    "day": "as of|as of date|report date|cob date|run date|activity date|date",
    "account": "account number|account id|client account id|account no|account name",
    "exchange": "listing exchange|primary exchange|exchange code|exch|mic",
    "market": "venue",
    "isin": "symbol isin",
    "quoted_in": "market currency|local currency|trading currency|listing currency|price currency"
    "|market price currency|local ccy|local value",
}
TICKERS = (
    "tickers|holding ticker|issuer ticker|symbol cusip|financial instrument|slice|security|holding|asset"
)
COLUMNS = [
    replace(TICKER, synonyms=(*TICKER.synonyms, *TICKERS.split("|")), key=False),
    *(
        Column(name, "number", tuple(others.split("|")), required=False, percent=name == "weight")
        for name, others in AMOUNTS.items()
    ),
    *(
        Column(name, "text", tuple(others.split("|")), required=False, percent=name == "coupon")
        for name, others in TEXTS.items()
    ),
]
NEVER_TWICE = {"ticker", "side", "currency", *AMOUNTS}
VALUE_IN = r"(?i)(?:market |mkt |current |total |position )?value\W*(?:in\W*)?({})\W*"
BASE = r"base(?: currency| ccy)?"


def cells_of(sheet: Sheet, name: str) -> pd.Series:
    """A column as it is written, under its heading. Empty cells, if the sheet has no such column."""
    if at := locate(sheet.header, COLUMNS).get(name):
        return read_text(sheet.body[at[0]].rename(sheet.header[at[0]]))
    return pd.Series("", sheet.body.index, dtype="str", name="")


def headed(header: list[str], headings: str) -> list[int]:
    """The positions under any of these headings, which are separated by |."""
    wanted = set(map(plain, headings.split("|")))
    return [at for at, cell in enumerate(header) if wanted & {plain(cell), plain(cell.partition("(")[0])}]


def states_currency(heading: str) -> bool:
    return bool(re.fullmatch(VALUE_IN.format(f"{BASE}|{CURRENCY}"), heading)) and heading[-1] != "$"


def clarified(sheet: Sheet) -> Sheet:
    """Settles the headings whose meaning depends on their cells, or on the headings beside them."""
    for settle in (_sides, _account_types, _converted_value, _market_price, _amount, _repeats):
        changes = settle(sheet)
        written = sheet.written or sheet.header
        # A heading that differs from the file's was named by the `columns` setting, or settled before.
        header = [
            changes.get(at, name) if name == written[at] else name for at, name in enumerate(sheet.header)
        ]
        sheet = replace(sheet, header=header, written=written)
    return sheet


def _sides(sheet: Sheet) -> dict[int, str]:
    """Position or Type may hold long and short. Under Term, the same words would be about tax."""
    places = headed(sheet.header, "position|type|position type|holding type")
    return {at: "side" for at in places if read_text(sheet.body[at]).str.fullmatch("(?i)long|short").any()}


def _account_types(sheet: Sheet) -> dict[int, str]:
    """Fidelity's Type says Cash of every stock that is not held on margin."""
    places = headed(sheet.header, "type")
    kinds = "(?i)|-+|cash|margin|financing|shares|loaned"
    return {at: "unused" for at in places if read_text(sheet.body[at]).str.fullmatch(kinds).all()}


def _converted_value(sheet: Sheet) -> dict[int, str]:
    """Value in EUR is one currency for all rows, which a plain Value beside it may not be."""
    values = headed(sheet.header, "value")
    if any(sheet.header[at] != (sheet.written or sheet.header)[at] for at in values):
        return {}
    for unit in (BASE, "USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|BDT"):
        found = {at: re.fullmatch(VALUE_IN.format(unit), name) for at, name in enumerate(sheet.header)}
        chosen = {at: f"Value ({match[1]})" for at, match in found.items() if match}
        if len(chosen) == 1:
            return dict.fromkeys(values, "unused") | chosen
    return {}


def _market_price(sheet: Sheet) -> dict[int, str]:
    """Beside a last price, a plain Price is what was paid."""
    if not headed(sheet.header, MARKET_PRICES):
        return {}
    return dict.fromkeys(headed(sheet.header, "price"), "unused")


def _amount(sheet: Sheet) -> dict[int, str]:
    """Amount is money to some brokers, and a number of shares to others."""
    found = locate(sheet.header, COLUMNS)
    places = headed(sheet.header, "amount")
    if not places or "shares" in found:
        return {}
    heading, cells = sheet.header[places[0]], read_text(sheet.body[places[0]])
    if re.search(CURRENCY, heading) or cells.str.count(CURRENCY).any():
        return {}
    if found.get("value") != places:
        return {places[0]: "shares"}
    if "price" in found:
        raise InputError(
            f"column {heading} could be money or a number of shares. Head it value or shares, or add this "
            f'line to forwardcheck.toml: columns = {{ "{heading}" = "shares" }}'
        )
    return {}


def _repeats(sheet: Sheet) -> dict[int, str]:
    """Of two columns that only describe a holding, the first will do."""
    found = locate(sheet.header, COLUMNS)
    return {at: "unused" for name, places in found.items() if name not in NEVER_TWICE for at in places[1:]}
