"""One look at a claim, on a day that its spec fixed in advance."""

import math
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from forwardcheck.arrays import Floats
from forwardcheck.evaluation.ladder import ALPHA, MONTH
from forwardcheck.evaluation.metrics import point_values, resampled_values
from forwardcheck.evaluation.so_far import WIDENING, SoFar, first_reading
from forwardcheck.evaluation.tally import Tally

RANKING = "average_precision"
MIN_EPISODES = 10


class Look(NamedTuple):
    """An interval that may be read once. With too little to go on it is unbounded."""

    days: int
    estimate: float = math.nan
    low: float = -math.inf
    high: float = math.inf
    level: float = 1.0  # the least error rate at which it clears the bar


def is_due(sessions: pd.DatetimeIndex, forecast_days: pd.Series, review: date) -> bool:
    """Only once the spec itself has come that far: stopping it at a good moment must not settle a claim."""
    day = pd.Timestamp(review)
    if not (sessions >= day).any():
        return False
    return bool((forecast_days >= sessions[sessions <= day].max()).any())


def days_known(sessions: pd.DatetimeIndex, review: date, lag: int) -> pd.DatetimeIndex:
    """The days whose outcome, which comes `lag` sessions later, was known at the close of `review`."""
    passed = sessions[sessions <= pd.Timestamp(review)]
    return passed[: max(len(passed) - lag, 0)]


def look_at_mean(so_far: SoFar, bar: float) -> Look:
    if not so_far.days:
        return Look(0)
    return Look(so_far.days, so_far.estimate[-1], *so_far.read_once(), so_far.single_level(bar))


def look_at_ranking(tallies: Sequence[Tally], horizon: int, bar: float) -> Look:
    """The lead in PR-AUC of the first of two tallies on the same rows. Its error comes from a bootstrap."""
    if not tallies:
        return Look(0)
    own, other = ranking_scores(tallies)
    days, lead = len(tallies[0].days), own - other
    episodes = _episodes(tallies[0], horizon)
    if days < first_reading(horizon) or episodes < MIN_EPISODES:
        return Look(days, lead)
    draws = ranking_leads(tallies, horizon)
    if not len(draws):
        return Look(days, lead)
    error = WIDENING * float(np.nanstd(draws))
    freedom = min(episodes, days // MONTH) - 1  # the bootstrap draws whole months
    radius = float(stdtrit(freedom, 1 - ALPHA / 2)) * error
    level = 2 * float(stdtr(freedom, -abs(lead - bar) / error)) if error else float(lead == bar)
    return Look(days, lead, lead - radius, lead + radius, level)


def ranking_scores(tallies: Sequence[Tally]) -> list[float]:
    return [float(point_values(tally)[RANKING]) for tally in tallies]


def ranking_leads(tallies: Sequence[Tally], horizon: int) -> Floats:
    """The first one's lead in each resample of the days."""
    own, other = (resampled_values(tally, point_values(tally), horizon) for tally in tallies)
    return own[RANKING] - other[RANKING]


def _episodes(tally: Tally, horizon: int) -> int:
    """The days with an event, leaving out each whose label overlaps that of the last one counted."""
    count, free_from = 0, 0
    for day in np.unique(tally.day[tally.event]):
        if day >= free_from:
            count, free_from = count + 1, day + horizon
    return count
