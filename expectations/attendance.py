"""Which names owe a bar on each day, and which of them have none."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from forwardcheck.arrays import Integers, Mask
from forwardcheck.expectations.history import History, following, run_lengths, starts
from forwardcheck.market.findings import GONE_AFTER, RECENT


class Attendance:
    """Members and the `named` tickers are watched. Without a membership table, so is any name of some age."""

    def __init__(self, history: History, named: Sequence[str], delistings: pd.DataFrame) -> None:
        self.history, self._delistings = history, delistings
        self._named = history.tickers.isin([*history.required, *named])
        self._firsts = np.searchsorted(history.name, np.arange(len(history.tickers)))  # each name's first bar
        self.watched = np.ones_like(history.first)  # of each bar
        for at in history.chunks(np.ones_like(history.first)):
            self.watched[at] = self._watches(at, history.day[at])

    def _watches(self, bar: Integers, day: Integers) -> Mask:
        """Whether the name of each `bar` is watched on `day`, which is that bar's or a later one."""
        history, name = self.history, self.history.name[bar]
        if history.member is None:
            # A stray file of thousands of tickers must not make them the market.
            watched = bar - self._firsts[name] >= np.minimum(history.day[bar], RECENT)
        else:
            watched = history.is_member(name, day)
        watched |= self._named[name]
        for gone, on in zip(self._delistings["name"], self._delistings["day"], strict=True):
            watched &= ~((name == gone) & (history.day[bar] <= on) & (on <= day))
        return np.asarray(watched)

    def absent(self, seen: Mask, longest: int) -> tuple[Integers, Integers, Integers]:
        """Name, day and count of each of the first `longest` sessions after a name was last seen."""
        history, repeated = self.history, [np.empty(0, int)]
        for bars in history.chunks(seen):
            name, day = history.name[bars], history.day[bars]
            length = np.minimum(following(name, day, len(history.days)) - day - 1, longest)
            repeated.append(np.repeat(bars, length))
        last = np.concatenate(repeated)
        sessions = run_lengths(starts(last)) + 1
        day = history.day[last] + sessions
        owed = self._watches(last, day)
        return history.name[last][owed], day[owed], sessions[owed]

    def evidence(self, day_fault: pd.Categorical) -> pd.DataFrame:
        name, day, sessions = self.absent(np.ones_like(self.history.priced), GONE_AFTER - 1)
        return self.history.table(name, day, sessions=sessions, day_fault=day_fault[day])
