"""Holds a user's estimator to forecasting each row from that row alone."""

from collections.abc import Callable

import numpy as np

from forwardcheck.arrays import Floats
from forwardcheck.errors import SpecError

TRIAL_ROWS = 5000
ROUNDING = 1e-4  # of the largest answer: libraries sum in an order that depends on the batch


def row_by_row(predict: Callable[[Floats], Floats], x: Floats, kind: str) -> Floats:
    """`predict(x)`, if the rows get the same answers when they are shuffled and asked for in parts.

    A backfill asks for many days at once, so an estimator that reads other rows could read later ones.
    """
    if ":" not in kind:  # the package's own kinds are held to this by its tests
        return np.asarray(predict(x))
    answers = np.asarray(predict(x.copy()))
    order = np.random.default_rng(0).permutation(len(x))
    noise = ROUNDING * np.abs(answers[np.isfinite(answers)]).max(initial=0)
    for part in np.split(order, [1, 1 + len(x) // 3]) if len(x) > 1 else ():
        if len(part) and not np.allclose(predict(x[part]), answers[part], 0, noise, equal_nan=True):
            raise SpecError(
                f"{kind} can read the future: its forecast of a row changes with the other rows that it is "
                "given, and in a backfill those include later days. Learn every statistic in fit, draw "
                "nothing at random after it, and move any smoothing into a feature."
            )
    return answers


def require_row_by_row(predict: Callable[[Floats], Floats], training: Floats, kind: str) -> None:
    """At the fit, since a first forecast may have too few rows to show it."""
    if ":" in kind:
        row_by_row(predict, training[-TRIAL_ROWS:], kind)
