"""What a run is about to do, decided and checked before any bar is pulled or anything written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from forwardcheck.errors import InputError, SpecError, StoreError
from forwardcheck.expectations import load_suites
from forwardcheck.market.sources import open_source
from forwardcheck.market.sources.base import Source
from forwardcheck.pipeline.freezable import require_freezable
from forwardcheck.record.entries import Delivery, Opened
from forwardcheck.record.freezing import choose_specs, registrations
from forwardcheck.record.opening import open_ledger, opening, source_location
from forwardcheck.record.pointer import require_writable
from forwardcheck.record.rules import frozen_suites, rules_entry, shipped_suites_hash
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Ledger


@dataclass(frozen=True)
class Plan:
    settings: Settings
    ledger: Ledger
    opened: Opened  # what the store's first entry says, or will
    wanted_suites: dict[str, str]  # which a store that exists has yet to adopt
    unread_suites: str | None  # why the user's own could not be read
    source: Source
    location: str
    specs: list[Spec]  # to be forecast
    new: list[Spec]  # those of them that are not registered yet
    served: list[Spec]  # all that are not retired, forecast this time or not
    until: pd.Timestamp | None
    accept_change: str | None

    @property
    def suites(self) -> dict[str, str]:
        return frozen_suites(self.ledger) if self.ledger.entries else self.wanted_suites

    @property
    def final_hour(self) -> float | None:
        return getattr(self.source, "final_hour", None)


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
    last = ledger.last(Delivery)
    source = open_source(
        location, settings, last.details.borrowed if last else None, may_switch=accept_change is not None
    )
    try:
        suites, unread_suites = wanted_suites(ledger, settings), None
    except InputError as error:
        if not ledger.entries or accept_change:
            raise
        suites, unread_suites = frozen_suites(ledger), f"{error} The frozen suites serve."
    opened = Opened(
        calendar=specs[0].calendar,
        cutoff=specs[0].cutoff,
        source_kind=source.kind,
        shipped_suites=shipped_suites_hash(),
        own_suites=own_suites(suites),
    )
    if ledger.entries:
        opened = opening(ledger)
    if source.kind != opened.source_kind:
        raise StoreError(
            f"{ledger.store.location} is for {opened.source_kind} sources, and {location} is not one. "
            "Sources never mix: keep the store's, or start another --store."
        )
    for spec in specs:
        if spec.calendar != opened.calendar:
            raise StoreError(
                f"{spec.name} has the calendar {spec.calendar}, but {ledger.store.location} is for "
                f"{opened.calendar}. Give it a --store of its own."
            )
    new = [spec for spec in specs if spec.name not in known]
    for spec in new:
        require_freezable(spec)
    return Plan(
        settings=settings,
        ledger=ledger,
        opened=opened,
        wanted_suites=suites,
        unread_suites=unread_suites,
        source=source,
        location=location,
        specs=specs,
        new=new,
        served=[each.spec for each in known.values() if not each.retired] + new,
        until=until and pd.Timestamp(until),
        accept_change=accept_change,
    )


def wanted_suites(ledger: Ledger, settings: Settings) -> dict[str, str]:
    """The shipped ones with the user's own: those of the `suites` setting, or else the store's."""
    given = load_suites(settings.suites)
    if settings.suites or not ledger.entries:
        return given
    own = rules_entry(ledger).details.own_suites
    return given | {
        name: text for name, text in frozen_suites(ledger).items() if name in own or name not in given
    }


def own_suites(suites: Mapping[str, str]) -> list[str]:
    shipped = load_suites(None)
    return [name for name, text in suites.items() if text != shipped.get(name)]
