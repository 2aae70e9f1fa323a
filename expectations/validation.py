"""Bars in, findings out. A finding dated t rests on nothing after t."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from forwardcheck.arrays import Integers, Mask
from forwardcheck.expectations import states
from forwardcheck.expectations.evidence import LOOKBACK, bar_evidence, move_evidence, reversal_evidence
from forwardcheck.expectations.history import History, run_lengths
from forwardcheck.expectations.judge import Judge
from forwardcheck.market.findings import GONE, GONE_AFTER, findings_at, no_findings
from forwardcheck.market.settlements import current_tickers, no_settlements

CHUNK = 2_000_000  # bars measured at a time, which bounds the memory
CONTEXT = 10  # bars before `since` among which a name nearly always has the usable ones that its moves need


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
) -> pd.DataFrame:
    """The findings on stored `bars` over the sessions `days`; with `since`, those from that date on.

    A day without one of the `required` tickers is faulty. A faulty day blocks only after `cutoff`.
    The `named` ones are watched like members.
    """
    if days.empty:
        return _off_calendar(bars["date"])
    judge = Judge(suites)
    start = 0 if since is None else int(days.searchsorted(since))
    with np.errstate(all="ignore"):  # defective prices are measured like any others
        history = History(bars, days, membership, required)
        settled = _place(no_settlements() if settlements is None else settlements, history)
        watched = history.watched(named, settled[(settled["kind"] == "delisting") & (settled["name"] >= 0)])

        of_days = judge("days", history.day_evidence(watched))
        faulty = of_days["action"] == "block"
        day_fault = pd.Categorical(of_days["check"][faulty].reindex(range(len(days)), fill_value=""))
        of_days.loc[faulty & ~(of_days["date"] > (cutoff or pd.Timestamp.max)), "action"] = "note"
        absences = history.absences(watched, day_fault)
        found = [
            of_days,
            _off_calendar(history.off_calendar),
            judge("absences", absences if since is None else absences[absences["date"] >= since]),
            states.unavailable(history),
            *_of_names(history, judge, day_fault, settled, start),
        ]
    findings = pd.concat(found, ignore_index=True)
    findings = pd.concat([findings, _unused(settled, findings)])
    if since is not None:
        findings = findings[findings["date"] >= since]
    keys = ["date", "ticker", "check"]
    return findings.drop_duplicates(keys).sort_values(keys, ignore_index=True)


def _off_calendar(dates: pd.Series) -> pd.DataFrame:
    counts = dates.value_counts().rename_axis("date").reset_index().assign(ticker="")
    detail = "Bars on a day that is no session are left out. If the market was open, use another calendar."
    return findings_at(counts, "off_calendar", "quarantine", "day", detail, counts["count"])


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


def _unused(settled: pd.DataFrame, findings: pd.DataFrame) -> pd.DataFrame:
    paid = findings[findings["check"] == GONE]
    rows = settled[settled["kind"] == "delisting"].merge(paid[["date", "ticker"]], how="left", indicator=True)
    detail = (
        "This delisting pays nothing: the name has no usable bar before it, or was gone already. "
        "Check the ticker, and date it on the first session without trading."
    )
    return findings_at(rows[rows["_merge"] == "left_only"], "unused_settlement", "note", "bar", detail)


def _of_names(
    history: History, judge: Judge, day_fault: pd.Categorical, settled: pd.DataFrame, start: int
) -> list[pd.DataFrame]:
    """Findings on bars, moves and exits that are right from the day `start` on."""

    def screen(wanted: Mask) -> tuple[list[pd.DataFrame], Mask]:
        found, usable = [no_findings()], np.zeros_like(wanted)
        for at in history.chunks(np.flatnonzero(wanted), CHUNK):
            findings, usable[at] = _screen(history, at, judge, day_fault, settled)
            found.append(findings)
        return found, usable

    if start == 0:
        return screen(np.ones_like(history.first))[0]
    earlier = np.bincount(history.name[history.day < start], minlength=len(history.tickers))
    age = earlier[history.name] - run_lengths(history.first)  # 1 for the last bar before `start`
    alive = np.bincount(history.name[history.day >= start - GONE_AFTER], minlength=len(earlier)) > 0
    found, usable = screen(alive[history.name] & (age <= LOOKBACK + CONTEXT))
    # A reversal rests on the two usable bars before it. A name without them is read from its beginning.
    anchors = np.bincount(history.name[usable & (age > 0) & (age <= CONTEXT)], minlength=len(earlier))
    adrift = alive & (anchors < 2) & (earlier > LOOKBACK + CONTEXT)
    kept = [findings[~findings["ticker"].isin(history.tickers[adrift])] for findings in found]
    return kept + screen(adrift[history.name])[0]


def _screen(
    history: History, at: Integers, judge: Judge, day_fault: pd.Categorical, settled: pd.DataFrame
) -> tuple[pd.DataFrame, Mask]:
    """The findings on the bars `at`, and which of those bars are usable."""
    bars = bar_evidence(history, at, day_fault).set_axis(at)
    cell = bars["name"] * len(history.days) + bars["day"]

    def settled_as(kind: str) -> pd.Series:
        rows = settled[settled["kind"] == kind]
        return cell.isin(rows["name"] * len(history.days) + rows["day"])

    bars["real"] = settled_as("real")
    detail = "The settled delisting price stands in for this bar."
    delisted = findings_at(bars[settled_as("delisting")], "delisted", "quarantine", "bar", detail)
    of_bars = pd.concat([judge("bars", bars), delisted])
    bars["usable"] = ~bars.index.isin(_quarantined(of_bars))

    moves = move_evidence(bars[bars["usable"]])
    of_exits = states.exits(history, bars, moves, settled[settled["kind"] == "delisting"])
    of_moves = judge("moves", moves).drop(_quarantined(of_exits), errors="ignore")
    reversals = reversal_evidence(moves, _quarantined(of_moves))
    of_reversals = judge("reversals", reversals.drop(_quarantined(of_exits), errors="ignore"))
    of_moves = of_moves.drop(_quarantined(of_reversals), errors="ignore")
    return pd.concat([of_bars, of_exits, of_moves, of_reversals]), bars["usable"].to_numpy()


def _quarantined(findings: pd.DataFrame) -> pd.Index:
    return findings.index[findings["action"] == "quarantine"]
