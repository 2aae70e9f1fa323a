"""Dated series that a source brings beside its bars, such as VIX, kept with their vintages."""

import numpy as np
import pandas as pd

from forwardcheck.market.panel import Grid

SERIES_TYPES = {
    "name": "str",
    "date": "datetime64[us]",
    "ticker": "str",  # empty: the value is that of every ticker
    "value": "float64",
    "vintage": "datetime64[us]",  # the last day of bars when this value came
}
KEYS = ["name", "date", "ticker"]


def no_series() -> pd.DataFrame:
    return pd.DataFrame(columns=list(SERIES_TYPES)).astype(SERIES_TYPES)


def new_vintage(stored: pd.DataFrame, given: pd.DataFrame | None, day: pd.Timestamp) -> pd.DataFrame:
    """The values up to `day` that are new, or differ from their latest vintage."""
    if given is None:
        return no_series()
    given = given[given["date"] <= day].assign(vintage=day)[list(SERIES_TYPES)].astype(SERIES_TYPES)
    latest = stored.drop_duplicates(KEYS, keep="last")
    before = given[KEYS].merge(latest, how="left", on=KEYS)["value"]
    return given[~np.isclose(given["value"], before, rtol=1e-12, atol=0)].reset_index(drop=True)


def series_frames(series: pd.DataFrame, days: pd.DatetimeIndex, tickers: pd.Index) -> dict[str, pd.DataFrame]:
    """Each as days x tickers, as known on each day. A value dated on a day off counts on the next session.

    A value of May 2 that is corrected before May 3's bars come is read as corrected. Corrected later, it
    stays as first given: May 2's forecast could not have known better.
    """
    rows = series[series["date"] <= days.max()]
    session = days[days.searchsorted(rows["date"])]
    as_known = rows[~rows.duplicated(KEYS) | (rows["vintage"] <= session)]
    as_known = as_known[as_known["date"] > days.min() - pd.Timedelta(days=7)].sort_values(
        "date", kind="stable"
    )
    as_known = as_known.assign(date=days[days.searchsorted(as_known["date"])]).drop_duplicates(
        KEYS, keep="last"
    )
    return {str(name): _frame(own, days, tickers) for name, own in as_known.groupby("name")}


def _frame(rows: pd.DataFrame, days: pd.DatetimeIndex, tickers: pd.Index) -> pd.DataFrame:
    common = rows[rows["ticker"] == ""].set_index("date")["value"].reindex(days).to_numpy()
    own = Grid(rows, days, tickers).spread(rows["value"])
    return pd.DataFrame(np.where(np.isnan(own), common[:, None], own), days, tickers)
