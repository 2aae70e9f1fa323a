"""Simulated daily differences with no edge in them. Each function gives `paths` rows of days."""

from functools import partial
from typing import NamedTuple

import numpy as np
from arch.bootstrap import StationaryBootstrap
from arch.data import sp500
from scipy import signal, special, stats

from forwardcheck.evaluation.stakes import CORRELATION

DAYS = 2520
PERSISTENCE = 0.98  # of log volatility: a half-life of 34 days
SPREAD = 0.4  # its standard deviation


class Paths(NamedTuple):
    differences: np.ndarray
    horizon: int
    stakes: np.ndarray | None = None


def persistent(random, paths, days=DAYS):
    """A stationary AR(1) of unit variance."""
    shocks = random.normal(size=(paths, days))
    shocks[:, 1:] *= np.sqrt(1 - PERSISTENCE**2)
    return signal.lfilter([1], [1, -PERSISTENCE], shocks)


def overlapping(values, horizon):
    return np.lib.stride_tricks.sliding_window_view(values, horizon, axis=-1).mean(axis=-1)


def volatility(state):
    """Its square has a mean of one."""
    return np.exp(SPREAD * state - SPREAD**2)


# For the long-run verdict: the mean is zero in the long run, but one side can be better for months.

LONG_RUN_DAYS = 1630


def market(random, paths, horizon):
    """Returns of unit variance whose volatility clusters, and the state behind that volatility."""
    state = persistent(random, paths, LONG_RUN_DAYS + horizon - 1)
    return volatility(state) * random.normal(size=state.shape), state[:, :LONG_RUN_DAYS]


def independent(random, paths, horizon):
    return overlapping(random.normal(size=(paths, LONG_RUN_DAYS + horizon - 1)), horizon)


def returns(random, paths, horizon):
    return overlapping(market(random, paths, horizon)[0], horizon)


def brier(random, paths, horizon):
    """Two equally good forecasters of a stressed spell, each with errors that last for months."""
    earned, state = market(random, paths, horizon)
    ahead = overlapping(earned**2, horizon)
    stressed = ahead > np.quantile(ahead, 0.9)
    one, other = (
        special.expit(state + 0.5 * persistent(random, paths, LONG_RUN_DAYS) - 2.5) for _ in range(2)
    )
    return (one - stressed) ** 2 - (other - stressed) ** 2


def variance(random, paths, horizon):
    """Realised variance less its true mean: strongly skewed."""
    return overlapping(market(random, paths, horizon)[0] ** 2, horizon) - 1


def sp500_brier(random, paths, horizon):
    """Trailing volatility against the base rate on the S&P 500, 1999-2018: centred, and resampled."""
    squared = sp500.load()["Adj Close"].pct_change().dropna().to_numpy() ** 2
    ahead = overlapping(squared[21:], horizon)
    behind = overlapping(squared, 21)[: len(ahead)]
    stressed, warned = ahead > np.quantile(ahead, 0.9), behind > np.quantile(behind, 0.8)
    chance = np.where(warned, stressed[warned].mean(), stressed[~warned].mean())
    differences = (stressed.mean() - stressed) ** 2 - (chance - stressed) ** 2
    resampled = StationaryBootstrap(126, differences - differences.mean(), seed=random).bootstrap(paths)
    return np.array([sample[:LONG_RUN_DAYS] for (sample,), _ in resampled])


LONG_RUN = [(independent, 1)] + [
    (null, horizon) for null in (returns, brier, variance, sp500_brier) for horizon in (1, 5, 21)
]

# For the so-far verdict: both sides are equally good on every day.


def shocks(random, shape, freedom):
    """Of unit variance: Student's, or normal without `freedom`."""
    if freedom is None:
        return random.normal(size=shape)
    return random.standard_t(freedom, shape) * np.sqrt(1 - 2 / freedom)


def noise(random, paths):
    return Paths(random.normal(size=(paths, DAYS)), 1)


def fat_returns(random, paths, horizon):
    scale = volatility(persistent(random, paths, DAYS + horizon - 1))
    return Paths(overlapping(scale * shocks(random, scale.shape, 4), horizon), horizon)


def squared_returns(random, paths, horizon, freedom):
    """A squared return less what was expected of it: what two variance forecasts' losses differ by."""
    scale = volatility(persistent(random, paths, DAYS + horizon - 1))
    return Paths(overlapping(scale**2 * (shocks(random, scale.shape, freedom) ** 2 - 1), horizon), horizon)


