"""Options and set-up that several commands share."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from forwardcheck.terminal import InertStream, printable

if TYPE_CHECKING:
    from forwardcheck.store.ledger import Ledger

StoreOption = Annotated[
    str | None, typer.Option("--store", help="A folder or s3://bucket/prefix. [default: forwardcheck-store]")
]
SourceOption = Annotated[
    str | None,
    typer.Option("--source", help="yahoo, tiingo, simulated, a file or folder of bars, or module:Class."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def ledger_of(store: str | None) -> "Ledger":
    from forwardcheck.record.opening import existing_ledger
    from forwardcheck.settings import load_settings

    return existing_ledger(load_settings(store=store))


@contextmanager
def inert_output() -> Iterator[None]:
    """Within it, no escape sequence reaches standard output or standard error."""
    with redirect_stdout(InertStream(sys.stdout)), redirect_stderr(InertStream(sys.stderr)):
        yield


def say(*lines: object) -> None:
    """Prints each as one line, whatever it holds."""
    typer.echo("\n".join(printable(str(line)) for line in lines))


def error_text(message: str) -> str:
    """Every line is marked as an error, so that none of a vendor's can pass for a result."""
    return "\n".join(f"Error: {printable(line)}" for line in message.split("\n"))


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def show_progress() -> None:
    """Our own lines on standard error. Prefect's, with their tracebacks, go to its UI alone."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(message)s", "%H:%M:%S"))
    log = logging.getLogger("forwardcheck")
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    exit_on_sigterm()


def exit_on_sigterm() -> None:
    """An orderly exit, which waits for the processes that this one started."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
