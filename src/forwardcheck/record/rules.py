"""The validation suites that a store goes by."""

from collections.abc import Mapping
from importlib.resources import files

from forwardcheck.cache import sha256
from forwardcheck.record.entries import Opened, RulesChanged
from forwardcheck.store.ledger import Entry, Ledger


def rules_entry(ledger: Ledger) -> Entry[Opened | RulesChanged]:
    return ledger.last(RulesChanged) or ledger.find(Opened)[0]


def frozen_suites(ledger: Ledger) -> dict[str, str]:
    entry = rules_entry(ledger)
    return {name.removesuffix(".toml"): ledger.get(entry, name).decode() for name in entry.objects}


def commit_suites(ledger: Ledger, details: Opened | RulesChanged, suites: Mapping[str, str]) -> None:
    objects = {f"{name}.toml": text.encode() for name, text in suites.items()}
    ledger.commit(details, folder="suites/all", objects=objects)


def shipped_suites_hash() -> str:
    """Read as files, since loading the suites would slow `status` down."""
    paths = sorted((files("forwardcheck") / "expectations" / "suites").iterdir(), key=lambda path: path.name)
    return sha256("".join(path.read_text("utf-8") for path in paths).encode())[:16]


def older_rules(ledger: Ledger) -> str | None:
    """What to tell the user, if the package has other suites than when the store took its own."""
    if not ledger.entries or rules_entry(ledger).details.shipped_suites == shipped_suites_hash():
        return None
    return (
        "This store validates bars by older rules than forwardcheck now ships. "
        'Adopt the newer ones with: forwardcheck run --accept-change "REASON"'
    )
