"""Runs the flows, on the configured Prefect server or on one that lasts for the call."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from forwardcheck.api.inputs import Location, Table, as_file
from forwardcheck.deployments.server import prefect_server
from forwardcheck.errors import InputError

if TYPE_CHECKING:
    from forwardcheck.api.record import Record
    from forwardcheck.research.results import Study


@dataclass(frozen=True)
class Outcome:
    record: "Record"
    added: bool  # False if the store was up to date already
    remarks: list[str]  # late names, gaps, quarantines, and when the next day will be ready


def run(
    specs: Location | Sequence[Location] = (),
    *,
    source: "Table | None" = None,
    store: Location | None = None,
    until: date | str | None = None,
    register: bool = False,
    accept_change: str | None = None,
) -> Outcome:
    """Pulls, validates, fits, forecasts and reports, from wherever the store stands.

    Args:
        specs: Shipped specs' names, or spec files. Left out: those registered, else the three US studies.
        source: `yahoo`, `tiingo`, `simulated`, a file, folder or DataFrame of bars, or `module:Class`.
            Left out: the store's last one, which a DataFrame cannot be.
        store: A folder or `s3://bucket/prefix`. Left out: the `store` setting.
        until: The last day to take bars of, such as `"2025-03-31"`.
        register: Whether to freeze your own specs that the store does not have yet.
        accept_change: Why to go on although new code or rules change past results. Reports list it.

    Raises:
        ForwardcheckError: With all that failed. Whatever could be recorded has been.

    Example:
        >>> forwardcheck.run(source="market/", store="forwardcheck-store").record.verdicts()
    """
    references = [os.fspath(spec) for spec in ([specs] if isinstance(specs, str | os.PathLike) else specs)]
    with prefect_server() as connect, _located(source) as location:
        # Imported here, so that the server starts meanwhile.
        from forwardcheck.api.record import open_record
        from forwardcheck.pipeline.failures import failure_recorded
        from forwardcheck.pipeline.faults import remarks
        from forwardcheck.pipeline.notifying import failure_told
        from forwardcheck.pipeline.plan import plan_run
        from forwardcheck.settings import load_settings

        settings, last = load_settings(source=location, store=store and os.fspath(store)), as_day(until)
        with failure_told(settings), failure_recorded(settings):
            # Bad input need not wait for the server.
            plan = plan_run(settings, references, register, last, accept_change)
            from forwardcheck.flows.daily import daily

            connect()
        added = daily(references, location, settings.store, last, register, accept_change)
    record = open_record(settings.store)
    return Outcome(record, added, remarks(record.ledger, plan))


def study(spec: Location, *, source: "Table | None" = None, out: Location | None = None) -> "Study":
    """Walks a spec forward on the bars up to its cutoff. No store is touched.

    Args:
        spec: A shipped spec's name, or a spec file.
        source: As for `run`. Left out: the `source` setting, else Yahoo.
        out: A folder in which to write the report and its tables.

    Returns:
        The study, with the DataFrames `metrics`, `forecasts` and `constants`.

    Example:
        >>> forwardcheck.study("my-week.toml", source=bars).metrics.query("scope == 'all'")
    """
    with prefect_server() as connect, _located(source) as location:
        from forwardcheck.flows.study import study as study_flow
        from forwardcheck.pipeline.studying import checked_input

        arguments = os.fspath(spec), None if out is None else os.fspath(out), location
        checked_input(*arguments)  # bad input need not wait for the server
        connect()
        return study_flow(*arguments)


def as_day(day: date | str | None) -> date | None:
    try:
        return None if day is None else date.fromisoformat(str(day)[:10])
    except ValueError:
        raise InputError(f"{day} is not a date. Write it like 2025-03-31.") from None


@contextmanager
def _located(source: "Table | None") -> Iterator[str | None]:
    if source is None:
        yield None
    else:
        with as_file(source, "bars") as path:
            yield path
