"""Has a claim been better so far, beyond luck? An interval for the mean edge expected on the days scored.

Surprises around that edge are correlated only across the label's horizon, so no earlier days are needed.
docs/verdicts.md gives the formula, and its measured error and speed.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from forwardcheck.arrays import Floats
from forwardcheck.evaluation.ladder import ALPHA
from forwardcheck.evaluation.sequence import (
    Intervals,
    boundary,
    boundary_level,
    long_run_variance,
    running_mean,
)

MIN_DAYS = 63
MIN_OVERLAPPING_DAYS = 126
MIN_HORIZONS = 8
WIDENING = 1.1
SKEW_WIDENING = 0.5
MAX_SKEWNESS = 4.0  # beyond it a single day is speaking, and the variance has already heard it
MAX_DAYS_NEEDED = 25_200


def first_reading(horizon: int) -> int:
    """The number of days from which an interval is bounded."""
    return MIN_DAYS if horizon == 1 else max(MIN_OVERLAPPING_DAYS, MIN_HORIZONS * horizon)


@dataclass(frozen=True)
class SoFar:
    """As known on each day: the mean difference, and one day's worth of luck below and above it."""

    horizon: int
    estimate: Floats
    below: Floats
    above: Floats

    @classmethod
    def of(cls, differences: Floats, horizon: int, stakes: Floats | None = None) -> Self:
        """`stakes` are those of `stakes.daily_stakes`, for a measure that hangs on a rare event."""
        stakes = np.zeros(len(differences)) if stakes is None else stakes
        # Sums of `horizon` days miss up to a third of the variance of labels that overlap by as much.
        share_seen = (2 + 1 / horizon**2) / 3
        deviation = np.sqrt(long_run_variance(differences, horizon) / share_seen)
        skewness = _running_skewness(differences)

        def luck(side: int) -> Floats:
            seen = deviation * (WIDENING + SKEW_WIDENING * np.clip(side * skewness, 0, MAX_SKEWNESS))
            at_stake = np.sqrt(horizon * running_mean(np.maximum(side * stakes, 0) ** 2))
            return np.asarray(np.maximum(seen, at_stake))

        return cls(horizon, running_mean(differences), luck(-1), luck(1))

    @property
    def days(self) -> int:
        return len(self.estimate)

    @property
    def is_early(self) -> bool:
        return self.days < first_reading(self.horizon)

    def read_daily(self) -> Intervals:
        """Each day's interval. All of them hold at once, so it is safe to stop at any."""
        early = self._counts < first_reading(self.horizon)
        scale = self._daily_multiple(self._counts) / np.sqrt(self._counts)
        low = np.where(early, -np.inf, self.estimate - scale * self.below)
        high = np.where(early, np.inf, self.estimate + scale * self.above)
        return Intervals(self.estimate, low, high)

    def read_once(self) -> tuple[float, float]:
        """A narrower interval for the last day. It holds only if that day was fixed in advance."""
        if self.is_early:
            return -math.inf, math.inf
        scale = stdtrit(self._freedom(self._counts)[-1], 1 - ALPHA / 2) / math.sqrt(self.days)
        return self.estimate[-1] - scale * self.below[-1], self.estimate[-1] + scale * self.above[-1]

    def daily_level(self, bar: float) -> float:
        """The least error rate at which the last daily interval clears `bar`."""
        if self.is_early:
            return 1.0
        freedom, errors = float(self._freedom(self._counts)[-1]), self._errors(bar)
        return boundary_level(self.days, math.sqrt(freedom * math.log1p(errors * errors / freedom)))

    def single_level(self, bar: float) -> float:
        """The same for the last day's single look."""
        if self.is_early:
            return 1.0
        return float(2 * stdtr(self._freedom(self._counts)[-1], -self._errors(bar)))

    def days_needed(self, bar: float) -> float:
        """More days until `bar` is cleared, were all to stay as it is; or else until the first reading."""
        if self.is_early:
            return float(first_reading(self.horizon) - self.days)
        counts = self.days + np.arange(MAX_DAYS_NEEDED + 1.0)
        cleared = self._errors(bar) * np.sqrt(counts / self.days) > self._daily_multiple(counts)
        return float(cleared.argmax()) if cleared.any() else math.nan

    @property
    def _counts(self) -> Floats:
        return np.arange(1.0, self.days + 1)

    def _freedom(self, counts: Floats) -> Floats:
        """Degrees of freedom of a variance from overlapping sums. The floor only serves days not yet read."""
        return np.asarray(np.maximum(1.5 * counts / self.horizon - 1, MIN_HORIZONS))

    def _daily_multiple(self, counts: Floats) -> Floats:
        """The normal boundary, lengthened as Student's is for a variance that is only estimated."""
        freedom = self._freedom(counts)
        readable = np.maximum(counts, first_reading(self.horizon))
        return np.asarray(np.sqrt(freedom * np.expm1(boundary(readable) ** 2 / freedom)))

    def _errors(self, bar: float) -> float:
        """How many standard errors the last estimate is from `bar`."""
        gap = float(self.estimate[-1] - bar)
        luck = float(self.below[-1] if gap > 0 else self.above[-1])
        if not luck:
            return math.inf if gap else 0.0
        return abs(gap) * math.sqrt(self.days) / luck


def _running_skewness(values: Floats) -> Floats:
    shifted = values - values[:1]  # so that powers keep their digits
    mean, square, cube = (running_mean(power) for power in (shifted, shifted**2, shifted**2 * shifted))
    variance = np.maximum(square - mean**2, 0)
    third_moment = cube - 3 * mean * square + 2 * mean**2 * mean
    scale = variance * np.sqrt(variance)
    return np.asarray(np.divide(third_moment, scale, out=np.zeros(len(values)), where=scale > 0))
