"""How much of the market the bars leave out."""

import pandas as pd

from forwardcheck.market.findings import UNAVAILABLE
from forwardcheck.market.market import Market

STALE_MEMBERSHIP = pd.Timedelta(days=120)  # the index changes at least once a quarter


def unavailable_by_year(market: Market) -> dict[str, int]:
    never = market.findings[market.findings["check"] == UNAVAILABLE]
    return {
        str(year): int(count)
        for year, count in never.groupby(never["date"].dt.year)["ticker"].nunique().items()
    }


def stale_membership(market: Market) -> str | None:
    as_of = market.listing.as_of
    return f"{as_of:%Y-%m-%d}" if as_of is not None and market.days[-1] - as_of > STALE_MEMBERSHIP else None
