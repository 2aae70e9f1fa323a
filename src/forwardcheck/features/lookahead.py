"""Catches a function of the panel that reads the future: its past values change when later days do."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Mask
from forwardcheck.errors import SpecError
from forwardcheck.features.cuts import other_futures, sample_of_names, telling_days, without_later_listings
from forwardcheck.market.panel import Panel

SECONDS = 12.0  # for one function
SAMPLE_NAMES, SAMPLE_SECONDS = 10, 6.0  # then a few names get far more cuts than all of them could
FIRST_CUTS = 4  # come before the made-up futures, which take longer to build
RELATIVE, ABSOLUTE = 2e-6, 1e-11  # rounding, as shares of a value and of the mean size of all values


@dataclass(frozen=True)
class Trial:
    """A panel that is the real one up to day number `cut`."""

    panel: Panel
    cut: int
    change: str  # what was done to it, in words
    made_up: bool = False  # an honest function may fail on it


@dataclass(frozen=True)
class LookAheadCheck:
    subject: str  # such as "Feature mylab:downside"
    function: Callable[[Panel], Floats]  # gives days x tickers
    panel: Panel
    horizon: int = 0  # the days that a value may read ahead
    most_trials: int | None = None

    def require_causal(self) -> None:
        """Raises SpecError if any trial changes a value that should have been settled by its cut."""
        if self._run(self._trials(), SECONDS) or len(self.panel.tickers) <= SAMPLE_NAMES:
            return
        sample = replace(self, panel=sample_of_names(self.panel, SAMPLE_NAMES))
        try:
            sample._settled(sample.panel)
        except SpecError:
            return  # it needs a name that the sample lacks
        sample._run(sample._trials(), SAMPLE_SECONDS)

    def require_causal_since(self, day: pd.Timestamp) -> None:
        """As `require_causal`, for a function that has passed on the days before this one."""
        first = int(self.panel.days.searchsorted(day))
        self._run(map(self._cut, reversed(range(first, len(self.panel.days) - 1))), SECONDS)

    def _run(self, trials: Iterator[Trial], seconds: float) -> bool:
        """Whether there was time for them all."""
        deadline = time.monotonic() + seconds
        for trial in islice(trials, self.most_trials):
            self._try(trial)
            if time.monotonic() > deadline:
                return False
        return True

    def _trials(self) -> Iterator[Trial]:
        days = self.panel.days
        if len(days) < 2:
            return
        # Before the whole panel is ever shown, so that a function cannot remember it.
        yield self._cut((len(days) - 1) // 2)
        cuts = map(self._cut, telling_days(self._whole, self.panel))
        yield from chain(islice(cuts, FIRST_CUTS), self._made_up(), cuts)

    def _cut(self, cut: int) -> Trial:
        day = self.panel.days[cut]
        return Trial(self.panel.until(day), cut, f"the days after {day:%Y-%m-%d} are removed")

    def _made_up(self) -> Iterator[Trial]:
        valued = np.flatnonzero(~np.isnan(self._whole[:-1]).all(axis=1))
        for cut in valued[[len(valued) // 5, len(valued) * 4 // 5]] if len(valued) else ():
            after = f"after {self.panel.days[cut]:%Y-%m-%d}"
            for future in other_futures(self.panel, cut):
                yield Trial(future, cut, f"the days {after} are changed", made_up=True)
            earlier = without_later_listings(self.panel, cut)
            yield Trial(earlier, cut, f"the names first listed {after} are removed", made_up=True)

    @cached_property
    def _whole(self) -> Floats:
        return self._settled(self.panel)

    def _settled(self, panel: Panel) -> Floats:
        """Each value, on the day by which it must be known."""
        return np.asarray(pd.DataFrame(self.function(panel), copy=False).shift(self.horizon))

    @cached_property
    def _noise(self) -> float:
        sizes = np.abs(self._whole[np.isfinite(self._whole)])
        return ABSOLUTE * float(sizes.mean(dtype=float)) if len(sizes) else 0.0

    def _try(self, trial: Trial) -> None:
        try:
            found = self._settled(trial.panel)[: trial.cut + 1]
        except SpecError as error:
            self._require_excuse(trial, error)
            return
        expected = self._whole[: trial.cut + 1]
        if len(trial.panel.tickers) < len(self.panel.tickers):
            expected = expected[:, self.panel.tickers.isin(trial.panel.tickers)]
        changed = self._differ(found, expected)
        if not changed.any():
            return
        if self._differ(self._settled(self.panel), self._whole).any():
            raise SpecError(
                f"{self.subject} gives other values each time that it is given the same bars. "
                "Seed what it draws at random, and keep nothing between calls."
            )
        day, column = np.argwhere(changed)[-1]
        raise self._refusal(
            f"its value for {trial.panel.tickers[column]} on {self.panel.days[day - self.horizon]:%Y-%m-%d} "
            f"changes when {trial.change}"
        )

    def _require_excuse(self, trial: Trial, error: SpecError) -> None:
        """A function may fail on too short a history, but not on days that it otherwise has values for."""
        has_values = not np.isnan(self._whole[trial.cut]).all()
        if has_values and not trial.made_up and trial.cut >= len(self.panel.days) // 3:
            raise self._refusal(f"it fails with {error.__cause__ or error!r} when {trial.change}") from error

    def _differ(self, found: Floats, expected: Floats) -> Mask:
        unequal: Mask = (found != expected) & ~(np.isnan(found) & np.isnan(expected))
        if unequal.any():
            unequal[unequal] = ~np.isclose(found[unequal], expected[unequal], RELATIVE, self._noise)
        return unequal

    def _refusal(self, evidence: str) -> SpecError:
        if self.horizon:
            return SpecError(
                f"{self.subject} reads past its horizon of {self.horizon}: {evidence}. "
                "Lengthen the horizon, and use no whole-sample statistic."
            )
        return SpecError(
            f"{self.subject} reads the future: {evidence}. Use trailing windows only: no negative shift, "
            "centred window, backward fill or whole-sample statistic. Count only names that have a bar."
        )
