"""Whether a value at risk is breached as often as it says, and at random times.

`breaches` are days, or days x names: 1 for a breach, 0 for none, and NaN without a forecast. `rate` is the
share of breaches that was promised. For one name the tests are the textbook ones. Names that breach together
count as less than their number, so that a hundred copies of one name are no more evidence than that name.
"""

from typing import Literal

import numpy as np
import numpy.typing as npt
from scipy.special import bdtr, chdtrc, xlogy

from forwardcheck.arrays import Floats

BASEL_DAYS = 250
YELLOW, RED = 0.95, 0.9999  # a right model has this many breaches or fewer with these probabilities


def kupiec(breaches: npt.ArrayLike, rate: float) -> float:
    """The p-value of Kupiec's test that the share of breaches is `rate`."""
    table = _by_name(breaches)
    if np.isnan(table).all():
        return np.nan
    ratio = 2 * (_best_likelihood(table) - _likelihood(table, rate))
    # With no breach at all, nothing shows how far names move together: take it that they all do.
    centre = np.nanmean(table) if 0 < np.nanmean(table) < 1 else rate
    return _p_value(ratio / _design_effect(table - centre))


def christoffersen(breaches: npt.ArrayLike) -> float:
    """The p-value of Christoffersen's test that a breach is no more or less likely on the day after one."""
    table = _by_name(breaches)
    before = table[:-1]
    after = np.where(np.isnan(before), np.nan, table[1:])
    if np.isnan(after).all():
        return np.nan
    apart = _best_likelihood(after[before == 0]) + _best_likelihood(after[before == 1])
    ratio = 2 * (apart - _best_likelihood(after))
    share = np.nanmean(table)
    return _p_value(ratio / _design_effect((before - share) * (after - share)))


def traffic_light(breaches: npt.ArrayLike, rate: float) -> Literal["green", "yellow", "red"]:
    """The Basel zone of one name's last 250 forecasts. At 1%, 5 to 9 breaches are yellow, and more red."""
    series = np.asarray(breaches, float)
    latest = series[~np.isnan(series)][-BASEL_DAYS:]
    count = int(latest.sum())
    at_most = bdtr(count, len(latest), rate) if count else 0
    return "red" if at_most >= RED else "yellow" if at_most >= YELLOW else "green"


def _by_name(breaches: npt.ArrayLike) -> Floats:
    table = np.asarray(breaches, float)
    return table[:, None] if table.ndim == 1 else table


def _likelihood(breaches: Floats, rate: float) -> float:
    return float(xlogy(np.sum(breaches == 1), rate) + xlogy(np.sum(breaches == 0), 1 - rate))


def _best_likelihood(breaches: Floats) -> float:
    known = breaches[~np.isnan(breaches)]
    return _likelihood(known, float(known.mean())) if len(known) else 0.0


def _design_effect(terms: Floats) -> float:
    """How many rows are worth one independent row: the variance of the days' sums over the terms' own."""
    apart = np.nansum(terms**2)
    return max(float(np.sum(np.nansum(terms, axis=1) ** 2) / apart), 1.0) if apart else 1.0


def _p_value(likelihood_ratio: float) -> float:
    return float(chdtrc(1, max(likelihood_ratio, 0)))
