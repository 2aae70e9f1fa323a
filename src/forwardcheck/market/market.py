"""Everything known of one market: the bars, and what it takes to read them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from forwardcheck.market.calendar import Calendar
from forwardcheck.market.chain import NO_OVERLAP, standing_revisions
from forwardcheck.market.findings import UNUSED_SETTLEMENT, cells_in, no_findings
from forwardcheck.market.panel import Panel, build_panel
from forwardcheck.market.series import no_series, series_frames
from forwardcheck.market.settlements import no_settlements, settle
from forwardcheck.market.sources.base import Listing


class Settled(NamedTuple):
    """With the user's settlements applied."""

    bars: pd.DataFrame
    membership: pd.DataFrame | None
    days: pd.DatetimeIndex


@dataclass(frozen=True)
class Market:
    bars: pd.DataFrame  # stored bars, which may be compact
    calendar: Calendar
    listing: Listing = field(default_factory=Listing)
    findings: pd.DataFrame = field(default_factory=no_findings)
    revisions: pd.DataFrame = field(default_factory=no_findings)  # findings from chaining the pulls
    notes: pd.DataFrame = field(default_factory=no_findings)  # findings that the source's last pull gave
    series: pd.DataFrame = field(default_factory=no_series)  # every vintage
    settlements: pd.DataFrame = field(default_factory=no_settlements)
    end: pd.Timestamp | None = None  # the last day covered; None: the last bar's
    simulated: bool = False

    @cached_property
    def settled(self) -> Settled:
        days = self.calendar.sessions(self.bars["date"], self.end)
        return Settled(*settle(self.bars, self.listing.membership, days, self.settlements))

    @property
    def days(self) -> pd.DatetimeIndex:
        return self.settled.days

    @cached_property
    def all_findings(self) -> pd.DataFrame:
        """Validation's and the pulls' together. A move settled as real counts, even across a seam."""
        revisions = standing_revisions(self.revisions)
        vouched = cells_in(revisions, self.settlements[self.settlements["kind"] == "real"])
        revisions = revisions.assign(action=revisions["action"].mask(vouched, "note"))
        seams = revisions[vouched & (revisions["check"] == NO_OVERLAP)]
        used = (self.findings["check"] == UNUSED_SETTLEMENT) & cells_in(self.findings, seams)
        together = pd.concat([self.findings[~used], revisions, self.notes])
        return together.sort_values(["date", "ticker", "check"], ignore_index=True)

    def with_findings(self, findings: pd.DataFrame) -> "Market":
        checked = replace(self, findings=findings)
        vars(checked)["settled"] = self.settled  # findings do not change it
        return checked

    @cached_property
    def _panels(self) -> dict[object, Panel]:
        return {}

    def panel(self, benchmark: str | None, tickers: frozenset[str] | None = None) -> Panel:
        """Of all tickers, or of those given."""
        if (benchmark, tickers) not in self._panels:
            panel = self.panel_over(self.days, benchmark, tickers)
            series = series_frames(self.series, self.days, panel.tickers)
            self._panels[benchmark, tickers] = replace(panel, series=series)
        return self._panels[benchmark, tickers]

    def panel_over(
        self, days: pd.DatetimeIndex, benchmark: str | None = None, tickers: frozenset[str] | None = None
    ) -> Panel:
        """As if the market had no other days, and no series."""
        bars, membership, _ = self.settled
        return build_panel(bars, days, self.all_findings, membership, benchmark, tickers)

    @cached_property
    def bar_counts(self) -> pd.Series:
        counts = self.settled.bars["ticker"].value_counts()
        return counts[counts > 0].rename(str)
