"""Looks up the rows of a long table in a days x tickers array."""

from typing import Any

import numpy.typing as npt
import pandas as pd

from forwardcheck.market.panel import Panel


def values_at(grid: npt.NDArray[Any], panel: Panel, rows: pd.DataFrame, absent: Any) -> npt.NDArray[Any]:
    """The value in each row's cell, or `absent` where the panel lacks its day or its ticker."""
    codes, tickers = pd.factorize(rows["ticker"])
    day, column = panel.days.get_indexer(rows["date"]), panel.tickers.get_indexer(tickers)[codes]
    values: npt.NDArray[Any] = grid[day, column]
    values[(day < 0) | (column < 0)] = absent
    return values
