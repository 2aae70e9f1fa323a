"""Every day's features of every name."""

from collections.abc import Collection, Sequence

import numpy as np

from forwardcheck import features
from forwardcheck.arrays import Floats
from forwardcheck.market.panel import Panel
from forwardcheck.threads import on_two_threads

BLOCK = 100  # names at a time, which keeps the steps of a calculation small


def feature_history(names: Sequence[str], panel: Panel, modules: Collection[str] = ()) -> dict[str, Floats]:
    """Each feature as days x tickers."""
    history = {name: np.empty(panel.close.shape, np.float32, order="F") for name in names}

    def fill(some: Sequence[str], part: Panel, columns: slice) -> None:
        for name in some:
            history[name][:, columns] = features.compute(name, part, modules)[panel.tickers[columns]]

    # A built-in feature reads a name's own bars and the market's, which without a benchmark is every name.
    apart = [name for name in names if panel.benchmark and not features.is_own(name)]
    together = [name for name in names if name not in apart]
    blocks = [slice(first, first + BLOCK) for first in range(0, len(panel.tickers), BLOCK)] if apart else []
    on_two_threads(lambda block: fill(apart, panel.only(panel.tickers[block]), block), blocks)
    on_two_threads(lambda name: fill([name], panel, slice(None)), together)
    return history
