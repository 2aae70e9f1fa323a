"""Brings a file's values into one currency, by nothing but the file's own rates."""

import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.readers.cells import refuse_any

SAME_CURRENCY = {"US$": "USD", "$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "PENCE": "GBX"}
DOLLARS, PENCE = "USD", "GBX"


def codes(marks: pd.Series) -> pd.Series:
    """USD for $, and nothing for what is no currency."""
    spelled = marks.replace("GBp", PENCE).str.upper().replace(SAME_CURRENCY)
    return spelled.where(spelled.str.fullmatch(r"[A-Z]{3}|[A-Z]*[^\w\s.,-]+|RS\.?|TK\.?"), "")


def in_one_currency(table: pd.DataFrame, with_balances: bool) -> pd.DataFrame:
    """Values that cannot be converted are dropped if weights can stand in for them.

    `with_balances` says that amounts in the account's own currency will join these.
    """
    table = table.assign(**{name: codes(table[name]) for name in ("currency", "value_mark", "price_mark")})
    table, rates = _rates_from_totals(table)
    valued = table[(table["total"] == "") & table["value"].notna()]
    columns = ["value_mark"] if valued["converted"].all() else ["currency", "value_mark"]
    mixed = max((sorted(set(valued[name]) - {""}) for name in columns), key=len)
    if len(mixed) < 2 and not (rates and with_balances):
        return table
    rate = table["rate"].fillna(table["currency"].map(rates))
    if rate[valued.index].notna().all():
        return table.assign(value=table["value"] * rate)
    if valued["weight"].notna().all():
        return table.assign(value=float("nan"), shares=table["shares"].where(table["weight"].isna()))
    raise InputError(f"has amounts in {' and '.join(mixed)}. Give values in one currency, or weights alone.")


def _rates_from_totals(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, float]]:
    """A total that is repeated in the account's currency gives the rate. The repeat is left out."""
    before = table.shift()
    totals = (table["total"] != "") & before["total"].fillna("").astype(bool)
    named = (table["currency"] != "") & (before["currency"] != "")
    repeats = totals & named & (table["currency"] != before["currency"])
    ratios = (table["value"] / before["value"])[repeats].dropna()
    rates = dict(zip(before.loc[ratios.index, "currency"], ratios, strict=True))
    return table[~repeats], rates | dict.fromkeys(table.loc[repeats, "currency"], 1.0)


def require_priceable(held: pd.DataFrame) -> None:
    """What has no value is priced from the store's bars, or at 1 if it is cash."""
    valued = held[held["value"].notna()]
    foreign_values = bool({*valued["currency"], *valued["value_mark"]} - {"", DOLLARS})
    foreign_cash = held["ticker"].str.contains("EUR|GBP|CHF|CAD") | ~held["currency"].isin(["", DOLLARS])
    refuse_any(
        (foreign_values | (held["cash"] & foreign_cash)) & held["value"].isna() & held["shares"].notna(),
        held["ticker"],
        "may be in another currency than the prices. Give its worth in a value column.",
    )
