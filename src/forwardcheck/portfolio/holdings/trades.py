"""Tells a list of trades from a list of holdings. Both have symbols, quantities and amounts."""

import re

from forwardcheck.portfolio.holdings.headings import AMOUNTS, MARKET_PRICES, MARKET_VALUES, headed
from forwardcheck.readers.sections import Section

EVENTS = (
    "action|trans code|transaction|transaction type|transaction activity|trans type|activity|activity type"
    "|operation"
)
ACTIONS = f"{EVENTS}|trade type|order type|buy sell|b s|type"
SIDES = "side|direction"
BUY = r"(?i)(\w+ )?(buy|bought|bot|purchase|bto|btc|reinvest\w*)\b(?![- ](write|and hold|&)).*"
SELL = r"(?i)(\w+ )?(sell|sold|sld|sale|sto|stc)\b.*"
SHORT_SALE = r"(?i).*\bshort\b.*"
DATES = "date|time|date time|trade date|run date|activity date"
OF_TRADES_ALONE = (
    "proceeds|settle date|settlement date|order id|order number|trade id|transaction id|execution price"
    "|exec time|execution time|fill price|filled time|t price|date sold|closed date|sale date"
    "|transaction date|process date|pay date|payment date|buy sell|b s"
)
# A trade has a total value too.
VALUED = f"{MARKET_VALUES.replace('total value|', '')}|weight|{AMOUNTS['weight']}"
COSTS = "commission|commissions|fee|fees|net amount"


def sign_of_trades(section: Section) -> str | None:
    """What shows that the table lists trades or other events, if anything does."""
    header, rows = section.header, section.texts

    def first(headings: str, pattern: str, unless: str = "") -> str | None:
        for at in headed(header, headings):
            for number, row in rows.items():
                cell = row[at] if at < len(row) else ""
                if re.fullmatch(pattern, cell) and not re.fullmatch(unless, cell):
                    return f"row {number}, column {header[at]}: {cell[:40]!r}"
        return None

    def column(headings: str) -> str | None:
        return next((f"column {header[at]}" for at in headed(header, headings)), None)

    if first(ACTIONS, "(?i)hold|keep"):
        return None  # what someone thinks of each holding
    if sale := first(ACTIONS, SELL):
        return sale
    if column(VALUED):
        return None
    if column(MARKET_PRICES):  # purchases that are priced at the market are lots
        return column(OF_TRADES_ALONE)
    signs = [first(ACTIONS, BUY), first(SIDES, SELL, unless=SHORT_SALE), column(OF_TRADES_ALONE)]
    if column(DATES):
        days = {row[at] for at in headed(header, DATES)[:1] for row in rows.values() if at < len(row)} - {""}
        negative = first(f"shares|{AMOUNTS['shares']}|amount", r"\W?[-(].*\d.*") if len(days) > 1 else None
        signs += [first(SIDES, f"{BUY}|B"), column(f"{EVENTS}|{COSTS}"), negative]
    return next(filter(None, signs), None)
