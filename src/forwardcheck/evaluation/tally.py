"""One forecaster's resolved rows, reduced to sums per day, so that days can be selected and resampled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.specs.schema import Spec

SCORE_BINS = 256
RELIABILITY_BINS = 10


@dataclass(frozen=True)
class Tally:
    dates: pd.DatetimeIndex  # of each row
    y: Integers
    proba: Floats
    score: Floats
    prior: Floats
    predicted: Integers
    bins: Integers | None = None  # of the scores. None: cut them from these rows

    @classmethod
    def of(cls, spec: Spec, forecasts: pd.DataFrame) -> "Tally":
        rows = forecasts[forecasts["outcome"].notna()]
        return cls(
            pd.DatetimeIndex(rows["date"]),
            rows["outcome"].cat.codes.to_numpy(int),
            rows[[f"p_{name}" for name in spec.label.classes]].to_numpy(float),
            rows["score"].to_numpy(),
            rows["prior"].to_numpy(float),
            rows["predicted"].cat.codes.to_numpy(int),
        )

    def only(self, rows: Mask) -> "Tally":
        if rows.all():
            return self
        names = ("dates", "y", "proba", "score", "prior", "predicted")
        return Tally(**{name: getattr(self, name)[rows] for name in names}, bins=self._score_bins[rows])

    @cached_property
    def _by_day(self) -> tuple[Integers, pd.DatetimeIndex]:
        day, days = pd.factorize(self.dates, sort=True)
        return day, pd.DatetimeIndex(days)

    @property
    def day(self) -> Integers:
        return self._by_day[0]

    @property
    def days(self) -> pd.DatetimeIndex:
        return self._by_day[1]

    @cached_property
    def event(self) -> Mask:
        return np.asarray(self.y == self.proba.shape[1] - 1)

    @cached_property
    def rank(self) -> Integers:
        """0 for the highest score; ties share a rank."""
        return np.unique(-self.score, return_inverse=True)[1]

    def ranked(self, rows: Mask | slice = slice(None)) -> tuple[Floats, Floats]:
        """Events and non-events at each distinct score, highest first."""
        events = np.bincount(self.rank[rows], self.event[rows]).astype(float)
        return events, np.bincount(self.rank[rows]) - events

    @cached_property
    def _score_bins(self) -> Integers:
        """Bins of about equal size, but finer among the highest scores, which decide average precision."""
        if self.bins is not None:
            return self.bins
        sizes = np.bincount(self.rank)
        share_above = (sizes.cumsum() - sizes) / len(self.y)
        return np.asarray((np.sqrt(share_above) * SCORE_BINS).astype(int)[self.rank])

    @cached_property
    def sums(self) -> dict[str, Floats]:
        """Each has days on its first axis."""
        classes, chance = self.proba.shape[1], self.proba[:, -1]
        band = np.minimum(chance * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
        confusion = self._spread(self.y * classes + self.predicted, classes**2)
        return {
            "confusion": confusion.reshape(-1, classes, classes),
            "events": self._spread(self._score_bins, SCORE_BINS, self.event),
            "others": self._spread(self._score_bins, SCORE_BINS, ~self.event),
            "band_rows": self._spread(band, RELIABILITY_BINS),
            "band_chance": self._spread(band, RELIABILITY_BINS, chance),
            "band_events": self._spread(band, RELIABILITY_BINS, self.event),
            "error": self._daily((chance - self.event) ** 2),
            "prior_error": self._daily((self.prior - self.event) ** 2),
            "class_error": self._daily(((self.proba - np.eye(classes)[self.y]) ** 2).sum(axis=1)),
        }

    def _daily(self, values: Floats) -> Floats:
        return np.bincount(self.day, values).astype(float)

    def _spread(self, bins: Integers, count: int, weights: Floats | Mask | None = None) -> Floats:
        return (
            np.bincount(self.day * count + bins, weights, len(self.days) * count)
            .reshape(-1, count)
            .astype(float)
        )
