"""A confidence sequence for the long-run mean of daily differences: an interval fit to be read every day.

The constants are part of every frozen claim. docs/verdicts.md gives their measured error and power.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from forwardcheck.arrays import Floats
from forwardcheck.evaluation.ladder import ALPHA

BLOCK = 63  # days summed, to take in correlation that lasts for months
PRIOR_DAYS = 100
MIN_DAYS = 126
WIDENING = 1.15
SKEW_WIDENING = 0.25


class Constants(NamedTuple):
    """V0 and g: the long-run variance and the skewness of a claim's differences before the cutoff."""

    variance: float
    skewness: float


class Intervals(NamedTuple):
    """As known on each day."""

    estimate: Floats
    low: Floats
    high: Floats


def long_run_variance(differences: Floats, block: int = BLOCK) -> Floats:
    """As known on each day, from all overlapping block sums. NaN until there is more than one block."""
    variance = np.full(len(differences), np.nan)
    if len(differences) > block:
        sums = np.cumsum(np.append(0.0, differences - differences[0]))  # shifted, so that squares keep digits
        blocks, n = sums[block:] - sums[:-block], np.arange(block, len(sums))
        expected = block * sums[block:] / n
        spread = running_mean(blocks**2) - 2 * expected * running_mean(blocks) + expected**2
        variance[block:] = n[1:] / (n[1:] - block) * np.maximum(spread[1:], 0) / block
    return variance


def confidence_sequence(differences: Floats, constants: Constants | None) -> Intervals:
    """Unbounded before MIN_DAYS. Without constants there is an estimate but no interval."""
    estimate, n = running_mean(differences), np.arange(1.0, len(differences) + 1)
    if constants is None:
        return Intervals(estimate, estimate * np.nan, estimate * np.nan)
    variance = np.fmax(long_run_variance(differences), constants.variance)
    radius = np.where(n < MIN_DAYS, np.inf, _radius(n, variance))
    below, above = _widening(-constants.skewness), _widening(constants.skewness)
    return Intervals(estimate, estimate - radius * below, estimate + radius * above)


def days_needed(differences: Floats, constants: Constants) -> float:
    """More days until a verdict, were the mean and the variance to stay as they are. NaN with no effect."""
    effect = differences.mean() if len(differences) else 0.0
    variance = np.fmax(long_run_variance(differences), constants.variance)[-1:]
    widening = _widening(-np.sign(effect) * constants.skewness)  # of the end that faces zero

    def shortfall(log_days: float) -> float:
        return float(widening * _radius(np.exp([log_days]), variance)[0] - abs(effect))

    soonest = max(len(differences), MIN_DAYS)
    earliest, never = math.log(soonest), math.log(2.0**53)
    if not effect or shortfall(never) >= 0:
        return math.nan
    total = soonest if shortfall(earliest) < 0 else math.ceil(math.exp(brentq(shortfall, earliest, never)))
    return float(total - len(differences))


def long_run_level(differences: Floats, constants: Constants) -> float:
    """The least error rate at which the last interval clears zero."""
    if len(differences) < MIN_DAYS:
        return 1.0
    effect = differences.mean()
    variance = max(long_run_variance(differences)[-1], constants.variance)
    error = _widening(-np.sign(effect) * constants.skewness) * math.sqrt(variance / len(differences))
    return boundary_level(len(differences), float(abs(effect) / error))


def running_mean(values: Floats) -> Floats:
    return np.cumsum(values) / np.arange(1, len(values) + 1)


def boundary(n: Floats) -> Floats:
    """The standard errors that a mean of n days must clear if it is read daily. One look would need 1.96."""
    padded = n + PRIOR_DAYS
    return np.asarray(np.sqrt(padded / n * np.log(padded / (PRIOR_DAYS * ALPHA**2))))


def boundary_level(n: int, errors: float) -> float:
    """The ALPHA at which the boundary would lie at `errors` on day n."""
    padded = n + PRIOR_DAYS
    return min(math.sqrt(padded / PRIOR_DAYS) * math.exp(-errors * errors * n / (2 * padded)), 1.0)


def _radius(n: Floats, variance: Floats) -> Floats:
    return np.asarray(boundary(n) * np.sqrt(variance / n))


def _widening(skewness: float) -> float:
    """A long tail is rarely seen early on, so the interval reaches further on its side."""
    return WIDENING + SKEW_WIDENING * max(skewness, 0)
