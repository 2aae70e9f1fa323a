"""Which specs a store has frozen, and which a run may continue or add."""

from collections.abc import Sequence
from dataclasses import dataclass

from forwardcheck.errors import SpecError
from forwardcheck.record.entries import Registered, Retired
from forwardcheck.specs.catalog import (
    SHIPPED,
    default_specs,
    difference,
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
    chosen: dict[str, Spec] = {}
    for reference in references:
        stored_only = reference in known and reference not in SHIPPED
        spec = known[reference].spec if stored_only else load_spec(reference)
        if spec.name in known:
            _require_unchanged(spec, known[spec.name])
            spec = known[spec.name].spec
        elif reference not in SHIPPED and not may_register:
            raise SpecError(
                f"{reference} is not registered in {ledger.store.location}. Registering freezes it for good: "
                "when `forwardcheck study` has settled it, run again with --register."
            )
        if chosen.setdefault(spec.name, spec) != spec:
            raise SpecError(f"Two different specs are named {spec.name}. Give each a name of its own.")
    return list(chosen.values())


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
