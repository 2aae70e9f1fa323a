"""What a run is about to do, decided and checked before any bar is pulled or anything written."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from forwardcheck.errors import InputError, SpecError, StoreError
from forwardcheck.expectations import load_suites
from forwardcheck.market.sources import open_source
from forwardcheck.market.sources.base import Source
from forwardcheck.record.entries import Opened
from forwardcheck.record.freezing import choose_specs, registrations
from forwardcheck.record.opening import frozen_suites, open_ledger, opening, source_location
from forwardcheck.record.pointer import require_writable
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Ledger


@dataclass(frozen=True)
class Plan:
    settings: Settings
    ledger: Ledger
    opened: Opened  # what the store's first entry says, or will
    suites: dict[str, str]
    source: Source
    location: str
    specs: list[Spec]  # to be forecast
    new: list[Spec]  # those of them that are not registered yet
    served: list[Spec]  # all that are not retired, forecast this time or not
    until: pd.Timestamp | None
    accept_change: str | None


def plan_run(
    settings: Settings,
    references: Sequence[str] = (),
    may_register: bool = False,
    until: date | None = None,
    accept_change: str | None = None,
) -> Plan:
    if accept_change is not None and not accept_change.strip():
        raise InputError("--accept-change needs a reason, which every later report will list.")
    ledger = open_ledger(settings)
    require_writable(ledger)
    known, specs = registrations(ledger), choose_specs(ledger, references, may_register)
    if not specs:
        raise SpecError(f"{ledger.store.location} has no spec to run. Add one with --spec.")
    location = source_location(ledger, settings)
    source = open_source(location, settings)
    opened = Opened(calendar=specs[0].calendar, cutoff=specs[0].cutoff, source_kind=source.kind)
    if ledger.entries:
        opened = opening(ledger)
    if source.kind != opened.source_kind:
        raise StoreError(
            f"{ledger.store.location} is for {opened.source_kind} sources, and {location} is not one. "
            "Sources never mix: keep the store's, or start another --store."
        )
    for spec in specs:
        if (spec.calendar, spec.cutoff) != (opened.calendar, opened.cutoff):
            raise StoreError(
                f"{spec.name} has calendar {spec.calendar} and cutoff {spec.cutoff}, but the store "
                f"is for {opened.calendar} and {opened.cutoff}. Give it a --store of its own."
            )
    new = [spec for spec in specs if spec.name not in known]
    return Plan(
        settings=settings,
        ledger=ledger,
        opened=opened,
        suites=_suites(ledger, settings),
        source=source,
        location=location,
        specs=specs,
        new=new,
        served=[each.spec for each in known.values() if not each.retired] + new,
        until=until and pd.Timestamp(until),
        accept_change=accept_change,
    )


def _suites(ledger: Ledger, settings: Settings) -> dict[str, str]:
    given = load_suites(settings.suites)
    if not ledger.entries:
        return given
    frozen, shipped = frozen_suites(ledger), load_suites(None)
    if changed := [name for name, text in given.items() if text not in (frozen.get(name), shipped.get(name))]:
        raise StoreError(
            f"{settings.suites}: {', '.join(changed)} is not what {ledger.store.location} froze when it "
            "was opened. Restore the suite, or start another --store."
        )
    return frozen
