"""Options and set-up that several commands share."""

import logging
import os
import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from forwardcheck.store.ledger import Ledger

StoreOption = Annotated[
    str | None, typer.Option("--store", help="A folder or s3://bucket/prefix. [default: forwardcheck-store]")
]
SourceOption = Annotated[
    str | None, typer.Option("--source", help="yahoo, simulated, a file or folder of bars, or module:Class.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def ledger_of(store: str | None) -> "Ledger":
    from forwardcheck.record.opening import existing_ledger
    from forwardcheck.settings import load_settings

    return existing_ledger(load_settings(store=store))


def show_progress() -> None:
    """Our own lines on standard error. Prefect's, with their tracebacks, go to its UI alone."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log = logging.getLogger("forwardcheck")
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    exit_on_sigterm()


def exit_on_sigterm() -> None:
    """An orderly exit, which waits for the processes that this one started."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
