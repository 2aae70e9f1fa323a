"""Notes on the symbols for which a service gave nothing, or nothing recent."""

from collections.abc import Mapping

import pandas as pd

from forwardcheck.market.sources.base import Request
from forwardcheck.market.sources.delivery import LIKELY_RENAME, UNANSWERED, notes_on
from forwardcheck.market.sources.membership import Index
from forwardcheck.market.sources.vendor import Vendor

STOPPED = pd.Timedelta(days=5)  # behind the other members: more than a bar that is late over a long weekend


def silences(
    vendor: Vendor, index: Index, request: Request, last_bars: pd.Series, failures: Mapping[str, str]
) -> pd.DataFrame:
    """`last_bars` has the last day with a close, or NaT, of each symbol that the vendor answered for."""
    renames = _likely_renames(vendor, index, request, last_bars) if request.members else {}
    unanswered = {
        ticker: f"{vendor.name} failed for this symbol: {cause}. The next run asks again."
        for ticker, cause in failures.items()
        if ticker not in last_bars
    }
    for ticker in set(request.tickers) - request.skipped - renames.keys() - unanswered.keys():
        if ticker not in last_bars:
            unanswered[ticker] = lacking_index(vendor, ticker)
        elif pd.isna(last_bars[ticker]):
            unanswered[ticker] = f"{vendor.name} has no bars under this symbol. The next run asks again."
    notes = [notes_on(request.end, UNANSWERED, unanswered), notes_on(request.end, LIKELY_RENAME, renames)]
    return pd.concat(notes).sort_values("ticker", ignore_index=True)


def lacking_index(vendor: Vendor, ticker: str) -> str:
    return (
        f"{vendor.name} has no indices. Take it from a second source: "
        f'add borrow = {{ "{ticker}" = "yahoo" }} to forwardcheck.toml.'
    )


def _likely_renames(vendor: Vendor, index: Index, request: Request, last_bars: pd.Series) -> dict[str, str]:
    members = last_bars[last_bars.index.isin(index.staying(request.end))]
    usual = min(members.median(), request.end)
    details = {}
    for ticker, last in members[~(members > usual - STOPPED)].items():
        what = "no bars" if pd.isna(last) else f"no bars after {last:%Y-%m-%d}"
        details[ticker] = (
            f"{vendor.name} has {what} for this member. Most likely its symbol has changed: settle a rename "
            "to the new one. If it was taken over, settle a delisting."
        )
    # An upgraded list has the company under its new symbol only, and the old one is no longer asked for.
    unasked = request.stored.keys() - {*index.left.index, *request.tickers}
    for ticker in unasked & index.renamed.keys():
        day, new = index.renamed[ticker]
        details[ticker] = (
            f"The list of members has had this company as {new} since {day:%Y-%m-%d}. "
            f"Settle a rename to {new} on that day, so that it keeps its place in the universe."
        )
    return details
