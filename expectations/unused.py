"""Settlements that change nothing. Someone who wrote one believes that a fault is mended."""

import pandas as pd

from forwardcheck.market.findings import GONE, UNUSED_SETTLEMENT, cells_in, findings_at


def unused_delistings(placed: pd.DataFrame, findings: pd.DataFrame) -> pd.DataFrame:
    rows = placed[placed["kind"] == "delisting"]
    detail = (
        "This delisting pays nothing: the name has no usable bar before it, or was gone already. "
        "Check the ticker, and date it on the first session without trading."
    )
    return _noted(rows[~cells_in(rows, findings[findings["check"] == GONE])], detail)


def unused_reals(placed: pd.DataFrame, overruled: pd.DataFrame) -> pd.DataFrame:
    """`overruled` are the quarantines that there would be without these settlements, and are not."""
    rows = placed[placed["kind"] == "real"]
    detail = "Settling this as real changes nothing: it overrules no finding. Check the date and ticker."
    return _noted(rows[~cells_in(rows, overruled)], detail)


def unused_before_validation(
    settlements: pd.DataFrame, bars: pd.DataFrame, sessions: pd.DatetimeIndex
) -> pd.DataFrame:
    """Of the kinds that change the bars. `bars` and `sessions` are as they were before any settlement."""
    due = settlements[settlements["date"] <= sessions.max()]
    closures = due[(due["kind"] == "closure") & ~due["date"].isin(sessions)]
    of_names = due[~due["kind"].isin(["closure", "delisting", "real"])]
    symbols = bars[bars["ticker"].isin(of_names["ticker"])]
    first_bar = symbols.groupby("ticker")["date"].min().reindex(of_names["ticker"]).to_numpy()
    renamed = of_names["ticker"].isin(due["new_ticker"])  # its earlier bars are under another symbol
    unknown = of_names[~(first_bar < of_names["date"]) & ~renamed]
    return pd.concat(
        [
            _noted(closures, "This closure changes nothing: the day was no session anyway."),
            _noted(unknown, "This settlement changes nothing: the ticker has no bar before it. Check both."),
        ]
    )


def _noted(rows: pd.DataFrame, detail: str) -> pd.DataFrame:
    return findings_at(rows, UNUSED_SETTLEMENT, "note", "bar", detail)
