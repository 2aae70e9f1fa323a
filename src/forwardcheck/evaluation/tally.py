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
    whole: "tuple[Integers, Integers] | None" = None  # each row's rank and bin among more rows than these

    @classmethod
    def of(cls, spec: Spec, forecasts: pd.DataFrame) -> "Tally":
        """The columns keep their narrow types: a tally lives as long as its assessment."""
        resolved = forecasts["outcome"].notna().to_numpy()
        return cls(
            pd.DatetimeIndex(forecasts["date"].to_numpy()[resolved]),
            forecasts["outcome"].cat.codes.to_numpy()[resolved],
            np.stack([forecasts[f"p_{name}"].to_numpy()[resolved] for name in spec.label.classes]).T,
            forecasts["score"].to_numpy()[resolved],
            forecasts["prior"].to_numpy()[resolved],
            forecasts["predicted"].cat.codes.to_numpy()[resolved],
        )

    def only(self, rows: Mask) -> "Tally":
        if rows.all():
            return self
        names = ("dates", "y", "proba", "score", "prior", "predicted")
        whole = self.rank[rows], self._score_bins[rows]
        return Tally(**{name: getattr(self, name)[rows] for name in names}, whole=whole)

    @cached_property
    def _by_day(self) -> tuple[Integers, pd.DatetimeIndex]:
        day, days = pd.factorize(self.dates, sort=True)
        return day.astype(np.int32), pd.DatetimeIndex(days)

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
        if self.whole is None:
            return np.unique(-self.score, return_inverse=True)[1].astype(np.int32)
        among_all = self.whole[0]
        is_used = np.bincount(among_all) > 0
        return np.asarray(is_used.cumsum()[among_all] - 1)

    def ranked(self) -> tuple[Floats, Floats]:
        """Events and non-events at each distinct score, highest first."""
        rows = np.bincount(self.rank)
        events = np.bincount(self.rank[self.event], minlength=len(rows)).astype(float)
        return events, rows - events

    @cached_property
    def _score_bins(self) -> Integers:
        """Bins of about equal size, but finer among the highest scores, which decide average precision."""
        if self.whole is not None:
            return self.whole[1]
        sizes = np.bincount(self.rank)
        share_above = (sizes.cumsum() - sizes) / len(self.y)
        return np.asarray((np.sqrt(share_above) * SCORE_BINS).astype(np.int16)[self.rank])

    @cached_property
    def sums(self) -> dict[str, Floats]:
        """Each has days on its first axis."""
        classes, chance = self.proba.shape[1], self.proba[:, -1].astype(float)
        band = np.minimum(chance * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
        confusion = self._spread(self.y.astype(int) * classes + self.predicted, classes**2)
        class_errors = [(self.proba[:, n].astype(float) - (self.y == n)) ** 2 for n in range(classes)]
        return {
            "confusion": confusion.reshape(-1, classes, classes),
            "events": self._spread(self._score_bins, SCORE_BINS, self.event),
            "others": self._spread(self._score_bins, SCORE_BINS, ~self.event),
            "band_rows": self._spread(band, RELIABILITY_BINS),
            "band_chance": self._spread(band, RELIABILITY_BINS, chance),
            "band_events": self._spread(band, RELIABILITY_BINS, self.event),
            "error": self._daily((chance - self.event) ** 2),
            "prior_error": self._daily((self.prior.astype(float) - self.event) ** 2),
            "class_error": self._daily(np.sum(class_errors, axis=0)),
        }

    def _daily(self, values: Floats) -> Floats:
        return np.bincount(self.day, values).astype(float)

    def _spread(self, bins: Integers, count: int, weights: Floats | Mask | None = None) -> Floats:
        return (
            np.bincount(self.day * count + bins, weights, len(self.days) * count)
            .reshape(-1, count)
            .astype(float)
        )
