"""The rows that forecasters have in common. Only those compare them: one that skips hard rows looks good."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
import pandas as pd

from forwardcheck.books.grades import GRADES, grade_ranks


def shared_rows(by_forecaster: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Each forecaster's rows on the days and tickers that all of them have, in the same order.

    A shared row has the worst of its grades: it is live only if every forecaster was in time.
    """
    if not by_forecaster:
        return {}
    tickers = reduce(
        pd.Index.union, (pd.Index(list(rows["ticker"].unique())) for rows in by_forecaster.values())
    )
    cells = {name: _cells(rows, tickers) for name, rows in by_forecaster.items()}
    common = reduce(pd.Index.intersection, cells.values()).unique().sort_values()
    shared = {name: _at(rows, cells[name], common) for name, rows in by_forecaster.items()}
    worst = np.max([grade_ranks(rows) for rows in shared.values()], axis=0)
    grade = pd.Categorical.from_codes(worst, GRADES)
    return {name: rows.assign(grade=grade) for name, rows in shared.items()}


def _cells(rows: pd.DataFrame, tickers: pd.Index) -> pd.Index:
    """One number for each day and ticker, which sorts by day."""
    codes, names = pd.factorize(rows["ticker"])
    day = rows["date"].to_numpy("datetime64[D]").astype(np.int64)
    return pd.Index(day * len(tickers) + tickers.get_indexer(names)[codes])


def _at(rows: pd.DataFrame, cells: pd.Index, wanted: pd.Index) -> pd.DataFrame:
    if cells.equals(wanted):
        return rows
    # After a rename, a company can have one day's forecast under both symbols. The first one issued counts.
    first = np.flatnonzero(~cells.duplicated())
    return rows.iloc[first[cells[first].get_indexer(wanted)]]
