"""How often, and how soon, each rule gives a verdict."""

import numpy as np
import pandas as pd
from scipy import stats

from forwardcheck.evaluation.claims import MIN_STUDY_DAYS, claim_constants
from forwardcheck.evaluation.ladder import ALPHA
from forwardcheck.evaluation.review import look_at_ranking
from forwardcheck.evaluation.sequence import confidence_sequence
from forwardcheck.evaluation.so_far import SoFar
from forwardcheck.evaluation.tally import Tally

LOOKS = 630
EDGES = (4, 6)  # in standard errors of the mean of 630 days
NAIVE_FROM = 21


def naive_test(differences):
    """Whether a two-sided t-test, read daily, is ever above zero, and ever below."""
    n = np.arange(1, LOOKS + 1)
    mean, square = differences.cumsum(axis=1) / n, (differences**2).cumsum(axis=1) / n
    n, mean, square = n[NAIVE_FROM - 1 :], mean[:, NAIVE_FROM - 1 :], square[:, NAIVE_FROM - 1 :]
    margin = stats.t.isf(ALPHA / 2, n - 1) * np.sqrt(np.maximum(square - mean**2, 0) / (n - 1))
    return (mean > margin).any(axis=1), (mean < -margin).any(axis=1)


def long_run(null, horizon, paths, seed=0):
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


def each_path(paths):
    stakes = np.zeros_like(paths.differences) if paths.stakes is None else paths.stakes
    return zip(paths.differences, stakes, strict=True)


def false_so_far(paths):
    """Shares of paths with a verdict on any day up to 630, on any day at all, and at a review on day 630."""
    found = []
    for differences, stakes in each_path(paths):
        _, low, high = SoFar.of(differences, paths.horizon, stakes).read_daily()
        wrong = (low > 0) | (high < 0)
        once_low, once_high = SoFar.of(differences[:LOOKS], paths.horizon, stakes[:LOOKS]).read_once()
        found.append((wrong[:LOOKS].any(), wrong.any(), once_low > 0 or once_high < 0))
    return dict(zip(["by 630", "by 2,520", "review"], np.mean(found, axis=0), strict=True))


def days_to_verdict(paths, constants):
    """For each path and each sign of a planted edge, the first day of the right verdict by either rule."""
    edge = EDGES[0] * np.sqrt(constants.variance / LOOKS)
    found = []
    for differences, stakes in each_path(paths):
        rules = {
            "so far": SoFar.of(differences, paths.horizon, stakes).read_daily(),
            "long run": confidence_sequence(differences, constants),
        }
        found.append({rule: first_day(intervals.low + edge > 0) for rule, intervals in rules.items()})
        found.append({rule: first_day(intervals.high - edge < 0) for rule, intervals in rules.items()})
    return pd.DataFrame(found)


def first_day(reached):
    return reached.argmax() + 1.0 if reached.any() else np.inf


def false_ranking_reviews(samples, days, horizon):
    """The share of samples, each events and two sides' scores, in which a review of PR-AUC finds a lead."""
    wrong = []
    for events, scores in samples:
        dates = pd.date_range("2020-01-01", periods=days).repeat(len(events) // days)
        even, classes = np.full((len(events), 2), 0.5), events.astype(int)
        tallies = [Tally(dates, classes, even, score, even[:, 0], classes) for score in scores]
        look = look_at_ranking(tallies, horizon, 0.0)
        wrong.append(look.low > 0 or look.high < 0)
    return np.mean(wrong)
