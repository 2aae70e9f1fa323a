"""Checks a store without trusting its owner. It writes nothing, and uses no cache and no source."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import pandas as pd
from cryptography import x509

from forwardcheck.audit.damage import inspect
from forwardcheck.audit.replay import issuing_entry, replay_day, replay_metrics
from forwardcheck.audit.witness import TOKEN, WitnessError, read_roots, token_time
from forwardcheck.cache import Cache
from forwardcheck.errors import ForwardcheckError, InputError, StoreError
from forwardcheck.market.market import Market
from forwardcheck.record.code import changed_code
from forwardcheck.record.coverage import coverage, live_days
from forwardcheck.record.entries import Issued, Witnessed
from forwardcheck.record.forecasts import read_forecasts
from forwardcheck.record.freezing import Registration, registrations
from forwardcheck.record.markets import read_market
from forwardcheck.results.status import results_entries
from forwardcheck.settings import Settings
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
    settlements: list[dict[str, object]] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    witness: dict[str, int] = field(default_factory=dict)
    signatures_checked: bool = False

    def require_sound(self) -> None:
        if self.faults:
            raise StoreError(
                f"{self.location} failed its audit. Faults: {len(self.faults)}. The first: {self.faults[0]} "
                "Restore what is named from a backup, or do not rely on this record."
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
    for name, registration in known.items():
        if registration.spec.hash != registration.entry.details.hashes[name]:
            found.faults.append(
                f"{registration.entry.key(f'{name}.toml')} is not the spec that was registered."
            )
        if (rows := read_forecasts(ledger, registration, market)) is not None:
            days[name] = rows[["date", "entry", "grade"]].drop_duplicates()
        found.gaps += _gaps(registration, days.get(name), market)

    live = live_days(ledger, list(days.values()), market.calendar)
    found.witness = coverage(ledger, live)
    found.faults += [*_false_tokens(ledger, roots), *_false_grades(ledger, live)]

    replayed = [name for name in days if replay and (days[name]["date"] == pd.Timestamp(replay)).any()]
    if replay and not replayed:
        raise InputError(
            f"{store.location} has no forecast of {replay}. Choose a trading day that it covers."
        )
    report = next(reversed(results_entries(ledger)), None)
    for name in days:
        if report and ledger.as_of(report).find(Issued, name):
            _recompute(found, ledger, known[name], None, settings.modules)
        if name in replayed:
            _recompute(found, ledger, known[name], replay, settings.modules)
    return found


def _recompute(
    found: Audit, ledger: Ledger, registration: Registration, day: date | None, modules: Collection[str]
) -> None:
    """A day's refit and forecasts, or without a day the latest report's figures."""
    spec = registration.spec
    what = f"{spec.name}: " + (
        f"the refit and forecasts of {day}" if day else "the latest metrics and verdicts"
    )
    try:
        if day:
            ledger = ledger.as_of(issuing_entry(ledger, spec, pd.Timestamp(day)))  # to name that day's code
            _, moved = replay_day(ledger, spec, pd.Timestamp(day), modules)
        else:
            moved = replay_metrics(ledger, spec)
    except ForwardcheckError as error:
        found.faults.append(f"{what} cannot be rebuilt: {error}")
        return
    if moved:
        other = ", ".join(changed_code(ledger, spec, modules))
        cause = f" The record was made with another version of: {other}." if other else ""
        found.faults.append(f"{what} differ when rebuilt: {'; '.join(moved)}.{cause}")
    else:
        found.recomputed.append(what)


def _gaps(registration: Registration, issued: pd.DataFrame | None, market: Market) -> Iterator[str]:
    """Stretches of trading days without a forecast, or with a late one."""
    spec, days = registration.spec, market.days
    grades = pd.Series("missing", days[days > pd.Timestamp(spec.cutoff)])
    if issued is not None:
        grades.update(issued.groupby("date")["grade"].first().astype(str))
    if registration.retired:
        grades = grades[grades.index <= (pd.NaT if issued is None else issued["date"].max())]
    for _, run in grades.groupby((grades != grades.shift()).cumsum()):
        if run.iloc[0] in ("missing", "late"):
            span = f"{run.index[0]:%Y-%m-%d} to {run.index[-1]:%Y-%m-%d}"
            yield f"{spec.name}: {len(run)} {run.iloc[0]}, {span}"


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
