"""The rows that forecasters have in common. Only those compare them: one that skips hard rows looks good."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from forwardcheck.arrays import Integers, Mask
from forwardcheck.books.grades import GRADES, grade_ranks

NO_ROW = -1


class SharedRows(Mapping[str, pd.DataFrame]):
    """Each forecaster's rows on the days and tickers that all of them have, in the same order.

    A shared row has the worst of its grades: it is live only if every forecaster was in time.
    Rows are copied only when asked for, so that a long record is not held twice.
    """

    def __init__(self, by_forecaster: Mapping[str, pd.DataFrame]) -> None:
        self._rows = by_forecaster
        self._positions = _shared_positions(by_forecaster) if by_forecaster else {}
        ranks = [grade_ranks(rows)[self._positions[name]] for name, rows in by_forecaster.items()]
        self._grade = pd.Categorical.from_codes(np.max(ranks, axis=0) if ranks else [], GRADES)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return _at(self._rows[name], self._positions[name]).assign(grade=self._grade)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def rows_where(rows: pd.DataFrame, chosen: pd.Series | Mask) -> pd.DataFrame:
    """`rows[chosen]`, but no copy if those lie together, as one forecaster's or the resolved ones may."""
    return _at(rows, np.flatnonzero(chosen))


def without_bookkeeping(rows: pd.DataFrame) -> pd.DataFrame:
    """No shipped measure reads these columns, which are a third of a row."""
    unread = rows.columns.isin(["entry", "fit_date"]) | rows.columns.str.startswith("threshold_")
    return rows.drop(columns=rows.columns[unread])


def _at(rows: pd.DataFrame, positions: Integers) -> pd.DataFrame:
    if len(positions) and (np.diff(positions) == 1).all():
        return rows.iloc[positions[0] : positions[-1] + 1]
    return rows.take(positions)


def _shared_positions(by_forecaster: Mapping[str, pd.DataFrame]) -> dict[str, Integers]:
    """In the order of days, and then of tickers."""
    frames = by_forecaster.values()
    days = pd.DatetimeIndex(np.unique(np.concatenate([rows["date"].unique() for rows in frames])))
    tickers = pd.Index(sorted({ticker for rows in frames for ticker in rows["ticker"].unique().tolist()}))
    grids = {name: _positions(rows, days, tickers) for name, rows in by_forecaster.items()}
    in_all = np.logical_and.reduce([grid != NO_ROW for grid in grids.values()])
    return {name: grid[in_all] for name, grid in grids.items()}


def _positions(rows: pd.DataFrame, days: pd.DatetimeIndex, tickers: pd.Index) -> Integers:
    """Each cell's position in `rows`, with the cells of one day after those of the day before."""
    names = rows["ticker"].astype("category").cat
    column = tickers.get_indexer(names.categories)[names.codes]
    cells = days.searchsorted(rows["date"]) * len(tickers) + column
    grid = np.full(len(days) * len(tickers), NO_ROW, np.int32)
    # After a rename, a company can have one day's forecast under both symbols. The first one issued counts.
    grid[cells[::-1]] = np.arange(len(rows))[::-1]
    return grid
