"""Reads a submitted file, and says which of its rows cannot be taken and why."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from forwardcheck import clock
from forwardcheck.engine.submitted import KEYS, ROUNDING, submission_columns, submission_faults
from forwardcheck.errors import InputError
from forwardcheck.market.calendar import Calendar
from forwardcheck.readers.cells import Spelling, refuse_any
from forwardcheck.readers.tables import DATE, TICKER, Column, naming, read_table
from forwardcheck.record.freezing import Registration
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec

MOST_FAULTS = 10
PASSED = "its deadline, the next open, has passed"
ONCE = "a day before registration can be handed in only once"


def read_submission(path: Path, spec: Spec, forecaster: str, settings: Settings) -> pd.DataFrame:
    choices = submission_columns(spec, forecaster)
    names = dict.fromkeys(["score", *(name for choice in choices for name in choice)])
    only = spec.universe.tickers[0] if len(spec.universe.tickers) == 1 else ""
    columns = [
        DATE,
        replace(TICKER, required=not only),
        *(Column(n, "number", required=False) for n in names),
    ]
    table = read_table(path, columns, Spelling.of(settings))
    if table.empty:
        raise InputError(f"{path} has no rows.")
    given = next((choice for choice in choices if set(choice) <= set(table)), None)
    if given is None:
        wanted = "; or ".join(", ".join(choice) for choice in choices)
        raise InputError(f"{path}: beside date and ticker, {forecaster} needs the columns {wanted}.")
    chances = table.filter(regex="^p_")
    if set(chances) - set(given):  # those that are not used must at least agree
        with naming(path):
            refuse_any(
                chances.sum(axis=1) > 1 + ROUNDING,
                chances.iloc[:, -1].astype(str),
                "and the row's other probabilities add up to more than 1.",
            )
    if "ticker" not in table:
        table["ticker"] = only
    return table[
        list(dict.fromkeys([*KEYS, *given, *table.columns.intersection(["score"])]))
    ].drop_duplicates()


def without_repeats(rows: pd.DataFrame, earlier: pd.DataFrame, calendar: Calendar) -> pd.DataFrame:
    """A file that grows by a day may repeat its closed days, as long as it changes none of them."""
    same = rows.merge(earlier.reindex(columns=rows.columns).astype(rows.dtypes), how="left", indicator=True)
    repeated = (same["_merge"] == "both").to_numpy(copy=True)
    repeated[repeated] = calendar.next_open(pd.DatetimeIndex(rows["date"][repeated])) <= clock.now()
    return rows if repeated.all() else rows[~repeated]


def untimely_rows(
    rows: pd.DataFrame, earlier: pd.DataFrame, registration: Registration, calendar: Calendar
) -> pd.Series:
    """Why each row comes on the wrong day, by its index."""
    now, cutoff, dates = clock.now(), registration.spec.cutoff, rows["date"]
    traded = dates <= calendar.last_closed(now)
    deadline = pd.Series(calendar.next_open(pd.DatetimeIndex(dates[traded])), dates.index[traded]).reindex(
        dates.index
    )
    before_registration = deadline <= registration.entry.time
    faults = pd.DataFrame(
        {
            "that day has not been traded yet. Date a forecast by the last bar that it read": ~traded,
            "that is no trading day": ~calendar.is_session(dates),
            f"that day is not after the cutoff, {cutoff}": dates <= pd.Timestamp(cutoff),
            PASSED: (deadline <= now) & ~before_registration,
            ONCE: before_registration & dates.isin(earlier["date"]),
        }
    )
    return faults[faults.any(axis=1)].idxmax(axis=1)


def unreadable_rows(spec: Spec, rows: pd.DataFrame) -> pd.Series:
    twice = pd.Series("an earlier row has another forecast for it", rows.index[rows.duplicated(KEYS)])
    return pd.concat([submission_faults(spec, rows), twice])


def refuse_rows(reasons: pd.Series, rows: pd.DataFrame) -> None:
    reasons = reasons[~reasons.index.duplicated()].sort_index()
    if len(reasons):
        shown = reasons.groupby(reasons).head(MOST_FAULTS // reasons.nunique() + 1)
        lines = [
            f"row {row} ({rows['ticker'][row]}, {rows['date'][row]:%Y-%m-%d}): {why}."
            for row, why in shown.items()
        ]
        more = [f"And {len(reasons) - len(shown):,} more."] if len(reasons) > len(shown) else []
        raise InputError("\n".join([f"nothing was taken. Rows refused: {len(reasons):,}.", *lines, *more]))
