"""Checks a store without trusting its owner. It writes nothing, and uses no cache and no source."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial

import pandas as pd
from cryptography import x509

from forwardcheck.audit.damage import inspect
from forwardcheck.audit.markets import replay_market
from forwardcheck.audit.replay import issuing_entries, replay_day, replay_results
from forwardcheck.audit.witness import TOKEN, WitnessError, read_roots, token_time
from forwardcheck.cache import Cache
from forwardcheck.engine.fingerprint import LIBRARIES
from forwardcheck.errors import ForwardcheckError, InputError, StoreError
from forwardcheck.record.code import Changes, changes_since, market_code
from forwardcheck.record.coverage import coverage, live_days
from forwardcheck.record.entries import Delivery, Witnessed
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import read_market
from forwardcheck.record.stacking import read_forecasts
from forwardcheck.results.checkup import amendments_of, gaps_of
from forwardcheck.results.health import Amendment
from forwardcheck.results.status import read_summary, results_entries
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec
from forwardcheck.store import open_store
from forwardcheck.store.ledger import Ledger, Unread, entry_key

CLOCK_DRIFT = timedelta(minutes=1)  # allowed between the ledger's clock and an authority's


@dataclass
class Audit:
    location: str
    entries: Sequence[Unread]
    faults: list[str]
    head: str = ""  # empty while damage prevents the checks below
    recomputed: list[str] = field(default_factory=list)  # what matched
    unconfirmed: list[str] = field(default_factory=list)  # what differs, and was made by other code
    replay_unconfirmed: str = ""
    settlements: list[dict[str, object]] = field(default_factory=list)
    amendments: list[Amendment] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    witness: dict[str, int] = field(default_factory=dict)
    signatures_checked: bool = False

    def require_sound(self) -> None:
        if self.faults:
            raise StoreError(
                f"{self.location} failed its audit. Faults: {len(self.faults)}. The first: {self.faults[0]} "
                "Restore what is named from a backup, or do not rely on this record."
            )
        if self.replay_unconfirmed:
            raise StoreError(
                f"Nothing is damaged, but the replay confirms nothing. {self.replay_unconfirmed}"
            )


def audit(settings: Settings, replay: date | None = None) -> Audit:
    store, roots = open_store(settings.store), read_roots(settings.timestamp_root)
    found = Audit(store.location, *inspect(store), signatures_checked=bool(roots))
    if found.faults:
        return found
    if not found.entries:
        raise StoreError(f"{store.location} holds no record. Name another --store.")
    ledger = Ledger.read(store, Cache()).as_of(found.entries[-1])
    market, known, days = read_market(ledger), registrations(ledger), {}
    found.head, found.settlements = ledger.head, market.settlements.to_dict("records")
    found.amendments = amendments_of(ledger)
    for name, registration in known.items():
        if registration.spec.hash != registration.entry.details.hashes[name]:
            found.faults.append(
                f"{registration.entry.key(f'{name}.toml')} is not the spec that was registered."
            )
        if (rows := read_forecasts(ledger, registration, market)) is not None:
            days[name] = rows[["date", "entry", "grade"]].drop_duplicates()
        found.gaps += [f"{name}: {gap}" for gap in gaps_of(registration, days.get(name), market)]

    live = live_days(ledger, list(days.values()), market.calendar)
    del market  # each replay reads its own
    found.witness = coverage(ledger, live)
    found.faults += [*_false_tokens(ledger, roots), *_false_grades(ledger, live)]

    wanted = [
        each.spec
        for each in known.values()
        if replay and issuing_entries(ledger, each.spec, pd.Timestamp(replay))
    ]
    if replay and not any((days[spec.name]["date"] == pd.Timestamp(replay)).any() for spec in wanted):
        raise InputError(
            f"{store.location} has no forecast of {replay}. Choose a trading day that it covers."
        )

    modules = settings.modules
    if delivery := ledger.last(Delivery):
        other = changes_since(market_code(ledger.as_of(delivery)) or market_code(ledger), ())
        _rebuild(found, "the findings and the last chaining", partial(replay_market, ledger), other)
    for results in results_entries(ledger)[-1:]:
        other = changes_since(results.details.code, modules)
        unscored = read_summary(ledger, results).unscored
        found.gaps += [f"{name}: not scored. {why}" for name, why in unscored.items()]
        for name in (name for name in days if name not in unscored):
            again = partial(replay_results, ledger, results, known[name].spec, modules)
            _rebuild(found, f"{name}: the latest metrics and verdicts", again, other)
    for spec in wanted:
        _replay(found, ledger, spec, pd.Timestamp(replay), modules)
    return found


def _replay(found: Audit, ledger: Ledger, spec: Spec, day: pd.Timestamp, modules: Collection[str]) -> None:
    codes = [entry.details.code for entry in issuing_entries(ledger, spec, day)]
    other = {name: versions for code in codes for name, versions in changes_since(code, modules).items()}
    what, before = f"{spec.name}: the refit and forecasts of {day:%Y-%m-%d}", len(found.unconfirmed)
    _rebuild(found, what, lambda: replay_day(ledger, spec, day, modules).moved, other)
    if len(found.unconfirmed) > before:
        found.replay_unconfirmed = found.unconfirmed[-1]


def _rebuild(found: Audit, what: str, again: Callable[[], list[str]], other_code: Changes) -> None:
    """A difference is damage only if the very same code made the record."""
    try:
        moved = again()
        problem = moved and f"{what} differ when rebuilt: {'; '.join(moved)}."
    except ForwardcheckError as error:
        problem = f"{what} cannot be rebuilt: {error}"
    if not problem:
        found.recomputed.append(what)
    elif other_code:
        found.unconfirmed.append(f"{problem} {_way_back(other_code)}")
    else:
        found.faults.append(problem)


def _way_back(other_code: Changes) -> str:
    advice = f"The record was made with another version of: {', '.join(other_code)}."
    pins = [f"{name}=={then}" for name, (then, _) in other_code.items() if name in LIBRARIES and then]
    if pins:
        advice += f" Install the recorded ones with: pip install {' '.join(pins)}"
    if "python" in other_code:
        advice += f" It ran on Python {other_code['python'][0]}."
    if "forwardcheck" in other_code:
        advice += " To rebuild it, use the release of forwardcheck that made it."
    return advice


def _false_tokens(ledger: Ledger, roots: Sequence[x509.Certificate]) -> Iterator[str]:
    for entry in ledger.find(Witnessed):
        try:
            time = token_time(ledger.get(entry, TOKEN), entry.previous, roots)
        except WitnessError as error:
            yield f"{entry.key(TOKEN)} does not hold: {error}."
        else:
            if time != entry.details.time:
                yield f"{entry_key(entry.number)} misquotes the time of its token."


def _false_grades(ledger: Ledger, live: pd.DataFrame) -> Iterator[str]:
    """A late token alone proves nothing. One that the ledger dates before the open shows a clock set back."""
    for day in live[live["stamped"] >= live["deadline"]].itertuples():
        if ledger.entries[day.witness - 1].time < min(day.deadline, day.stamped - CLOCK_DRIFT):
            yield (
                f"{entry_key(day.entry)} grades {day.date:%Y-%m-%d} live, but the ledger's clock was behind: "
                f"the authority saw it at {day.stamped:%Y-%m-%d %H:%M} UTC, after the next open."
            )
