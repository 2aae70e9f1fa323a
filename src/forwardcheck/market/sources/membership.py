"""Dated S&P 500 membership: the index-constitution package's, with a user's later changes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import index_constitution
import pandas as pd

from forwardcheck import clock
from forwardcheck.errors import InputError
from forwardcheck.market.sources.base import Listing
from forwardcheck.readers.cells import Spelling, refuse_any
from forwardcheck.readers.tables import DATE, UNSETTLED, Column, naming, read_table
from forwardcheck.tickers import canonical_ticker

INDEX = "sp500"
SPELL_TYPES = {"ticker": "str", "start": "datetime64[us]", "end": "datetime64[us]"}
SAME_CHANGE = pd.Timedelta(days=7)  # lists date one change by its announcement, its last close or its open
CHANGES = [
    Column("date", "date", ("effective date", "effective", *DATE.synonyms), key=True),
    Column("added", "ticker", ("added ticker", "add", "addition", "additions")),
    Column("removed", "ticker", ("removed ticker", "remove", "deleted", "deletion", "deletions")),
]


def missed_change(as_of: pd.Timestamp | None, day: pd.Timestamp) -> pd.Timestamp | None:
    """The first quarterly change up to `day` that a list last changed on `as_of` may lack.

    The index changes after the close on the third Friday of March, June, September and December.
    """
    if as_of is None:
        return None
    fridays = pd.date_range(as_of + pd.Timedelta(days=1), day, freq="WOM-3FRI")
    mondays = fridays[fridays.month % 3 == 0] + pd.Timedelta(days=3)
    return min(mondays[mondays <= day], default=None)


def stale_warning(as_of: pd.Timestamp | None, day: pd.Timestamp) -> str | None:
    missed = missed_change(as_of, day)
    if missed is None:
        return None
    frozen = f"{day.year + 1}'s universe is frozen from it on that year's first trading day"
    if missed.year < day.year:
        frozen = f"{day.year}'s universe is chosen from it, and so will later ones be"
    return (
        f"The list of members was last changed on {as_of:%Y-%m-%d}, and may lack the index's quarterly "
        f"change of {missed:%Y-%m-%d}. {frozen}. Upgrade the index-constitution package, or set "
        "membership_changes to a table of the later changes, with columns date, added and removed. "
        f"If there were none, a row with just the date {missed:%Y-%m-%d} says so."
    )


@dataclass(frozen=True)
class Index:
    changes: Path | None = None
    spelling: Spelling = UNSETTLED

    @cached_property
    def listing(self) -> Listing:
        history = index_constitution.history(INDEX)
        spells = pd.DataFrame(
            {
                "ticker": history["symbol"].map(canonical_ticker),
                "start": history["opt-in"],
                "end": history["opt-out"],
            }
        ).astype(SPELL_TYPES)
        as_of = spells[["start", "end"]].max().max()
        if self.changes is None:
            return Listing(spells, as_of=as_of)
        changes = read_table(self.changes, CHANGES, self.spelling).sort_values("date", kind="stable")
        with naming(self.changes):
            for cells in (changes["added"], changes["removed"]):
                odd = ~cells.str.fullmatch(r"([A-Z][A-Z\d.-]{0,7})?")
                refuse_any(odd, cells, "is not one symbol. Give each a row of its own, and no names.")
            for change in changes.itertuples():
                spells = self._apply(spells, change.Index, change.date, change.added, change.removed)
        # A change that is only announced says nothing of those before it.
        past = changes["date"][changes["date"] <= pd.Timestamp(clock.now().date())]
        return Listing(spells, as_of=max([as_of, *past]))

    @cached_property
    def left(self) -> pd.Series:
        """By ticker, the day on which it last left the index. NaT for today's members."""
        assert self.listing.membership is not None
        latest = self.listing.membership.sort_values("end").drop_duplicates("ticker", keep="last")
        return latest.set_index("ticker")["end"]

    def staying(self, since: pd.Timestamp) -> pd.Series:
        """Today's members that had joined by `since`."""
        spells = self.listing.membership
        assert spells is not None
        return spells["ticker"][spells["end"].isna() & (spells["start"] <= since)]

    @cached_property
    def retired(self) -> set[str]:
        """Former members' symbols that the package knows to be out of use."""
        delisted = self._events.loc[self._events["event_type"] == "delisting", "old_symbol"]
        return set(delisted.map(canonical_ticker)) & set(self.left.dropna().index)

    @cached_property
    def renamed(self) -> dict[str, tuple[pd.Timestamp, str]]:
        """For a symbol that the list no longer uses, the day of the change and the new symbol."""
        changes = self._events[self._events["event_type"] == "ticker_change"]
        return {
            old: (change.event_date, canonical_ticker(change.new_symbol))
            for change in changes.itertuples()
            if (old := canonical_ticker(change.old_symbol))
        }

    def is_another_company(self, ticker: str, first_bar: pd.Timestamp, last_bar: pd.Timestamp) -> bool:
        """Whether a former member's symbol began trading after it left, or trades on though retired."""
        outlives = last_bar > self._events["event_date"].max() + SAME_CHANGE
        return bool(first_bar >= self.left[ticker] or (outlives and ticker in self.retired))

    @cached_property
    def _events(self) -> pd.DataFrame:
        return index_constitution.events(region="us")

    def _apply(
        self, spells: pd.DataFrame, row: int, day: pd.Timestamp, added: str, removed: str
    ) -> pd.DataFrame:
        """A change that the package has learnt since is not made twice."""
        running = ~(spells["end"] < day - SAME_CHANGE) & ~(spells["start"] > day + SAME_CHANGE)
        if added and added == removed:
            raise InputError(f"row {row} both adds and removes {added}. Correct one of them.")
        if removed:
            leaving = running & spells["ticker"].isin(self._symbols(removed, day))
            if not leaving.any():
                raise InputError(
                    f"row {row} removes {removed}, which is not a member on {day:%Y-%m-%d}. "
                    "Correct the symbol or the date."
                )
            known = (spells["end"] - day).abs() <= SAME_CHANGE
            spells = spells.assign(end=spells["end"].mask(leaving & ~known, day))
        staying = running & ~(spells["end"] <= day)
        if added and not (staying & spells["ticker"].isin(self._symbols(added, day))).any():
            joined = pd.DataFrame({"ticker": [added], "start": [day], "end": [pd.NaT]})
            spells = pd.concat([spells, joined.astype(SPELL_TYPES)], ignore_index=True)
        return spells

    def _symbols(self, ticker: str, day: pd.Timestamp) -> list[str]:
        """The package lists a company under its latest symbol, which may be newer than a user's row."""
        changed, new = self.renamed.get(ticker, (pd.NaT, ""))
        return [ticker, new] if changed > day else [ticker]
