"""Live days with nobody watching: python -m benchmarks.rehearsal MARKET_FOLDER WORK_FOLDER

Runs the real daily flow over a year's turn, under an injected clock, on deliveries that fail as vendors'
do. Then it counts the forecasts that are live, and those that rest on a bar which was not final.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from forwardcheck import clock, open_record
from forwardcheck.deployments.server import prefect_server
from forwardcheck.engine.dataset import Dataset
from forwardcheck.expectations import load_suites
from forwardcheck.expectations.markets import findings_of
from forwardcheck.market.calendar import Calendar
from forwardcheck.market.findings import cells_in
from forwardcheck.market.market import Market
from forwardcheck.market.sources.base import PRICES, Listing, Request
from forwardcheck.market.sources.folder import FolderSource
from forwardcheck.market.stored import normalise
from forwardcheck.pipeline.failures import RunFailed
from forwardcheck.record.freezing import registrations

CALENDAR = Calendar("XNYS")
EVENING, MORNING, LAST_TRY = range(3)
KEYS = ["date", "ticker"]
# The day on which each fault strikes. Unfinished evenings come every day.
US_FAULTS = {
    "2024-12-05": "late",
    "2024-12-09": "index_null",
    "2024-12-11": "one_missing",
    "2024-12-16": "cents",
    "2024-12-18": "swapped",
    "2024-12-31": "late",
    "2025-01-02": "members_cut",
    "2025-01-07": "no_overlap",
    "2025-01-14": "too_low",
    "2025-01-16": "wrong_year",
    "2025-01-22": "junk",
    "2025-01-28": "late",
}


@dataclass
class Rehearsal:
    good: pd.DataFrame
    listing: Listing
    faults: dict[str, str]
    folder: Path
    specs: Sequence[str] = ()
    tries: list[bool] = field(default_factory=list)  # whether each succeeded
    on_unfinished: int = 0  # forecasts issued on a bar that was not final
    wrong_at_last: list[pd.DataFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.source, self.store = self.folder / "source", str(self.folder / "store")
        self.source.mkdir(parents=True)
        members = self.listing.membership
        self.stocks = sorted(members.loc[members["end"].isna(), "ticker"])

    def play(self, days: pd.DatetimeIndex) -> None:
        for day in days:
            opens = CALENDAR.next_open(pd.DatetimeIndex([day]))[0]
            times = {EVENING: day + pd.Timedelta("17h30m"), MORNING: opens - pd.Timedelta("3h25m")}
            times[EVENING] = times[EVENING].tz_localize(CALENDAR.zone)
            if f"{day:%Y-%m-%d}" in self.faults:  # on other days the later tries would find nothing new
                times[LAST_TRY] = opens - pd.Timedelta("25m")
            for attempt, time in times.items():
                wrong = self._try(day, attempt, time.to_pydatetime())
            self.wrong_at_last.append(wrong[wrong["date"] == day])

    def _try(self, day: pd.Timestamp, attempt: int, time: datetime) -> pd.DataFrame:
        """Returns the cells whose bar was wrong or absent."""
        from forwardcheck.flows.daily import daily

        bars, unfinished, wrong = self._deliver(day, attempt)
        bars.to_parquet(self.source / "bars.parquet")
        before = len(list(Path(self.store).glob("ledger/*.json")))
        with patch.object(clock, "now", lambda: time):
            try:
                daily([] if before else list(self.specs), str(self.source), self.store, may_register=True)
                self.tries.append(True)
            except RunFailed as error:
                print(f"{time:%Y-%m-%d %H:%M %Z} failed: {error}", file=sys.stderr)
                self.tries.append(False)
        self.on_unfinished += sum(cells_in(rows, unfinished).sum() for rows in self._issued_after(before))
        return pd.concat([unfinished, wrong])

    def _issued_after(self, number: int) -> Iterator[pd.DataFrame]:
        ledger = open_record(self.store).ledger
        for entry in ledger.holding("forecasts.parquet"):
            if entry.number > number:
                yield pd.read_parquet(Path(self.store, entry.key("forecasts.parquet")), columns=KEYS)

    def _deliver(self, day: pd.Timestamp, attempt: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """The bars of one try, the cells among them that are unfinished or garbled, and other wrong ones."""
        bars = self.good[self.good["date"] <= day].copy()
        today, fault = bars["date"] == day, self.faults.get(f"{day:%Y-%m-%d}")
        index, spy = bars["ticker"] == "^NDX", bars["ticker"] == "SPY"
        unfinished, absent = pd.Series(False, bars.index), pd.Series(False, bars.index)
        extra, members, too_low = [], self.listing.membership, absent.copy()

        def some(share: float) -> pd.Series:
            return bars["ticker"].isin(self.stocks[: max(1, int(share * len(self.stocks)))])

        for struck, kind in self.faults.items():  # these two are never mended
            then = bars["date"] == struck
            if kind == "index_null":
                bars.loc[then & index, [*PRICES, "volume"]] = np.nan
                unfinished |= then & index
            elif kind == "one_missing":
                absent |= then & some(0.01)
        if attempt == EVENING:
            bars.loc[today & index, "volume"] *= 0.15
            bars.loc[
                today & spy & (day.day_of_year % 4 > 0), bars.columns.intersection(["close", "adj_close"])
            ] = np.nan
            unfinished |= today & (index | bars["close"].isna())
        prices = bars.columns.intersection([*PRICES, "adj_close"])
        if fault == "late" and attempt < LAST_TRY:
            absent |= today & some(0.45 if attempt == EVENING else 0.2)
        elif fault == "cents" and attempt < LAST_TRY:
            bars.loc[today, prices] *= 100
            unfinished |= today
        elif fault == "swapped":  # until the next day
            bars.loc[today, ["high", "low"]] = bars.loc[today, ["low", "high"]].to_numpy()
            unfinished |= today
        elif fault == "members_cut" and attempt < LAST_TRY:
            members = members.head(len(members) // 6)
        elif fault == "no_overlap" and attempt == EVENING:
            bars = bars[today | ~some(0.1)]
        elif fault == "too_low" and attempt == EVENING:
            too_low = today & some(0.01)
            bars.loc[too_low, prices] *= 0.88
        elif fault == "too_low" and attempt == MORNING:
            bars = bars[today]
        elif fault == "wrong_year" and attempt == EVENING:
            extra = [
                bars[today & some(0)].assign(date=day + pd.DateOffset(years=years)) for years in (-12, 1)
            ]
        elif fault == "junk" and attempt == EVENING:
            extra = [bars[today & some(0)].drop(columns="ticker").merge(_junk_tickers(), how="cross")]
        self._write_tables(members)
        cells = self.good.loc[unfinished.index, KEYS]
        kept = bars[~absent.reindex(bars.index)]
        return pd.concat([kept, *extra]), cells[unfinished], cells[absent | too_low]

    def _write_tables(self, members: pd.DataFrame) -> None:
        members.to_csv(self.source / "membership.csv", index=False)
        if self.listing.market_caps is not None and not (self.source / "market_caps.csv").exists():
            self.listing.market_caps.to_csv(self.source / "market_caps.csv", index=False)

    def shares(self, days: pd.DatetimeIndex) -> pd.DataFrame:
        """By forecaster: the rows that good bars give, those whose bar was right in time, and the live."""
        record, wrong = open_record(self.store), pd.concat(self.wrong_at_last)
        market = Market(normalise(self.good[self.good["date"] <= days[-1]]), CALENDAR, self.listing)
        market, table = market.with_findings(findings_of(market, load_suites())), []
        for name, registration in registrations(record.ledger).items():
            dataset, issued = Dataset(registration.spec, market), record.forecasts(name)
            for forecaster in registration.spec.forecasters:
                day, column = np.nonzero(dataset.in_universe & dataset.ready(forecaster))
                due = pd.DataFrame({"date": dataset.panel.days[day], "ticker": dataset.panel.tickers[column]})
                due = due[due["date"].isin(days)]
                own = issued[issued["forecaster"] == forecaster]
                in_time = due[~cells_in(due, wrong)]
                live = cells_in(in_time, own[own["grade"] == "live"]).sum()
                table.append((name, forecaster, len(due), len(in_time), live, cells_in(due, own).sum()))
        return pd.DataFrame(table, columns=["spec", "forecaster", "due", "right_in_time", "live", "issued"])


def _junk_tickers() -> pd.DataFrame:
    return pd.DataFrame({"ticker": [f"J{number:05}" for number in range(30_000)]})


def main(market: Path, folder: Path) -> None:
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    source = FolderSource(market)
    days = CALENDAR.sessions([pd.Timestamp("2024-12-02")], pd.Timestamp("2025-01-31"))
    rehearsal = Rehearsal(source.bars(Request(days[0], days[-1])), source.listing(), US_FAULTS, folder)
    with prefect_server() as connect:
        connect()
        rehearsal.play(days)
    print(f"{len(days)} days, {len(rehearsal.tries)} tries, of which {rehearsal.tries.count(False)} failed.")
    print(f"Forecasts on an unfinished or garbled bar: {rehearsal.on_unfinished}")
    print(rehearsal.shares(days).to_string(index=False))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
