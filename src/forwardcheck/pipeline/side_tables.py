"""A side table that is faulty is refused, and the stored one serves: the day must not be lost to it."""

from dataclasses import dataclass, field, replace

import pandas as pd

from forwardcheck.errors import InputError, SourceError
from forwardcheck.market.market import Market
from forwardcheck.market.panel import spells_on
from forwardcheck.market.settlements import read_settlements
from forwardcheck.market.sources.base import Listing, Source
from forwardcheck.market.sources.folder import PartlyListed
from forwardcheck.readers.cells import Spelling
from forwardcheck.record.markets import LISTING_TABLES
from forwardcheck.settings import Settings

NEIGHBOURS = pd.Timedelta(days=30)  # of a closure, whose trading shows what is normal


@dataclass
class SideTables:
    before: Market
    accept_shrunk: bool = False
    refusals: list[str] = field(default_factory=list)

    def settlements(self, settings: Settings) -> pd.DataFrame:
        if settings.settlements is None:
            return self.before.settlements
        try:
            return read_settlements(settings.settlements, Spelling.of(settings))
        except InputError as error:
            self._refuse(error)
            return self.before.settlements

    def without_false_closures(self, settlements: pd.DataFrame, bars: pd.DataFrame) -> pd.DataFrame:
        """Closing a day that was traded would take its losses out of every book."""
        stored = set(self.before.settlements.query("kind == 'closure'")["date"])

        def is_false(day: pd.Timestamp) -> bool:
            # One that was stored before its day's bars came has not been held against them yet.
            return _traded_normally(bars, day) and not (
                day in stored and _traded_normally(self.before.bars, day)
            )

        closures = settlements[settlements["kind"] == "closure"]
        false = [row for row, day in closures["date"].items() if is_false(day)]
        if false:
            days = ", ".join(settlements["date"][false].dt.strftime("%Y-%m-%d"))
            self._refuse(
                InputError(
                    f"A closure is for a day on which the market was shut, but most names traded on {days}. "
                    "Remove it from the settlements; a faulty day becomes a gap by itself."
                )
            )
        return settlements.drop(false).reset_index(drop=True)

    def listing(self, source: Source, day: pd.Timestamp) -> Listing:
        """A table that the source no longer has stays as it was stored."""
        known = self.before.listing
        try:
            given = source.listing()
        except PartlyListed as error:
            self._refuse(error)
            given = error.listing
        except (InputError, SourceError) as error:
            self._refuse(error)
            return known
        kept = {}
        for name in LISTING_TABLES:
            old, new = getattr(known, name), getattr(given, name)
            if new is None or (old is not None and self._is_cut(name, old, new, day)):
                kept[name] = old
        return replace(given, **kept)

    def _is_cut(self, name: str, old: pd.DataFrame, new: pd.DataFrame, day: pd.Timestamp) -> bool:
        had, has = (_tickers_on(table, day) for table in (old, new))
        # A company that leaves the index keeps its row, so rows that vanish are a stronger sign.
        vanished = had - set(new["ticker"])
        cut = len(has) < len(had) / 2 or (
            name == "membership" and len(had) - len(has) > 2 and len(vanished) > len(had) / 5
        )
        if name == "membership" and not cut:  # today's members alone would leave only survivors to learn from
            had, has = set(old["ticker"]), set(new["ticker"])
            cut = len(had) - len(has) > 2 and len(had - has) > len(had) / 5
        if cut and not self.accept_shrunk:
            self._refuse(
                InputError(
                    f"The {name} table has {len(has):,} tickers where the stored one has {len(had):,}, "
                    'so it may be cut short. Restore it or, if it is right, use --accept-change "REASON".'
                )
            )
        return cut and not self.accept_shrunk

    def _refuse(self, error: Exception) -> None:
        if self.before.end is None:  # nothing is stored that could serve
            raise error
        self.refusals.append(f"Refused, and what is stored serves instead: {error}")


def _tickers_on(table: pd.DataFrame, day: pd.Timestamp) -> set[str]:
    if "start" in table:
        table = spells_on(table, day)
    return set(table["ticker"].unique())


def _traded_normally(bars: pd.DataFrame, day: pd.Timestamp) -> bool:
    """At least half as many names as on the days around, with bars that are no copies of the day before."""
    near = bars[bars["date"].between(day - NEIGHBOURS, day + NEIGHBOURS)].sort_values("date")
    values = near[["high", "low", "close", "volume"]]
    copied = (values == values.groupby(near["ticker"]).shift()).all(axis=1)
    traded = (near["close"] > 0) & ((near["volume"] > 0) | (near["high"] > near["low"])) & ~copied
    names = near.loc[traded, "date"].value_counts()
    return bool(day in names.index and names[day] >= names.median() / 2)
