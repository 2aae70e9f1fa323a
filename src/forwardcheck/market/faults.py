"""The findings that cost forecasts for a whole day: of the day itself, or of a ticker that specs rest on."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from forwardcheck.market.findings import THIN_DAY, UNFINISHED, quarantined
from forwardcheck.market.market import Market


@dataclass(frozen=True)
class Fault:
    date: pd.Timestamp
    ticker: str  # empty for the whole day
    check: str
    detail: str
    is_open: bool  # the source has not moved on to a later day

    @property
    def key(self) -> str:
        return f"{self.date:%Y-%m-%d} {self.ticker}".strip()

    @property
    def is_only_unfinished(self) -> bool:
        return self.is_open and self.check in (UNFINISHED, THIN_DAY)

    def __str__(self) -> str:
        state = "is waited for" if self.is_only_unfinished else "is blocked" if self.is_open else "is a gap"
        return f"{self.date:%Y-%m-%d}{f' of {self.ticker}' if self.ticker else ''} {state}: {self.detail}"


def faults_of(market: Market, benchmarks: Collection[str], cutoff: pd.Timestamp) -> list[Fault]:
    found = market.findings[market.findings["date"] > cutoff]
    of_days = found[
        (found["action"] == "block") | ((found["check"] == THIN_DAY) & (found["date"] > market.end))
    ]
    of_bars = quarantined(found, "bar")
    of_bars = of_bars[of_bars["ticker"].isin(benchmarks) & of_bars["date"].isin(market.days)]
    rows = pd.concat([of_days, of_bars]).drop_duplicates(["date", "ticker"]).sort_values(["date", "ticker"])
    return [
        Fault(row.date, row.ticker, row.check, row.detail, row.date >= market.end)
        for row in rows.itertuples()
    ]