def hits(random, paths):
    """Two lists of 16 picks, on days that are all quiet or all rough together."""
    chance = special.expit(0.5 * persistent(random, paths) + 1.5 * random.normal(size=(paths, DAYS)) - 2.5)
    return Paths((random.binomial(16, chance) - random.binomial(16, chance)) / 16, 1)


def accuracy(random, paths):
    """The sides differ on 100 names in 500, and the next month's market decides most of those one way."""
    month = overlapping(shocks(random, (paths, DAYS + 20), 4), 21) * np.sqrt(21)
    won = random.binomial(100, special.ndtr(month * persistent(random, paths)))
    return Paths((2 * won - 100) / 500, 21)


def rank_correlation(random, paths):
    """A factor's month, with a long tail on the side of losses."""
    scale = volatility(persistent(random, paths, DAYS + 20))
    days = scale * (1 - random.exponential(size=scale.shape))
    return Paths(overlapping(days, 21), 21)


def on_event(random, chance, gain, horizon=1, names=1, correlation=0.0):
    """The subject gains `gain` when an event comes, less its fair price. Names share a shock, and its size.

    Two Brier scores differ like this about the mean of their probabilities, and two pinball losses about
    their level.
    """
    paths, days = chance.shape
    common = overlapping(random.normal(size=(paths, days + horizon - 1)), horizon) * np.sqrt(horizon)
    if names == 1:
        share = common < special.ndtri(chance)
    else:
        calm = np.sqrt(random.chisquare(4, chance.shape) / 4)
        levels, place = np.unique(chance.round(5), return_inverse=True)  # few, as the t quantile is slow
        chance, edge = levels[place], calm * stats.t.ppf(levels, 4)[place]
        own = special.ndtr((edge - np.sqrt(correlation) * common) / np.sqrt(1 - correlation))
        share = random.binomial(names, own) / names
    stakes = gain * np.sqrt(chance * (1 - chance) * (CORRELATION + (1 - CORRELATION) / names))
    return Paths(gain * (share - chance), horizon, stakes)


def event_brier(random, paths, horizon, names):
    """One side is always a third too high, and the other a third too low."""
    chance = special.expit(persistent(random, paths) - 2.5)
    return on_event(random, chance, 4 * chance / 3, horizon, names, correlation=0.4)


def pinball(random, paths, names):
    """Two 99% values at risk, one always the bolder."""
    gap = volatility(persistent(random, paths))
    return on_event(random, np.full_like(gap, 0.01), gap, names=names, correlation=0.3)


def tail_loss(random, paths):
    """One index at 97.5%, where a breach also costs by its depth."""
    breached = random.random((paths, DAYS)) < 0.025
    depth = random.pareto(3, (paths, DAYS)) + 0.5  # its mean is one
    differences = breached * depth - 0.025
    return Paths(differences, 1, np.abs(differences) * np.where(breached, 1 / np.sqrt(39), np.sqrt(39)))


SO_FAR = {
    "normal noise": noise,
    "returns, fat tails": partial(fat_returns, horizon=1),
    "returns, fat tails, overlapping": partial(fat_returns, horizon=21),
    "hits among 16 picks": hits,
    "accuracy": accuracy,
    "rank IC": rank_correlation,
    "Brier, 321 names": partial(event_brier, horizon=1, names=321),
    "Brier, rare event in one index": partial(event_brier, horizon=5, names=1),
    "squared returns, normal": partial(squared_returns, horizon=1, freedom=None),
    "squared returns, t(4)": partial(squared_returns, horizon=1, freedom=4),
    "QLIKE of a month, t(5)": partial(squared_returns, horizon=21, freedom=5),
    "pinball, one index": partial(pinball, names=1),
    "pinball, 500 names": partial(pinball, names=500),
    "VaR and ES loss, one index": tail_loss,
}


def rankings(random, days, horizon, names):
    """Whether each row was a stressed spell, and two equally good scores whose errors last a horizon."""
    state = 0.7 * persistent(random, 1, days + horizon - 1) + 0.7 * persistent(
        random, names, days + horizon - 1
    )
    ahead = overlapping((volatility(state) * random.normal(size=state.shape)) ** 2, horizon)
    stressed = ahead > 2.2
    errors = overlapping(random.normal(size=(2, *state.shape)), horizon) * np.sqrt(horizon)
    scores = state[:, :days] + 0.5 * errors
    return stressed.T.ravel(), [score.T.ravel() for score in scores]
