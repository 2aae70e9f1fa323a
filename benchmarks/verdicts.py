"""False verdicts and power when a claim is read every day: python benchmarks/verdicts.py

Each path is a study of 1,000 days, which gives its constants as `study` would, and then 630 days read daily.
"""

import numpy as np
import pandas as pd
from arch.bootstrap import StationaryBootstrap
from arch.data import sp500
from scipy import signal, special, stats

from forwardcheck.evaluation.claims import MIN_STUDY_DAYS, claim_constants
from forwardcheck.evaluation.sequence import ALPHA, confidence_sequence

LOOKS = 630
DAYS = MIN_STUDY_DAYS + LOOKS
HORIZONS = (1, 5, 21)
EDGES = (4, 6)  # in standard errors of the mean of 630 days
NAIVE_FROM = 21
PERSISTENCE = 0.98  # of log volatility: a half-life of 34 days
SPREAD = 0.4  # its standard deviation


def persistent(random, paths, days):
    """A stationary AR(1) of unit variance."""
    shocks = random.normal(size=(paths, days))
    shocks[:, 1:] *= np.sqrt(1 - PERSISTENCE**2)
    return signal.lfilter([1], [1, -PERSISTENCE], shocks)


def market(random, paths, horizon):
    """Returns of unit variance whose volatility clusters, and the state behind that volatility."""
    state = persistent(random, paths, DAYS + horizon - 1)
    return np.exp(SPREAD * state - SPREAD**2) * random.normal(size=state.shape), state[:, :DAYS]


def overlapping(values, horizon):
    return np.lib.stride_tricks.sliding_window_view(values, horizon, axis=-1).mean(axis=-1)


def independent(random, paths, horizon):
    return overlapping(random.normal(size=(paths, DAYS + horizon - 1)), horizon)


def returns(random, paths, horizon):
    return overlapping(market(random, paths, horizon)[0], horizon)


def brier(random, paths, horizon):
    """Two equally good forecasters of a stressed spell, each with errors that last for months."""
    earned, state = market(random, paths, horizon)
    ahead = overlapping(earned**2, horizon)
    stressed = ahead > np.quantile(ahead, 0.9)
    one, other = (special.expit(state + 0.5 * persistent(random, paths, DAYS) - 2.5) for _ in range(2))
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
    return np.array([sample[:DAYS] for (sample,), _ in resampled])


def naive_test(differences):
    """Whether a two-sided t-test, read daily, is ever above zero, and ever below."""
    n = np.arange(1, LOOKS + 1)
    mean, square = differences.cumsum(axis=1) / n, (differences**2).cumsum(axis=1) / n
    n, mean, square = n[NAIVE_FROM - 1 :], mean[:, NAIVE_FROM - 1 :], square[:, NAIVE_FROM - 1 :]
    margin = stats.t.isf(ALPHA / 2, n - 1) * np.sqrt(np.maximum(square - mean**2, 0) / (n - 1))
    return (mean > margin).any(axis=1), (mean < -margin).any(axis=1)


def measure(null, horizon, paths, seed=0):
    """Shares of paths with a verdict on any day: a false one without an edge, the right one with it."""
    series = null(np.random.default_rng(seed), paths, horizon)
    study, holdout = series[:, :MIN_STUDY_DAYS], series[:, MIN_STUDY_DAYS:]
    intervals = [
        confidence_sequence(read, claim_constants(pd.Series(before)))
        for before, read in zip(study, holdout, strict=True)
    ]
    # An edge shifts an interval and leaves its width alone, so one sequence answers for every edge.
    best_low = np.array([interval.low.max() for interval in intervals])
    best_high = np.array([interval.high.min() for interval in intervals])
    figures = {
        "false": ((best_low > 0) | (best_high < 0)).mean(),
        "naive_false": np.logical_or(*naive_test(holdout)).mean(),
    }
    error = holdout.mean(axis=1).std()
    for edge in EDGES:
        figures[f"power_{edge}"] = (best_low + edge * error > 0).mean()
        figures[f"power_minus_{edge}"] = (best_high - edge * error < 0).mean()
    return figures | {f"naive_power_{EDGES[0]}": naive_test(holdout + EDGES[0] * error)[0].mean()}


if __name__ == "__main__":
    cases = [(independent, 1)] + [
        (null, h) for null in (returns, brier, variance, sp500_brier) for h in HORIZONS
    ]
    table = {(null.__name__, horizon): measure(null, horizon, paths=5000) for null, horizon in cases}
    print((100 * pd.DataFrame(table).T).round(1).to_string())
