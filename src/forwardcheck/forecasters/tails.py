"""Three recipes for the next day's volatility, value at risk and expected shortfall of names or of books.

Arrays are days x series, with NaN where a series has no return. Row t is the forecast made at the close of
day t, from rows up to t of its own column. Returns are simple and daily, and losses are negative.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtrit

from forwardcheck.arrays import Floats, Mask
from forwardcheck.market.panel import YEAR

DECAY = 0.94  # RiskMetrics' own

# Spans of the challenger's exponential averages, in days.
LATEST, FORTNIGHT, QUARTER, DECADE = 3, 10, YEAR // 4, 10 * YEAR
WARM_UP = 21  # returns that a volatility must rest on before the next day's surprise is believed
TAIL_DAYS = 4 * YEAR
PRIOR_DAYS = YEAR  # the weight of Student's tail against a series' own
PRIOR_FREEDOM = 5


class Blend(NamedTuple):
    """Weights of three average moves. They sum to over one, since a deviation exceeds the average move."""

    current: float
    falling: float
    usual: float


NEXT_DAY = Blend(current=0.72, falling=0.42, usual=0.38)
NEXT_MONTH = Blend(current=0.57, falling=0.28, usual=0.70)


class Outlook(Protocol):
    """What a recipe expects of the next day. `tail` is a probability: 0.01 asks for the 99% figure."""

    @property
    def volatility(self) -> Floats:
        """The standard deviation of one day's return."""

    def value_at_risk(self, tail: float) -> Floats:
        """The return that the day falls below with probability `tail`."""

    def shortfall(self, tail: float) -> Floats:
        """The mean return of the days that do."""


@dataclass(frozen=True)
class Historical:
    """Tomorrow is one of the last 252 days, drawn at random."""

    returns: Floats

    @cached_property
    def volatility(self) -> Floats:
        return np.asarray(_window(self.returns, YEAR).std(ddof=0))

    def value_at_risk(self, tail: float) -> Floats:
        return np.asarray(_window(self.returns, YEAR).quantile(tail))

    def shortfall(self, tail: float) -> Floats:
        """The day on the tail's edge counts in part, so that the tail is exactly its share of the days."""
        places = np.arange(math.ceil(tail * YEAR))
        padded = np.pad(self.returns, ((YEAR - 1, 0), (0, 0)), constant_values=np.nan)
        days_in_tail = tail * _window(self.returns, YEAR).count().to_numpy()
        total = np.empty(self.returns.shape)
        for column, series in enumerate(padded.T):
            worst = np.sort(sliding_window_view(series, YEAR))[:, places]
            counted = (days_in_tail[:, [column]] - places).clip(0, 1)
            total[:, column] = np.nansum(worst * counted, axis=1)
        return _ratio(total, days_in_tail)


@dataclass(frozen=True)
class RiskMetrics:
    """Tomorrow is normal, with an exponential average of the squared returns for its variance."""

    returns: Floats

    @cached_property
    def volatility(self) -> Floats:
        return np.sqrt(_average(self.returns**2, span=2 / (1 - DECAY) - 1))

    def value_at_risk(self, tail: float) -> Floats:
        return self.volatility * NormalDist().inv_cdf(tail)

    def shortfall(self, tail: float) -> Floats:
        normal = NormalDist()
        return self.volatility * -normal.pdf(normal.inv_cdf(tail)) / tail


@dataclass(frozen=True)
class Challenger:
    """Volatility blends three average moves, and the tail is that of the series' own past surprises.

    A surprise is a return over the volatility that was forecast for it.
    """

    returns: Floats
    swings: Floats  # each day's deviation as its bar shows it. Only its changes matter, not its unit
    fell: Mask  # the days on which prices fell, after which they move more

    @cached_property
    def volatility(self) -> Floats:
        return self._blend(NEXT_DAY)

    @cached_property
    def month_volatility(self) -> Floats:
        """The standard deviation of one day's return, over the next 21 days."""
        return self._blend(NEXT_MONTH)

    def value_at_risk(self, tail: float) -> Floats:
        return self.volatility * self._edge(tail)

    def shortfall(self, tail: float) -> Floats:
        edge = self._edge(tail)
        overshoots = np.minimum(self._surprises - _day_before(edge), 0) / tail
        beyond = _window(overshoots, TAIL_DAYS).mean()
        return self.volatility * (edge + self._with_prior(beyond, _prior_shortfall(tail) - _prior_edge(tail)))

    def _blend(self, weights: Blend) -> Floats:
        current, falling, usual = self._moves
        return np.asarray(weights.current * current + weights.falling * falling + weights.usual * usual)

    @cached_property
    def _moves(self) -> tuple[Floats, Floats, Floats]:
        """The quarter's average move at the last days' pace; that on falling days; and that of many years."""
        moves = np.abs(self.returns)
        pace = _ratio(_average(self.swings, LATEST), _average(self.swings, QUARTER))
        current = _average(moves, QUARTER) * np.nan_to_num(pace, nan=1.0)
        return current, _average(moves * self.fell, FORTNIGHT), _average(moves, DECADE)

    @cached_property
    def _surprises(self) -> Floats:
        warm = np.isfinite(self.returns).cumsum(axis=0) > WARM_UP
        return np.where(warm, _ratio(self.returns, _day_before(self.volatility)), np.nan)

    def _edge(self, tail: float) -> Floats:
        return self._with_prior(_window(self._surprises, TAIL_DAYS).quantile(tail), _prior_edge(tail))

    def _with_prior(self, own: pd.DataFrame, prior: float) -> Floats:
        seen = _window(self._surprises, TAIL_DAYS).count().to_numpy()
        return np.asarray((seen * own.fillna(prior).to_numpy() + PRIOR_DAYS * prior) / (seen + PRIOR_DAYS))


def historical(returns: Floats) -> Historical:
    return Historical(np.asarray(returns, float))


def riskmetrics(returns: Floats) -> RiskMetrics:
    return RiskMetrics(np.asarray(returns, float))


def challenger(returns: Floats, swings: Floats, fell: Mask | None = None) -> Challenger:
    """`fell` is by default where `returns` are losses. A short's losses are not: they come as prices rise."""
    returns = np.asarray(returns, float)
    return Challenger(returns, np.asarray(swings, float), returns < 0 if fell is None else fell)


def _average(values: Floats, span: float) -> Floats:
    return np.asarray(pd.DataFrame(values).ewm(span=span, ignore_na=True).mean())


def _window(values: Floats, days: int) -> "pd.api.typing.Rolling":
    return pd.DataFrame(values).rolling(days, min_periods=1)


def _day_before(values: Floats) -> Floats:
    return np.asarray(pd.DataFrame(values).shift())


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _prior_edge(tail: float) -> float:
    """The quantile of Student's t, scaled to a variance of one."""
    return float(stdtrit(PRIOR_FREEDOM, tail)) * math.sqrt(1 - 2 / PRIOR_FREEDOM)


def _prior_shortfall(tail: float) -> float:
    """Its mean below that quantile."""
    n, t = PRIOR_FREEDOM, float(stdtrit(PRIOR_FREEDOM, tail))
    peak = math.gamma((n + 1) / 2) / math.gamma(n / 2) / math.sqrt(n * math.pi)
    density = peak * math.pow(1 + t**2 / n, -(n + 1) / 2)
    return -density / tail * (n + t**2) / (n - 1) * math.sqrt(1 - 2 / n)
