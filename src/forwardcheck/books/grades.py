"""Whether a book's day was written down in time. A grade's rank is its position in GRADES."""

import numpy as np
import pandas as pd

from forwardcheck.arrays import Integers, Mask
from forwardcheck.specs.book_ids import is_tradable

GRADES = ("live", "late", "backfill")  # best first
LIVE, LATE, BACKFILL = range(len(GRADES))


def grade_ranks(rows: pd.DataFrame) -> Integers:
    """The rank of each row's grade. A study's rows have none, and are backfill."""
    if "grade" not in rows:
        return np.full(len(rows), BACKFILL, np.int8)
    return np.asarray(rows["grade"].astype("category").cat.set_categories(GRADES).cat.codes)


def missed_the_open(forecasts: pd.DataFrame) -> Mask:
    """The late rows of days that have live ones: that day's orders were placed without them."""
    ranks, dates = grade_ranks(forecasts), forecasts["date"]
    return np.asarray((ranks == LATE) & dates.isin(dates[ranks == LIVE].unique()))


def handed_in_afterwards(forecasts: pd.DataFrame) -> Mask:
    """Submitted backfill. It may have been written after any of the live days that follow it."""
    if "own" not in forecasts:
        return np.zeros(len(forecasts), bool)
    submitted = forecasts["own"].eq(True).fillna(False).to_numpy(bool)
    return np.asarray(submitted & (grade_ranks(forecasts) == BACKFILL))


def book_day_grades(book: str, order_ranks: pd.Series) -> list[str]:
    """The grade of each book day, given the rank of each day's order, which is NaN where there was none.

    Wednesday holds Monday's order until it fills Tuesday's, and so takes the worse grade of the two.
    """
    standing = order_ranks.ffill().fillna(BACKFILL).to_numpy(int)
    filled = standing[:-1]
    held = np.r_[LIVE, filled][:-1]
    best = LIVE if is_tradable(book) else LATE
    return [GRADES[rank] for rank in np.maximum(filled, held).clip(min=best)]


def shared_grades(books: pd.DataFrame, subject: str, against: str | None) -> pd.Series:
    """By date, the worse of two books' grades."""
    rows = books[books["book"].isin([subject, against])]
    worst = pd.Series(grade_ranks(rows), rows["date"]).groupby(level=0).max()
    return pd.Series(np.array(GRADES)[worst], worst.index)
