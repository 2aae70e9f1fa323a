"""Who is studied on each day, chosen once a year from what was known the day before."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from forwardcheck.errors import SpecError
from forwardcheck.market.findings import RECENT
from forwardcheck.market.panel import YEAR, Grid, Panel
from forwardcheck.market.sources.base import Listing
from forwardcheck.specs.schema import UniverseSpec

UNIVERSE_TYPES = {"year": "int64", "ticker": "str", "rank": "int64", "ranking": "str"}
CAP_LIFE = pd.Timedelta(days=45)  # monthly caps, and a late month


def choose_universes(
    spec: UniverseSpec,
    days: pd.DatetimeIndex,
    panel_over: Callable[[pd.DatetimeIndex], Panel],
    listing: Listing,
    known: pd.DataFrame | None,
) -> pd.DataFrame:
    """The `top` names of each year that begins within `days`. Years in `known` stay as they are."""
    years = [] if known is None else [known]
    for first in np.flatnonzero(np.diff(days.year)) + 1 if spec.top else []:
        year = days[first].year
        if known is None or year not in known["year"].to_numpy():
            past_year = panel_over(days[:first][-YEAR:])
            years.append(_ranked(spec, past_year, listing).head(spec.top).assign(year=year))
    table = pd.concat(years, ignore_index=True) if years else pd.DataFrame(columns=list(UNIVERSE_TYPES))
    return table[list(UNIVERSE_TYPES)].astype(UNIVERSE_TYPES)


def universe_mask(
    spec: UniverseSpec, panel: Panel, listing: Listing, universes: pd.DataFrame
) -> pd.DataFrame:
    if spec.tickers:
        return (panel.member | True) & panel.tickers.isin(spec.tickers)
    if not spec.top:
        return panel.member & _of_type(spec, panel, listing)
    years = panel.days.year.unique()
    chosen = Grid(universes.rename(columns={"year": "date"}), years, panel.tickers).mark()
    return panel.member & chosen[years.get_indexer(panel.days.year)]


def _of_type(spec: UniverseSpec, panel: Panel, listing: Listing) -> np.ndarray:
    if spec.instrument_type is None:
        return np.ones(len(panel.tickers), bool)
    table = listing.sectors
    wanted = (
        []
        if table is None
        else table["ticker"][table["instrument_type"].str.lower() == spec.instrument_type.lower()]
    )
    if not len(wanted):
        raise SpecError(
            f"The spec wants instruments of type {spec.instrument_type}, and the source lists none. "
            "Put an instruments.csv with ticker and instrument_type beside the bars."
        )
    return np.asarray(panel.tickers.isin(wanted))


def _still_trading(panel: Panel) -> pd.Series:
    """A name whose bars have stopped takes no place. Days that most names lack are not held against it."""
    traded = panel.tradable
    names = traded.sum(axis=1)
    lately = traded[names >= names.median() / 2].tail(RECENT)
    return lately.any() & (traded.sum() >= min(RECENT, len(traded)))


def _ranked(spec: UniverseSpec, panel: Panel, listing: Listing) -> pd.DataFrame:
    """On the last day of the panel, which is the year before."""
    eve = panel.days[-1]
    candidates = panel.member.loc[eve] & _of_type(spec, panel, listing) & _still_trading(panel)
    traded = panel.dollar_volume.loc[:, candidates].dropna(axis=1, how="all").median()
    by_volume = traded.rank(ascending=False, method="first")
    caps = pd.Series(dtype=float)
    if listing.market_caps is not None:
        recent = listing.market_caps[listing.market_caps["date"].between(eve - CAP_LIFE, eve)]
        caps = recent.sort_values("date").groupby("ticker")["market_cap"].last()
    by_cap = caps.reindex(traded.index).where(lambda cap: cap > 0).rank(ascending=False, method="first")
    order = pd.DataFrame({"place": by_cap.fillna(by_volume), "volume": by_volume}).sort_values(
        ["place", "volume"]
    )
    ranking = np.where(by_cap[order.index].notna(), "market cap", "dollar volume")
    return pd.DataFrame({"ticker": order.index, "rank": np.arange(len(order)) + 1, "ranking": ranking})
