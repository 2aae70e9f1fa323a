"""Resamples blocks of days. The day is the unit of evidence: names move together, and labels overlap."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from forwardcheck.arrays import Floats, Integers

DRAWS = 400
MIN_BLOCKS = 4


class Figure(NamedTuple):
    """A metric's value, with its 95% interval if it has one."""

    metric: str
    value: float
    low: float = np.nan
    high: float = np.nan


@lru_cache(maxsize=32)
def day_weights(days: int, horizon: int) -> Floats:
    """draws x days: how often each day is drawn. No draws when there are too few days to tell."""
    from arch.bootstrap import CircularBlockBootstrap  # takes a second, and forecasting has no use for it

    block = max(21, 2 * horizon)
    if days < MIN_BLOCKS * block:
        return np.empty((0, days))
    draws = CircularBlockBootstrap(block, np.arange(days), seed=0).bootstrap(DRAWS)
    return np.array([np.bincount(drawn[0], minlength=days) for drawn, _ in draws], float)


def interval(draws: Floats) -> tuple[float, float]:
    """The central 95% of the draws, unless the statistic is undefined on more than a tenth of them."""
    finite = draws[np.isfinite(draws)]
    if len(finite) < 0.9 * DRAWS:
        return np.nan, np.nan
    low, high = np.quantile(finite, [0.025, 0.975])
    return float(low), float(high)


@np.errstate(invalid="ignore", divide="ignore")
def pooled_mean(metric: str, values: Floats, day: Integers, horizon: int) -> Figure:
    """The mean of the rows that have a value. `day` numbers each row's day, from zero."""
    known = ~np.isnan(values)
    sums, counts = np.bincount(day, np.where(known, values, 0)), np.bincount(day, known)
    weights = day_weights(len(sums), horizon)
    return Figure(metric, float(sums.sum() / counts.sum()), *interval((weights @ sums) / (weights @ counts)))
