"""Takes in forecasts that were made elsewhere. A file is taken whole or not at all."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from forwardcheck import clock
from forwardcheck.engine.submitted import ROUNDING, submission_columns, submission_faults
from forwardcheck.errors import InputError
from forwardcheck.market.calendar import Calendar
from forwardcheck.market.findings import cells_in
from forwardcheck.readers.cells import Spelling, refuse_any
from forwardcheck.readers.tables import DATE, TICKER, Column, naming, read_table
from forwardcheck.record.entries import Submitted
from forwardcheck.record.expected import expected_names
from forwardcheck.record.freezing import Registration, registrations
from forwardcheck.record.opening import opening
from forwardcheck.record.stacking import SUBMISSION, judged_spec
from forwardcheck.results.health import some
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_table as read_stored
from forwardcheck.store.tables import to_parquet

KEYS = ["date", "ticker"]
MOST_BYTES = 200_000_000
MOST_FAULTS = 10
PASSED = "its deadline, the next open, has passed"
ONCE = "a day before registration can be handed in only once"
ORIGINAL = "original"  # the object that keeps the file as it came


class Waiting(NamedTuple):
    """A file in the folder of submissions."""

    name: str  # its path from there
    since: float  # when it was written, in seconds since 1970


@dataclass(frozen=True)
class Receipt:
    """What became of a submission."""

    entry: int  # in the ledger
    sha256: str  # of the file
    taken: int  # rows
    missing: pd.DataFrame  # date, ticker: rows of the submitted days that the fallback has so far
    unknown: list[str]  # tickers outside the spec's universe on their day
    deadline: datetime  # of the last day
    grade: str  # of the last day
    too_late: list[date]  # days of a file in the folder whose rows were passed over

    def lines(self) -> list[str]:
        missing = sorted(self.missing["ticker"].unique())
        return [
            f"Rows taken: {self.taken:,}, as entry {self.entry}, graded {self.grade}. SHA-256: {self.sha256}",
            f"Rows missing: {len(self.missing):,}"
            + (f" ({some(missing)}); the fallback stands in." if missing else "."),
            f"Unknown tickers: {some(self.unknown) or 'none'}.",
            f"Deadline: {self.deadline:%Y-%m-%d %H:%M %Z}.",
        ]


def submit(
    ledger: Ledger,
    spec_name: str,
    forecaster: str,
    path: Path,
    settings: Settings,
    waiting: Waiting | None = None,
) -> Receipt:
    """Of a file `waiting` in the folder, late rows are passed over: one missed day must cost no later one."""
    registration = _open_to(ledger, spec_name, forecaster)
    spec, calendar = judged_spec(ledger, registration.spec), Calendar(registration.spec.calendar)
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise InputError(
            f"{path} is over the limit of {MOST_BYTES / 1e6:,.0f} MB. Submit fewer days at a time."
        )
    original = path.read_bytes() if path.is_file() else b""
    rows = _read(path, spec, forecaster, settings)
    if original != path.read_bytes():
        raise InputError(f"{path} changed while it was being read. Submit it again when it is complete.")
    earlier = _earlier(ledger, spec.name, forecaster, rows["date"])
    with naming(path):
        rows = _without_repeats(rows, earlier, calendar)
        if waiting:
            rows = rows[~cells_in(rows, earlier[earlier["time"] > waiting.since])]
            if rows.empty:
                raise InputError("all its rows have been submitted again since it was written.")
        untimely = _untimely(rows, earlier, registration, calendar)
        closed = rows.index.isin(untimely.index[untimely.isin([PASSED, ONCE])])
        passed_over = closed & (bool(waiting) and not closed.all())
        too_late, rows = sorted(set(rows["date"][passed_over].dt.date)), rows[~passed_over]
        _refuse(pd.concat([untimely[untimely.index.isin(rows.index)], _unreadable(spec, rows)]), rows)
        expected = expected_names(ledger, spec, forecaster, pd.DatetimeIndex(rows["date"].unique()))
        known = cells_in(rows, expected) if len(expected) else np.ones(len(rows), bool)
        if not known.any():
            raise InputError(
                f"it has no ticker of {spec.name}'s universe, such as {expected['ticker'].iloc[0]}."
            )

    first, last = rows["date"].min().date(), rows["date"].max().date()
    details = Submitted(
        forecaster=forecaster,
        file=waiting.name if waiting else path.name,
        first=first,
        last=last,
        rows=len(rows),
    )
    objects = {SUBMISSION: to_parquet(rows), ORIGINAL: original}
    entry = ledger.commit(details, spec=spec.name, folder=f"submissions/{spec.name}/{last}", objects=objects)
    deadline = calendar.next_open(pd.DatetimeIndex([last]))[0]
    backfill = registration.entry.time >= deadline or opening(ledger).source_kind == "simulated"
    if not backfill and entry.time >= deadline:
        raise InputError(f"{path}: the deadline passed while it was being stored, so it does not count.")
    return Receipt(
        entry=entry.number,
        sha256=entry.objects[ORIGINAL],
        taken=int(known.sum()),
        missing=expected[~cells_in(expected, rows) & ~cells_in(expected, earlier)].reset_index(drop=True),
        unknown=sorted(rows.loc[~known, "ticker"].unique()),
        deadline=deadline.tz_convert(calendar.zone).to_pydatetime(),
        grade="backfill" if backfill else "live",
        too_late=too_late,
    )


def _open_to(ledger: Ledger, spec: str, forecaster: str) -> Registration:
    known = registrations(ledger)
    takers = {
        (name, each): registration
        for name, registration in known.items()
        for each, entry in registration.spec.forecasters.items()
        if entry.submitted and not registration.retired
    }
    if (spec, forecaster) not in takers:
        listed = ", ".join(" ".join(taker) for taker in takers)
        remedy = f"These do: {listed}." if takers else "Start with `forwardcheck spec new NAME --joins SPEC`."
        raise InputError(
            f"No running spec {spec} has a forecaster {forecaster} that takes submissions. {remedy}"
        )
    return takers[spec, forecaster]


def _read(path: Path, spec: Spec, forecaster: str, settings: Settings) -> pd.DataFrame:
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


def _earlier(ledger: Ledger, spec: str, forecaster: str, dates: pd.Series) -> pd.DataFrame:
    """What the forecaster has already submitted for those days."""
    first, last = dates.min().date(), dates.max().date()
    parts = [
        read_stored(ledger, entry, SUBMISSION).assign(time=entry.time.timestamp())
        for entry in ledger.find(Submitted, spec)
        if entry.details.forecaster == forecaster
        and entry.details.first <= last
        and first <= entry.details.last
    ]
    if not parts:
        return pd.DataFrame({"date": dates[:0], "ticker": pd.Series(dtype="str"), "time": 0.0})
    return pd.concat(parts).drop_duplicates(KEYS, keep="last")


def _without_repeats(rows: pd.DataFrame, earlier: pd.DataFrame, calendar: Calendar) -> pd.DataFrame:
    """A file that grows by a day may repeat its closed days, as long as it changes none of them."""
    same = rows.merge(earlier.reindex(columns=rows.columns).astype(rows.dtypes), how="left", indicator=True)
    repeated = (same["_merge"] == "both").to_numpy(copy=True)
    repeated[repeated] = calendar.next_open(pd.DatetimeIndex(rows["date"][repeated])) <= clock.now()
    return rows if repeated.all() else rows[~repeated]


def _untimely(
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


def _unreadable(spec: Spec, rows: pd.DataFrame) -> pd.Series:
    twice = pd.Series("an earlier row has another forecast for it", rows.index[rows.duplicated(KEYS)])
    return pd.concat([submission_faults(spec, rows), twice])


def _refuse(reasons: pd.Series, rows: pd.DataFrame) -> None:
    reasons = reasons[~reasons.index.duplicated()].sort_index()
    if len(reasons):
        shown = reasons.groupby(reasons).head(MOST_FAULTS // reasons.nunique() + 1)
        lines = [
            f"row {row} ({rows['ticker'][row]}, {rows['date'][row]:%Y-%m-%d}): {why}."
            for row, why in shown.items()
        ]
        more = [f"And {len(reasons) - len(shown):,} more."] if len(reasons) > len(shown) else []
        raise InputError("\n".join([f"nothing was taken. Rows refused: {len(reasons):,}.", *lines, *more]))
