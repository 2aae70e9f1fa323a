"""Failures, as users read them and as the ledger keeps them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from forwardcheck import clock
from forwardcheck.errors import ForwardcheckError, SpecError, StoreError
from forwardcheck.record.entries import Failed
from forwardcheck.record.opening import open_ledger
from forwardcheck.record.pointer import require_writable
from forwardcheck.redaction import message_of, redact
from forwardcheck.report.index import point_to_latest
from forwardcheck.settings import Settings
from forwardcheck.store.ledger import Ledger, Raced


class Failure(NamedTuple):
    spec: str | None
    message: str
    about: tuple[str, ...] = ()  # see Failed


Failures = list[Failure]


@contextmanager
def isolated(spec: str, failures: Failures) -> Iterator[None]:
    """Whatever goes wrong with one spec, its user's own code included, the others go on."""
    try:
        yield
    except Raced:
        raise
    except Exception as error:
        text = message_of(error)
        failures.append(Failure(spec, text if text.startswith(spec) else f"{spec}: {text}"))


def record_failures(ledger: Ledger, failures: Failures) -> None:
    """Once a day is enough for the same failure. A store that was never opened stays empty."""
    today = [
        entry.details.message for entry in ledger.find(Failed) if entry.time.date() == clock.now().date()
    ]
    for spec, message, about in failures:
        if ledger.entries and (redact(message) not in today or set(about) - told(ledger)):
            ledger.commit(Failed(message=redact(message), about=list(about)), spec=spec)


def told(ledger: Ledger) -> set[str]:
    """The faults and files that some run has already failed for."""
    return {each for entry in ledger.find(Failed) for each in entry.details.about}


class RunFailed(ForwardcheckError):
    """A run has done all that it could, and recorded what it could not."""


@contextmanager
def failure_recorded(settings: Settings) -> Iterator[None]:
    """Whatever ends a run early is written to its store, if the store can take it.

    A run that is asked for a spec which it must refuse has not begun, and leaves no trace.
    """
    try:
        yield
    except (RunFailed, StoreError, SpecError):
        raise
    except Exception as error:
        with suppress(StoreError):
            ledger = open_ledger(settings)
            require_writable(ledger)
            record_failures(ledger, [Failure(None, message_of(error))])
            point_to_latest(ledger)
        raise
