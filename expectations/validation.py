"""Bars in, findings out. A finding dated t rests on nothing after t."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from forwardcheck.expectations import states
from forwardcheck.expectations.attendance import Attendance
from forwardcheck.expectations.benchmarks import benchmark_evidence
from forwardcheck.expectations.checker import Checker
from forwardcheck.expectations.days import Days
from forwardcheck.expectations.history import History
from forwardcheck.expectations.screening import Screening
from forwardcheck.expectations.unused import unused_delistings, unused_reals
from forwardcheck.market.findings import findings_at, in_order
from forwardcheck.market.settlements import current_tickers, no_settlements


def validate(
    bars: pd.DataFrame,
    days: pd.DatetimeIndex,
    *,
    suites: Mapping[str, str],
    membership: pd.DataFrame | None = None,
    required: Sequence[str] = (),
    named: Sequence[str] = (),
    cutoff: pd.Timestamp | None = None,
    settlements: pd.DataFrame | None = None,
    since: pd.Timestamp | None = None,
    full_days: Collection[pd.Timestamp] = (),
) -> pd.DataFrame:
    """The findings on stored `bars` over the sessions `days`; with `since`, those from that date on.

    The `named` tickers are watched like members, and the `required` ones also for unfinished bars.
    Faults of a day or of such a bar take it out of use only after `cutoff`.
    """
    if days.empty:
        return _off_calendar(bars)
    check = Checker(suites)
    start = 0 if since is None else int(days.searchsorted(since))
    with np.errstate(all="ignore"):  # defective prices are measured like any others
        history = History(bars, days, membership, required)
        placed = _place(no_settlements() if settlements is None else settlements, history)
        attendance = Attendance(
            history, named, placed[(placed["kind"] == "delisting") & (placed["name"] >= 0)]
        )
        measured = Days(attendance)
        of_days = check("days", measured.evidence())
        faults = of_days.loc[of_days["action"] == "block", "check"]
        day_fault = pd.Categorical(faults.reindex(range(len(days)), fill_value=""))
        absences = attendance.evidence(day_fault)
        # Without other names to go by, a day that lasts the usual hours should have the usual volume.
        expected = np.where(
            np.isnan(measured.market_volume) & days.isin(full_days), 1.0, measured.market_volume
        )
        benchmarks = benchmark_evidence(history, named, expected, day_fault)
        screening = Screening(history, check, day_fault, of_days, benchmarks, placed, cutoff)
        found = [
            screening.of_deliveries,
            _off_calendar(history.off_calendar),
            check("absences", absences if since is None else absences[absences["date"] >= since]),
            states.unavailable(history),
            *screening.of_names(start),
        ]
        findings = pd.concat(found, ignore_index=True)
        reals = placed[(placed["kind"] == "real") & (placed["day"] >= start)]
        unused = [
            unused_delistings(placed, findings),
            unused_reals(reals, screening.overruled(reals, findings)),
        ]
    findings = pd.concat([findings, *unused])
    if since is not None:
        findings = findings[findings["date"] >= since]
    return in_order(findings)


def _off_calendar(bars: pd.DataFrame) -> pd.DataFrame:
    detail = "A bar on a day that is no session is left out. If the market was open, use another calendar."
    return findings_at(bars, "off_calendar", "quarantine", "bar", detail)


def _place(settlements: pd.DataFrame, history: History) -> pd.DataFrame:
    """The settlements that validation applies, each on the first session from its date."""
    placed = settlements[settlements["kind"].isin(["delisting", "real"])]
    tickers = current_tickers(placed["ticker"], placed["date"], settlements)
    placed = placed.assign(
        ticker=tickers,
        name=history.tickers.get_indexer(tickers),
        day=history.days.searchsorted(placed["date"]),
        price=placed["value"],
    )
    placed = placed[placed["day"] < len(history.days)]
    return placed.assign(date=history.days[placed["day"]])
