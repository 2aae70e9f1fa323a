"""Which specs a store has frozen, and which a run may continue or add."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from forwardcheck import clock
from forwardcheck.errors import SpecError
from forwardcheck.record.entries import Registered, Retired
from forwardcheck.record.pointer import require_writable
from forwardcheck.specs.catalog import (
    SHIPPED,
    default_specs,
    difference,
    host_named,
    load_spec,
    parse_spec,
    to_toml,
)
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Entry, Ledger


@dataclass(frozen=True)
class Registration:
    spec: Spec
    entry: Entry[Registered]
    retired: Entry[Retired] | None


def registrations(ledger: Ledger) -> dict[str, Registration]:
    return {
        name: Registration(
            parse_spec(ledger.get(entry, f"{name}.toml").decode(), entry.key(f"{name}.toml")),
            entry,
            ledger.last(Retired, name),
        )
        for entry in ledger.find(Registered)
        for name in entry.details.hashes
    }


def choose_specs(ledger: Ledger, references: Sequence[str], may_register: bool) -> list[Spec]:
    """The specs that `references` name, else those registered, else the shipped ones for this market."""
    known = registrations(ledger)
    if not references:
        return [each.spec for each in known.values() if not each.retired] if known else default_specs()
    stored = {name: each.spec for name, each in known.items()}
    chosen: dict[str, Spec] = {}
    for reference in references:
        spec = stored.get(reference) or load_spec(reference, chosen | stored, last_day_before_now)
        if spec.name not in known and reference not in SHIPPED and not may_register:
            raise SpecError(
                f"{reference} is not registered in {ledger.store.location}. Registering freezes it for good: "
                "when `forwardcheck study` has settled it, run again with --register."
            )
        hosts = [host_named(spec.joins, chosen | stored)] if spec.joins else []
        for each in [*hosts, spec]:  # a host runs first
            if each.name in known:
                _require_unchanged(each, known[each.name])
            if chosen.setdefault(each.name, stored.get(each.name, each)).hash != each.hash:
                raise SpecError(f"Two different specs are named {each.name}. Give each a name of its own.")
    return list(chosen.values())


def last_day_before_now(calendar: str) -> date:
    from forwardcheck.market.calendar import Calendar  # slow to import, and most specs have a cutoff

    day: date = Calendar(calendar).day_before(clock.now()).date()
    return day


def register(ledger: Ledger, specs: Sequence[Spec]) -> None:
    """One entry for all, so that an interrupted first run cannot leave some of them out."""
    ledger.commit(
        Registered(hashes={spec.name: spec.hash for spec in specs}),
        folder="specs/registered",
        objects={f"{spec.name}.toml": to_toml(spec).encode() for spec in specs},
    )


def retire(ledger: Ledger, name: str, reason: str) -> None:
    active = [each for each, registration in registrations(ledger).items() if not registration.retired]
    if name not in active:
        raise SpecError(
            f"{name} is not running in {ledger.store.location}. Running: {', '.join(active) or 'none'}."
        )
    if guests := [each for each in active if registrations(ledger)[each].spec.joins == name]:
        raise SpecError(f"{guests[0]} joins {name}, and cannot go on without it. Retire {guests[0]} first.")
    require_writable(ledger)
    ledger.commit(Retired(reason=reason), spec=name)


def _require_unchanged(spec: Spec, registration: Registration) -> None:
    way_on = f'give it a new name, with parent = "{spec.name}" and a reason, and run it with --register.'
    if spec.hash != registration.spec.hash:
        raise SpecError(
            f"{spec.name} was frozen on {registration.entry.time:%Y-%m-%d} and has changed:\n"
            f"{difference(registration.spec, spec)}\nTo score the change, {way_on}"
        )
    if registration.retired:
        raise SpecError(
            f"{spec.name} was retired on {registration.retired.time:%Y-%m-%d}. To go on, {way_on}"
        )
