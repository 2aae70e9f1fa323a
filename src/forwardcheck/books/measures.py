"""Statistics of daily returns, with a zero risk-free rate. NaN where the days do not define one."""

import math
from statistics import NormalDist

import numpy as np

from forwardcheck.arrays import Floats
from forwardcheck.market.panel import YEAR

MIN_DAYS = 3
TAIL = 0.05
NOISE = 1e-14  # a divisor this small is rounding error


def ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom > NOISE else math.nan


def mean(values: Floats) -> float:
    return ratio(float(values.sum()), len(values))


def summed_return(returns: Floats) -> float:
    return float(returns.sum()) if len(returns) else math.nan


def total_return(returns: Floats) -> float:
    return float(np.prod(1 + returns)) - 1 if len(returns) else math.nan


def cagr(returns: Floats) -> float:
    if len(returns) < MIN_DAYS:
        return math.nan
    return float(np.power(max(1 + total_return(returns), 0), YEAR / len(returns))) - 1


def volatility(returns: Floats) -> float:
    return float(returns.std(ddof=1)) * math.sqrt(YEAR) if len(returns) >= MIN_DAYS else math.nan


def sharpe(returns: Floats) -> float:
    return ratio(mean(returns) * YEAR, volatility(returns))


def sortino(returns: Floats) -> float:
    if len(returns) < MIN_DAYS:
        return math.nan
    return ratio(mean(returns) * YEAR, math.sqrt(mean(np.minimum(returns, 0) ** 2) * YEAR))


def max_drawdown(returns: Floats) -> float:
    """Negative. The starting value counts as a peak."""
    value = np.cumprod(1 + returns)
    return float((value / np.maximum.accumulate(np.maximum(value, 1))).min()) - 1 if len(value) else math.nan


def calmar(returns: Floats) -> float:
    return ratio(cagr(returns), -max_drawdown(returns))


def cvar(returns: Floats, tail: float = TAIL) -> float:
    """The mean return of the worst `tail` of days. Of 50 days, 5% are the worst two and half of the third."""
    if len(returns) < MIN_DAYS:
        return math.nan
    days = tail * len(returns)
    in_tail = (days - np.arange(len(returns))).clip(0, 1)
    return float(np.sort(returns) @ in_tail / days)


def beta(returns: Floats, market: Floats) -> float:
    known = ~np.isnan(market)
    if known.sum() < MIN_DAYS:
        return math.nan
    covariance = np.cov(returns[known], market[known])
    return ratio(covariance[0, 1], covariance[1, 1])


def sharpe_error(returns: Floats) -> float:
    """The standard error of `sharpe`, allowing for skew and fat tails but not for autocorrelation."""
    daily = sharpe(returns) / math.sqrt(YEAR)
    if math.isnan(daily):
        return math.nan
    standard = (returns - returns.mean()) / returns.std()
    squared = standard * standard
    variance = 1 - mean(squared * standard) * daily + (mean(squared * squared) - 1) / 4 * daily**2
    return math.sqrt(max(variance, 0) / (len(returns) - 1) * YEAR)


def probabilistic_sharpe(returns: Floats) -> float:
    """Bailey and López de Prado's probability that the true Sharpe ratio is above zero."""
    return NormalDist().cdf(ratio(sharpe(returns), sharpe_error(returns)))
