"""Losses of forecasts of numbers, row by row. Less is better, and the truth has the least on average."""

import numpy as np

from forwardcheck.arrays import Floats

LEAST_SHORTFALL = 1e-4  # the joint loss takes the logarithm of the shortfall


def pinball(outcome: Floats, quantile: Floats, level: float) -> Floats:
    """Of a forecast that the outcome falls below `quantile` with probability `level`."""
    error = outcome - quantile
    return np.asarray(np.maximum(level * error, (level - 1) * error))


def qlike(realised: Floats, forecast: Floats, least: float = 1e-12) -> Floats:
    """Of two variances: 0 when they are equal, and steeper for a forecast that is too low.

    `least` is the smallest forecast believed. A realised variance of zero changes no ranking of forecasts.
    """
    forecast = np.maximum(forecast, least)
    return np.asarray(realised / forecast - np.log(np.maximum(realised, least) / forecast) - 1)


def tail_loss(outcome: Floats, value_at_risk: Floats, shortfall: Floats, level: float) -> Floats:
    """Fissler and Ziegel's joint loss of the two at one `level`, in the form whose differences have no unit.

    All three are returns, so a loss is negative.
    """
    shortfall = np.minimum(shortfall, -LEAST_SHORTFALL)
    overshoot = np.maximum(value_at_risk - outcome, 0)
    return np.asarray((value_at_risk - overshoot / level) / shortfall + np.log(-shortfall) - 1)
