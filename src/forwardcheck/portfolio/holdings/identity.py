"""Decides which lines are not the securities that the store knows under their symbols."""

import pandas as pd

from forwardcheck.portfolio.holdings.currencies import DOLLARS
from forwardcheck.portfolio.holdings.kinds import CASH, SYMBOL
from forwardcheck.portfolio.holdings.listings import US_CALENDARS, is_abroad
from forwardcheck.portfolio.holdings.prices import OTHER, SAME, SPLIT

ARTICLES = {"option": "an"}


def by_the_file(rows: pd.DataFrame, calendar: str) -> pd.DataFrame:
    """`rows` with `unscored`, a reason or NaN. A line with a reason gets a ticker that no store has."""
    ticker, contract, place = rows["ticker"], rows["contract"], rows["place"]
    rows = rows.assign(unscored=pd.Series(index=rows.index, dtype="str"))
    named = ticker.where(ticker.str.contains(r"\d.* |\s\d|\d{6}"), ticker + " " + contract.str.upper())
    article = contract.map(ARTICLES).fillna("a").astype("str")
    rows = _set_apart(rows, contract != "", named, article + " " + contract + ", not a share")
    rows = _set_apart(
        rows, rows["unnamed"] & ~ticker.str.fullmatch(SYMBOL), ticker, "the file gives no symbol"
    )
    reason = "the file lists it under " + place + ", so it is not the store's security of that symbol"
    return _set_apart(rows, is_abroad(rows, calendar), ticker + " (" + place + ")", reason)


def by_price(rows: pd.DataFrame, verdicts: pd.Series, latest: pd.Series, calendar: str) -> pd.DataFrame:
    """The same for what prices show. `verdicts` are those of `prices.compare`."""
    ticker = rows["ticker"]
    open_lines = rows["unscored"].isna() & (ticker != CASH)
    verdicts = verdicts.where(open_lines, "")
    stored = ticker.map(latest).astype(float)
    unknown = open_lines & stored.isna()
    same, split, other = (verdicts == each for each in (SAME, SPLIT, OTHER))
    foreign = open_lines & ~rows["account_currency"].isin(["", DOLLARS]) & (calendar in US_CALENDARS)
    foreign &= ~rows["american"] & ~ticker.str.contains(".", regex=False)

    # In a file of another market, a price that fits is a coincidence, and one that is too high is no split.
    against = other.sum() + (unknown.sum() if foreign.any() or not same.any() else 0)
    elsewhere = against > same.sum() + split.sum() * (not foreign.any()) and (other.any() or foreign.any())
    differs = other | (split & (elsewhere | (not same.any() and unknown.sum() > split.sum())))
    price = rows["stated_price"].map("{:,.2f}".format).astype("str")
    reason = (
        "the file prices it at " + price + " and the store at " + stored.map("{:,.2f}".format).astype("str")
    ) + ", so it seems another security (if that is what you paid, head the column Cost)"
    rows = _set_apart(rows, differs, ticker + " (at " + price + ")", reason)
    if not elsewhere:
        return rows
    currency = rows["account_currency"]
    label = ticker + " (" + currency.where(foreign, "another market") + ")"
    reason = "the file's other holdings are of another market (to score it, add a column Exchange)"
    return _set_apart(rows, open_lines & stored.notna() & ~rows["american"], label, reason)


def _set_apart(
    rows: pd.DataFrame, which: pd.Series, label: pd.Series, reason: pd.Series | str
) -> pd.DataFrame:
    which = which & rows["unscored"].isna() & (rows["ticker"] != CASH)
    return rows.assign(
        ticker=rows["ticker"].mask(which, label), unscored=rows["unscored"].mask(which, reason)
    )
