"""How far luck can move a difference that hangs on a rare event, even while that event has not been seen.

Of two equally good forecasters, the bolder wins a little on every quiet day and gives it all back on the rare
one. Quiet days alone look like a sure edge. But the size of those wins tells how much is to be given back.
"""

import numpy as np
import pandas as pd

CORRELATION = 0.25  # taken to hold between any two names' events on one day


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
