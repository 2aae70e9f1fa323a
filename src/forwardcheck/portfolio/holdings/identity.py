"""Decides which lines are not the securities that the store knows under their symbols."""

import pandas as pd

from forwardcheck.portfolio.holdings.currencies import DOLLARS
from forwardcheck.portfolio.holdings.kinds import CASH, SYMBOL
from forwardcheck.portfolio.holdings.listings import US_CALENDARS, is_abroad
from forwardcheck.portfolio.holdings.prices import FITS, LOOSE, OTHER, RARE_SPLIT, SPLIT

ARTICLES = {"option": "an"}
UNKNOWN = "unknown"
ANOTHER_SECURITY = ", so it seems to be another security (if that is what you paid, head the column Cost)"
ANOTHER_MARKET = "the file seems to be of another market (if it is not, add a column Exchange)"
MUTUAL_FUND = "[A-Z]{4}X"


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
    ticker, currency = rows["ticker"], rows["account_currency"]
    stored = ticker.map(latest).astype(float)
    undecided = rows["unscored"].isna() & (ticker != CASH) & ~ticker.str.contains(".", regex=False)
    foreign = undecided & ~currency.isin(["", DOLLARS]) & ~rows["american"] & (calendar in US_CALENDARS)
    unknown = undecided & stored.isna() & ~ticker.str.fullmatch(MUTUAL_FUND)
    evidence = verdicts.mask(unknown, UNKNOWN)[undecided].value_counts()

    vouched = evidence.get(FITS, 0) + evidence.get(SPLIT, 0) or not unknown.any()
    differs = (verdicts == OTHER) | ((verdicts == RARE_SPLIT) & (not vouched))
    price, ours = (each.map("{:,.2f}".format).astype("str") for each in (rows["stated_price"], stored))
    reason = "the file prices it at " + price + " and the store at " + ours + ANOTHER_SECURITY
    rows = _set_apart(rows, differs, ticker + " (at " + price + ")", reason)
    if not _is_of_another_market(evidence, in_foreign_money=bool(foreign.any())):
        return rows
    label = ticker + " (" + currency.where(foreign, "another market") + ")"
    return _set_apart(rows, undecided & stored.notna() & ~rows["american"], label, ANOTHER_MARKET)


def _is_of_another_market(evidence: pd.Series, in_foreign_money: bool) -> bool:
    """Then a symbol and a price that fit the store's are a coincidence, as for Merck of Darmstadt.

    One currency for all lines is no proof, because a German may hold American shares and count in euros.
    `evidence` counts the lines by verdict; those without a price are under "".
    """
    fits, loose, splits, others, unknown, unpriced = (
        evidence.get(each, 0) for each in (FITS, LOOSE, SPLIT, OTHER, UNKNOWN, "")
    )
    support = fits + (loose + unpriced) / 2
    if in_foreign_money:
        alone = evidence.sum() == 1 and not fits
        return bool(alone or others + splits + unknown > support)
    # Most stores know few funds, so unknown symbols count only where no price fits.
    against = others + (0 if fits else unknown)
    return bool(others and against > max(1, support + splits))


def _set_apart(
    rows: pd.DataFrame, which: pd.Series, label: pd.Series, reason: pd.Series | str
) -> pd.DataFrame:
    which = which & rows["unscored"].isna() & (rows["ticker"] != CASH)
    return rows.assign(
        ticker=rows["ticker"].mask(which, label), unscored=rows["unscored"].mask(which, reason)
    )
