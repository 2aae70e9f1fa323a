"""What every source delivers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import pandas as pd

PRICES = ["open", "high", "low", "close"]
BAR_COLUMNS = ["date", "ticker", *PRICES, "volume"]
OPTIONAL_COLUMNS = ["adj_close", "adj_volume", "traded_close", "listed_split", "rival"]


@dataclass(frozen=True)
class Listing:
    """What a source knows of its names. A table that it lacks is None."""

    membership: pd.DataFrame | None = None  # ticker, start, end (exclusive; NaT while a member)
    market_caps: pd.DataFrame | None = None  # date, ticker, market_cap
    sectors: pd.DataFrame | None = None  # ticker, sector, instrument_type (either may be empty)
    as_of: pd.Timestamp | None = None  # the last membership change known, if the list can go stale
    series: pd.DataFrame | None = None  # name, date, ticker (empty if for all), value


@dataclass(frozen=True)
class Request:
    """Bars wanted from `start` to `end`, both included. A source may deliver more names or earlier days."""

    start: pd.Timestamp
    end: pd.Timestamp
    tickers: tuple[str, ...] = ()  # named by a spec or a user, such as the benchmark
    members: bool = True  # whether the listing's members are wanted too
    stored: Mapping[str, pd.Timestamp] = field(default_factory=dict)  # each ticker's last stored day
    skipped: frozenset[str] = frozenset()  # tickers that need not be delivered, even if they are members
    for_study: bool = False  # nothing will be stored, so an answer given earlier this week will do


class Source(Protocol):
    """A source may also have `final_hour`: the hours after the start of a trading day, on the exchange's
    clock, from which that day's bar is final. Without it, that is half an hour after the close.
    """

    @property
    def kind(self) -> str:
        """A store takes bars from one kind of source only."""

    def listing(self) -> Listing: ...

    def bars(self, request: Request) -> pd.DataFrame:
        """BAR_COLUMNS as the vendor gives them, defects included, and where the vendor has them:

        `adj_close`, the close with splits and dividends in it, and `traded_close`, the close as traded;
        `adj_volume`, the volume on one share basis, if `volume` is not.
        For a stored ticker it is enough to start some days before its last stored day.
        """
