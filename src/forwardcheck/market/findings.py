"""The findings table: what validation says about the bars, and all that the panel needs to obey it."""

import numpy as np
import pandas as pd

from forwardcheck.arrays import Mask

# action: block, quarantine or note. scope: what the action applies to: a day, a bar or a return.
FINDING_TYPES = {
    "date": "datetime64[us]",
    "ticker": "str",  # empty for a whole day
    "check": "str",
    "action": "str",
    "detail": "str",
    "scope": "str",
    "value": "float64",  # the measurement behind the finding
}

GONE = "gone"  # the name has left the market; its value is the payout as a share of its last close
RELISTED = "relisted"  # the symbol trades again after it was gone, perhaps as another company
UNAVAILABLE = "unavailable"  # a member that the source has never served
SETTLED_EXIT = "Delisted at the settled price."  # the detail of an exit whose payout is known
SUSPENDED = "suspended"  # a member that has had no bar for GONE_AFTER sessions
UNFINISHED = "unfinished"  # a bar or day that the source has yet to complete
THIN_DAY = "thin_day"  # a day that may be unfinished, until a later one has come
MISSING = "missing"
UNUSED_SETTLEMENT = "unused_settlement"
RECENT = 5  # sessions within which a name counts as recently traded
GONE_AFTER = 42  # sessions without a bar; longer than a month's halt


_NONE = pd.DataFrame(columns=list(FINDING_TYPES)).astype(FINDING_TYPES)  # made once: it takes milliseconds


def no_findings() -> pd.DataFrame:
    return _NONE.copy()


def findings_at(
    rows: pd.DataFrame, check: str, action: str, scope: str, detail: object, value: object = float("nan")
) -> pd.DataFrame:
    """One finding for the date and ticker of each row, under that row's index."""
    found = rows[["date", "ticker"]].assign(
        check=check, action=action, detail=detail, scope=scope, value=value
    )
    return found.astype(FINDING_TYPES)


def in_order(findings: pd.DataFrame) -> pd.DataFrame:
    """One for each date, ticker and check."""
    keys = ["date", "ticker", "check"]
    return findings.drop_duplicates(keys).sort_values(keys, ignore_index=True)


def cells_in(table: pd.DataFrame, others: pd.DataFrame) -> Mask:
    """Whether each row of `table` has the date and ticker of a row of `others`."""
    found = table["date"].isin(others["date"].unique()).to_numpy(copy=True)
    if not found.any():
        return np.asarray(found)
    mine, theirs = (pd.MultiIndex.from_frame(rows[["date", "ticker"]]) for rows in (table[found], others))
    found[found] = mine.isin(theirs)
    return np.asarray(found)


def blocked_days(findings: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(findings.loc[findings["action"] == "block", "date"])


def quarantined(findings: pd.DataFrame, scope: str) -> pd.DataFrame:
    return findings[(findings["action"] == "quarantine") & (findings["scope"] == scope)]


def unusable(bars: pd.DataFrame, findings: pd.DataFrame) -> Mask:
    """Whether each bar is quarantined, or on a blocked day."""
    return np.asarray(
        cells_in(bars, quarantined(findings, "bar")) | bars["date"].isin(blocked_days(findings))
    )


def merge_runs(findings: pd.DataFrame, days: pd.DatetimeIndex) -> pd.DataFrame:
    """Consecutive sessions of one ticker, check and action as one row, detailed as on its first day."""
    same = ["ticker", "check", "action"]
    ordered = findings.sort_values([*same, "date"], ignore_index=True)
    session = pd.Series(days.get_indexer(ordered["date"]))
    goes_on = (session.diff() == 1) & (session > 0) & (ordered[same] == ordered[same].shift()).all(axis=1)
    runs = ordered.groupby((~goes_on).cumsum())["date"].agg(first="min", last="max", days="size")
    opening = ordered[~goes_on].drop(columns="date").set_axis(runs.index)
    return runs.join(opening).sort_values(["first", *same], ignore_index=True)
