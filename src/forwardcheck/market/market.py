"""Everything known of one market: the bars, and what it takes to read them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from forwardcheck.market.calendar import Calendar
from forwardcheck.market.findings import no_findings
from forwardcheck.market.panel import Panel, build_panel
from forwardcheck.market.settlements import no_settlements, settle
from forwardcheck.market.sources.base import Listing


class Settled(NamedTuple):
    """With the user's settlements applied."""

    bars: pd.DataFrame
    membership: pd.DataFrame | None
    days: pd.DatetimeIndex


@dataclass(frozen=True)
class Market:
    bars: pd.DataFrame
    calendar: Calendar
    listing: Listing = field(default_factory=Listing)
    findings: pd.DataFrame = field(default_factory=no_findings)
    revisions: pd.DataFrame = field(default_factory=no_findings)  # findings from chaining the pulls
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

    @property
    def first_blocked(self) -> pd.Timestamp | None:
        return min(self.findings.loc[self.findings["action"] == "block", "date"], default=None)

    @property
    def all_findings(self) -> pd.DataFrame:
        """Validation's and the pulls' together. A move settled as real counts, even across a seam."""
        real = self.settlements.loc[self.settlements["kind"] == "real", ["date", "ticker"]]
        vouched = pd.MultiIndex.from_frame(self.revisions[["date", "ticker"]]).isin(
            pd.MultiIndex.from_frame(real)
        )
        revisions = self.revisions.assign(action=self.revisions["action"].mask(vouched, "note"))
        return pd.concat([self.findings, revisions]).sort_values(
            ["date", "ticker", "check"], ignore_index=True
        )

    def with_findings(self, findings: pd.DataFrame) -> "Market":
        checked = replace(self, findings=findings)
        vars(checked)["settled"] = self.settled  # findings do not change it
        return checked

    @cached_property
    def _panels(self) -> dict[str | None, Panel]:
        return {}

    def panel(self, benchmark: str | None) -> Panel:
        if benchmark not in self._panels:
            bars, membership, days = self.settled
            self._panels[benchmark] = build_panel(bars, days, self.all_findings, membership, benchmark)
        return self._panels[benchmark]
