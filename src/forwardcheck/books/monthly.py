"""Books that decide once a month, on each name's first forecast of that month."""

from collections.abc import Callable

import numpy as np

from forwardcheck.arrays import Floats, Mask
from forwardcheck.books.signals import Signals
from forwardcheck.specs.fields import Fill

# From the values of the eligible names, NaN for one that is still unknown, to their weights.
Weigh = Callable[[Floats], Floats]
# At a book's start nothing tells a late name from one that is too young to forecast, so both get this long.
FIRST_WEEK = 5


def monthly_weights(signals: Signals, values: Floats, eligible: Mask, weigh: Weigh, fill: Fill) -> Floats:
    """The weight ordered in each name on each day, and NaN where its position is left to drift.

    A name that is late on the month's first day counts with its last value, and is not traded. When its
    forecast comes the month is decided again, and the names whose weights that changes are traded too.
    """
    weights = np.full(values.shape, np.nan)
    for book in range(values.shape[1]):
        target, ordered, basis = np.full((3, values.shape[2]), np.nan)
        awaited, chosen = np.zeros((2, values.shape[2]), bool)
        for day, fresh in enumerate(signals.fresh[:, book]):
            if signals.month_start[day, book]:
                awaited = signals.counted[day, book] | (signals.present[day, 0] & (day == 0))
                ordered, chosen = np.full_like(ordered, np.nan), np.zeros_like(chosen)
            elif day and fill != "same_close":
                lapsed = ~np.isnan(weights[day - 1, book]) & ~signals.priced[day, 0]
                ordered[lapsed] = np.nan
            if (awaited & fresh).any():
                basis[awaited], chosen[awaited] = values[day, book, awaited], eligible[day, book, awaited]
                awaited &= ~fresh
                target = np.zeros_like(target)
                target[chosen] = weigh(basis[chosen])
            if day == FIRST_WEEK:
                awaited &= signals.counted[day, book]
            target[~signals.in_universe[day, 0]] = 0.0  # and so it is not bought back within the month
            due = fresh & (target != ordered)
            weights[day, book, due] = ordered[due] = target[due]
    return weights
