"""How far luck can move a difference that hangs on a rare event, even while that event has not been seen.

Of two equally good forecasters, the bolder wins a little on every quiet day and gives it all back on the rare
one. Quiet days alone look like a sure edge. But the size of those wins tells how much is to be given back.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from forwardcheck.evaluation import losses
from forwardcheck.evaluation.daily import is_resolved, number_losses
from forwardcheck.evaluation.sharing import rows_where
from forwardcheck.specs.schema import Spec

CORRELATION = 0.25  # taken to hold between any two names' events on one day


class Bet(NamedTuple):
    """What two forecasters have riding on an event, row by row."""

    difference: pd.Series
    happened: pd.Series
    chance: pd.Series | float


def claim_stakes(spec: Spec, measure: str, sides: Mapping[str, pd.DataFrame]) -> pd.Series:
    """By resolved day, from the rows that `subject` and `against` share. Empty if no event is bet on."""
    if measure not in ("brier", "pinball", "tail_loss"):
        return pd.Series(dtype=float)
    resolved = is_resolved(spec, sides["subject"])
    own, other = (rows_where(sides[side], resolved).reset_index(drop=True) for side in ("subject", "against"))
    stakes = [daily_stakes(own["date"], *bet) for bet in _bets(spec, measure, own, other)]
    return pd.concat(stakes, axis=1).mean(axis=1)


def daily_stakes(
    dates: pd.Series, difference: pd.Series, happened: pd.Series, chance: pd.Series | float
) -> pd.Series:
    """By day: the standard deviation of its mean difference, if each row's is zero on average.

    The arguments have one value for each resolved row. `chance` is the probability of the event at which both
    sides are equally good. A stake is positive when the rarer outcome would favour the subject.

    A subject that gains 0.01 without an event of chance 1% must lose 0.99 with it. That is a standard
    deviation of 0.0995, so the stake is -0.0995 whichever happened.
    """
    chances = pd.Series(chance, difference.index, float)
    likelihood = chances.where(happened, 1 - chances)  # of what came about
    was_rarer = happened == (chances <= 0.5)
    size = (difference * np.sqrt(likelihood / (1 - likelihood))).where(likelihood < 1, 0.0)
    by_day = size.where(was_rarer, -size).groupby(dates)
    return by_day.mean() * np.sqrt(CORRELATION + (1 - CORRELATION) / by_day.size())


def _bets(spec: Spec, measure: str, own: pd.DataFrame, other: pd.DataFrame) -> Iterator[Bet]:
    label = spec.number
    if label is None:
        happened = own["outcome"] == spec.event
        own_chance, other_chance = (rows[f"p_{spec.event}"].astype(float) for rows in (own, other))
        difference = (other_chance - happened) ** 2 - (own_chance - happened) ** 2
        yield Bet(difference, happened, (own_chance + other_chance) / 2)
        return
    realised = own["realised"].to_numpy(float)
    for level in [label.shortfall] if measure == "tail_loss" and label.shortfall else label.levels:
        edges = [rows[label.quantile_columns[level]].to_numpy(float) for rows in (own, other)]
        if measure == "tail_loss":
            own_loss, other_loss = (number_losses(label, measure, rows) for rows in (own, other))
        else:
            own_loss, other_loss = (losses.pinball(realised, edge, level) for edge in edges)
        # An outcome between the two quantiles counts as the rarer one.
        below = realised < (np.maximum(*edges) if level <= 0.5 else np.minimum(*edges))
        yield Bet(pd.Series(other_loss - own_loss), pd.Series(below), level)
