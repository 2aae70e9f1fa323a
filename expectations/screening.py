"""Goes through each name's bars: which are usable, and which moves between those count."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from forwardcheck.arrays import Integers, Mask
from forwardcheck.expectations import states
from forwardcheck.expectations.actions import action_evidence
from forwardcheck.expectations.checker import Checker
from forwardcheck.expectations.evidence import (
    LOOKBACK,
    bar_evidence,
    move_evidence,
    reversal_evidence,
    usable_bars,
)
from forwardcheck.expectations.history import History
from forwardcheck.market.findings import GONE_AFTER, findings_at, no_findings, unusable

CONTEXT = 10  # bars before the first day wanted, among which a name nearly always has two usable ones


@dataclass(frozen=True)
class Screening:
    history: History
    check: Checker
    day_fault: pd.Categorical  # by day
    of_days: pd.DataFrame  # findings
    benchmarks: pd.DataFrame | None  # evidence
    placed: pd.DataFrame  # settlements, each with its `name` and `day`
    cutoff: pd.Timestamp | None

    @cached_property
    def of_deliveries(self) -> pd.DataFrame:
        """Findings on whole days and on benchmarks. Up to the cutoff they are notes."""
        found = self.of_days
        if self.benchmarks is not None:
            evidence = self.benchmarks.assign(real=self._settled_as("real", self.benchmarks))
            found = pd.concat([found, self.check("deliveries", evidence)], ignore_index=True)
        scored = found["date"] > (self.cutoff or pd.Timestamp.max)
        return found.assign(action=found["action"].where(scored, "note"))

    def of_names(self, start: int) -> list[pd.DataFrame]:
        """Findings on bars, moves and exits that are right from the day `start` on."""
        history, names = self.history, np.arange(len(self.history.tickers))
        if start == 0:
            return self._screen_all(np.ones_like(history.first))[0]
        earlier = np.bincount(history.name[history.day < start], minlength=len(names))
        resumes = (np.searchsorted(history.name, names) + earlier).astype(np.int32)
        # 1 for the last bar before `start`
        age = resumes[history.name] - np.arange(len(history.name), dtype=np.int32)
        alive = np.isin(names, history.name[history.day >= start - GONE_AFTER])
        alive |= history.is_member(names, np.full(len(names), start - 1))
        found, usable = self._screen_all(alive[history.name] & (age <= LOOKBACK + CONTEXT))
        # A reversal rests on the two usable bars before it. A name without them is read from its beginning.
        anchors = np.bincount(history.name[usable & (age > 0) & (age <= CONTEXT)], minlength=len(names))
        unanchored = alive & (anchors < 2) & (earlier > LOOKBACK + CONTEXT)
        kept = [findings[~findings["ticker"].isin(history.tickers[unanchored])] for findings in found]
        return kept + self._screen_all(unanchored[history.name])[0]

    def overruled(self, reals: pd.DataFrame, findings: pd.DataFrame) -> pd.DataFrame:
        """The quarantines that there would be, were it not for those settlements as real."""
        if reals.empty:
            return no_findings()
        unsettled = replace(self, placed=self.placed[self.placed["kind"] != "real"])
        found, _ = unsettled._screen_all(np.isin(self.history.name, reals["name"]))
        both = pd.concat([unsettled.of_deliveries, *found]).merge(
            findings[["date", "ticker", "check", "action"]], how="left", indicator=True
        )
        return both[(both["action"] == "quarantine") & (both["_merge"] == "left_only")]

    def _screen_all(self, wanted: Mask) -> tuple[list[pd.DataFrame], Mask]:
        found, usable = [no_findings()], np.zeros_like(wanted)
        for at in self.history.chunks(wanted):
            findings, usable[at] = self._screen(at)
            found.append(findings)
        return found, usable

    def _screen(self, at: Integers) -> tuple[pd.DataFrame, Mask]:
        """The findings on the bars `at`, and which of those bars are usable."""
        history, check = self.history, self.check
        bars = bar_evidence(history, at, self.day_fault).set_axis(at)
        bars["real"] = self._settled_as("real", bars)
        detail = "The settled delisting price stands in for this bar."
        delisted = findings_at(
            bars[self._settled_as("delisting", bars)], "delisted", "quarantine", "bar", detail
        )
        undelivered = unusable(bars, self.of_deliveries)  # one finding has said it all
        of_bars = pd.concat([check("bars", bars).drop(at[undelivered], errors="ignore"), delisted])
        bars["usable"] = ~bars.index.isin(_quarantined(of_bars)) & ~undelivered

        moves = move_evidence(usable_bars(bars, check.columns("moves", "actions", "reversals")))
        of_exits = states.exits(history, bars, moves, self.placed[self.placed["kind"] == "delisting"])
        of_actions = check("actions", action_evidence(bars, moves))
        of_moves = check("moves", moves).drop(_quarantined(of_actions), errors="ignore")
        of_moves = pd.concat([of_actions, of_moves]).drop(_quarantined(of_exits), errors="ignore")
        reversals = reversal_evidence(moves, _quarantined(of_moves).sort_values())
        of_reversals = check("reversals", reversals.drop(_quarantined(of_exits), errors="ignore"))
        of_moves = of_moves.drop(_quarantined(of_reversals), errors="ignore")
        return pd.concat([of_bars, of_exits, of_moves, of_reversals]), bars["usable"].to_numpy()

    def _settled_as(self, kind: str, rows: pd.DataFrame) -> pd.Series:
        def cells(table: pd.DataFrame) -> pd.Series:
            return table["name"] * len(self.history.days) + table["day"]

        return cells(rows).isin(cells(self.placed[self.placed["kind"] == kind]))


def _quarantined(findings: pd.DataFrame) -> pd.Index:
    return findings.index[findings["action"] == "quarantine"]
