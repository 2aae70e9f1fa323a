"""Which code made a spec's entries."""

from collections.abc import Collection

from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Entry, Ledger


def changed_code(ledger: Ledger, spec: Spec, modules: Collection[str]) -> dict[str, list[str | None]]:
    """What differs from the code of the spec's last entry: name -> [then, now]."""
    stamped, now = stamped_entries(ledger, spec), fingerprint(modules)
    then = stamped[-1].details["code"] if stamped else now
    return {
        name: [then.get(name), now.get(name)]
        for name in sorted(then | now)
        if then.get(name) != now.get(name)
    }


def stamped_entries(ledger: Ledger, spec: Spec) -> list[Entry]:
    return [entry for entry in ledger.find(spec=spec.name) if "code" in entry.details]
