"""Which code made a spec's entries."""

from collections.abc import Collection

from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.record.entries import Code, CodeChanged, Delivery, Issued, Registered, RulesChanged, Scored
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Entry, Ledger

Changes = dict[str, tuple[str | None, str | None]]  # name -> (then, now)


def recorded_code(ledger: Ledger, spec: Spec) -> Code | None:
    """That of the spec's last forecasts, or of a later replay that passed or was accepted.

    A spec that is only submitted to issues nothing, and is held to the code that first scored it.
    """
    entries: list[Entry[Issued | CodeChanged]] = [
        *ledger.find(Issued, spec.name),
        *ledger.find(CodeChanged, spec.name),
    ]
    if entries:
        return max(entries, key=lambda entry: entry.number).details.code
    registered = [entry.number for entry in ledger.find(Registered) if spec.name in entry.details.hashes]
    if spec.fitted or not registered:
        return None
    return next((entry.details.code for entry in ledger.find(Scored) if entry.number > registered[0]), None)


def market_code(ledger: Ledger) -> Code | None:
    """That which made the stored findings, or passed their replay. Format 1 noted it only with forecasts."""
    entries: list[Entry[Delivery | RulesChanged]] = [*ledger.find(Delivery), *ledger.find(RulesChanged)]
    if not entries:
        return None
    if code := max(entries, key=lambda entry: entry.number).details.code:
        return code
    issued = ledger.last(Issued)
    return issued.details.code if issued else {}


def changes_since(then: Code | None, modules: Collection[str]) -> Changes:
    """What the running code has another version of."""
    if then is None:
        return {}
    now = fingerprint(modules)
    versions = {name: (then.get(name), now.get(name)) for name in sorted(then | now)}
    return {name: (old, new) for name, (old, new) in versions.items() if old != new}


def changed_code(ledger: Ledger, spec: Spec, modules: Collection[str]) -> Changes:
    return changes_since(recorded_code(ledger, spec), modules)
