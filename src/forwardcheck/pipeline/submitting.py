"""Takes in forecasts that were made elsewhere. A file is taken whole or not at all."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from forwardcheck.engine.submitted import KEYS
from forwardcheck.errors import InputError
from forwardcheck.market.calendar import Calendar
from forwardcheck.market.findings import cells_in
from forwardcheck.pipeline.submitted_files import (
    ONCE,
    PASSED,
    read_submission,
    refuse_rows,
    unreadable_rows,
    untimely_rows,
    without_repeats,
)
from forwardcheck.readers.tables import naming
from forwardcheck.record.entries import Submitted
from forwardcheck.record.expected import expected_names
from forwardcheck.record.freezing import Registration, registrations
from forwardcheck.record.opening import opening
from forwardcheck.record.stacking import SUBMISSION, judged_spec
from forwardcheck.results.health import some
from forwardcheck.settings import Settings
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_table as read_stored
from forwardcheck.store.tables import to_parquet

MOST_BYTES = 200_000_000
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
    rows = read_submission(path, spec, forecaster, settings)
    if original != path.read_bytes():
        raise InputError(f"{path} changed while it was being read. Submit it again when it is complete.")
    earlier = _earlier(ledger, spec.name, forecaster, rows["date"])
    with naming(path):
        rows = without_repeats(rows, earlier, calendar)
        if waiting:
            rows = rows[~cells_in(rows, earlier[earlier["time"] > waiting.since])]
            if rows.empty:
                raise InputError("all its rows have been submitted again since it was written.")
        untimely = untimely_rows(rows, earlier, registration, calendar)
        closed = rows.index.isin(untimely.index[untimely.isin([PASSED, ONCE])])
        passed_over = closed & (bool(waiting) and not closed.all())
        too_late, rows = sorted(set(rows["date"][passed_over].dt.date)), rows[~passed_over]
        refuse_rows(pd.concat([untimely[untimely.index.isin(rows.index)], unreadable_rows(spec, rows)]), rows)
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
