"""Resamples blocks of days. The day is the unit of evidence: names move together, and labels overlap."""

import math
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
    block = max(21, 2 * horizon)
    if days < MIN_BLOCKS * block:
        return np.empty((0, days))
    starts = np.random.default_rng(0).integers(days, size=(DRAWS, math.ceil(days / block), 1))
    drawn = (starts + np.arange(block)).reshape(DRAWS, -1)[:, :days] % days  # a block may wrap around
    return np.array([np.bincount(draw, minlength=days) for draw in drawn], float)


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
