"""Failures, as users read them and as the ledger keeps them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from forwardcheck import clock
from forwardcheck.record.entries import Failed
from forwardcheck.redaction import message_of
from forwardcheck.store.ledger import Ledger, Raced


class Failure(NamedTuple):
    spec: str | None
    message: str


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
    for spec, message in failures:
        if ledger.entries and message not in today:
            ledger.commit(Failed(message=message), spec=spec)
