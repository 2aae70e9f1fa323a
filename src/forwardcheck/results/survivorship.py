"""How much of the market the bars leave out."""

from forwardcheck.market.findings import UNAVAILABLE
from forwardcheck.market.market import Market


def unavailable_by_year(market: Market) -> dict[str, int] | None:
    """The members that the source never served. None without a membership table: then nobody knows."""
    if market.listing.membership is None:
        return None
    never = market.findings[market.findings["check"] == UNAVAILABLE]
    by_year = never.groupby(never["date"].dt.year)["ticker"].nunique()
    return {str(year): int(count) for year, count in by_year.items()}
