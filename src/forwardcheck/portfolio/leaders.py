"""Whose classes and alerts a review shows: the forecaster with the best record by its day, or the user's."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import pandas as pd

from forwardcheck.books import alerts
from forwardcheck.errors import InputError
from forwardcheck.market.market import Market
from forwardcheck.record.entries import Issued, Scored
from forwardcheck.record.freezing import Registration, registrations
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Entry, Ledger
from forwardcheck.store.tables import read_table

Role = Literal["risk_class", "crash_alert"]

# The stored metrics that count a forecaster's calls, and give the share of them that came true.
METRICS: dict[Role, list[str]] = {
    "risk_class": ["rows", "accuracy"],
    "crash_alert": ["alerts", "alert_precision"],
}
DEVIATIONS = 2


@dataclass(frozen=True)
class Hits:
    """A forecaster's calls whose outcome was known: its alerts, or all its classes."""

    calls: int = 0
    rate: float = math.nan

    @property
    def at_least(self) -> float:
        """Wilson's lower bound, so that two hits in three alerts do not beat 200 in 900."""
        if not self.calls:
            return -1.0
        prior = DEVIATIONS**2 / self.calls
        spread = math.sqrt(prior * self.rate * (1 - self.rate) + prior**2 / 4)
        return (self.rate + prior / 2 - spread) / (1 + prior)


@dataclass(frozen=True)
class Choice:
    registration: Registration
    model: str
    hits: dict[str, Hits]  # of each of the spec's forecasters
    asked_for: bool

    @property
    def spec(self) -> Spec:
        return self.registration.spec

    @property
    def rule(self) -> str | None:
        return next((name for name, entry in self.spec.forecasters.items() if entry.baseline), None)


class Candidate(NamedTuple):
    registration: Registration
    forecaster: str

    @property
    def full_name(self) -> str:
        return f"{self.registration.spec.name}/{self.forecaster}"


def choose(
    ledger: Ledger,
    day: pd.Timestamp,
    wanted: Sequence[str],
    whole_market: Callable[[], Market],
    modules: Collection[str],
) -> dict[Role, Choice]:
    """`wanted` holds NAME or SPEC/NAME. `whole_market` ends on `day`, and is read only if it must be."""
    running = [each for each in registrations(ledger).values() if _was_running(ledger, each, day)]
    able = {role: _able(running, role) for role in get_args(Role)}
    _require_known(wanted, [each for candidates in able.values() for each in candidates])
    chosen = {}
    for role, candidates in able.items():
        asked = _asked_for(wanted, candidates, role)
        # A spec that joins another has a record of other days, so it is shown only when asked for.
        first = asked or next((each for each in candidates if not each.registration.spec.joins), None)
        if first is None:
            continue
        registration = first.registration
        hits = _stored_hits(ledger, registration.spec, role, day)
        if hits is None:
            hits = _counted_hits(ledger, registration, role, whole_market(), modules)
        model = asked.forecaster if asked else leader(registration.spec, hits)
        chosen[role] = Choice(registration, model, hits, asked_for=bool(asked))
    return chosen


def leader(spec: Spec, hits: dict[str, Hits]) -> str:
    """Of those that can score any holding. Among equals, as before any outcome is known, the first model."""
    models_first = sorted(spec.fitted, key=lambda name: spec.forecasters[name].baseline)
    return max(models_first, key=lambda name: hits[name].at_least)


def issues(ledger: Ledger, spec: Spec) -> list[Entry[Issued]]:
    """The entries that mark a spec's days. One that only takes submissions has those of the spec it joins."""
    return ledger.find(Issued, spec.name if spec.fitted else spec.joins)


def _was_running(ledger: Ledger, registration: Registration, day: pd.Timestamp) -> bool:
    spec, retired = registration.spec, registration.retired
    issued = [each.details for each in issues(ledger.as_of(retired) if retired else ledger, spec)]
    begun = spec.cutoff < day.date() and any(each.first <= day.date() for each in issued)
    return begun and (not retired or day.date() < max(each.last for each in issued))


def _able(running: Sequence[Registration], role: Role) -> list[Candidate]:
    """The forecasters that can fill a role, those of specs made for it first."""
    of_many = [each for each in running if len(each.spec.universe.tickers) != 1 and each.spec.label.classes]
    if role == "crash_alert":
        gated = [each for each in of_many if each.spec.gate_quantile]
        gated.sort(key=lambda each: each.spec.label.kind != "next_day_state")
        # A submitted forecaster has no gate, and its silence would read as "no alert".
        return [Candidate(each, name) for each in gated for name in each.spec.fitted]
    classed = [e for e in of_many if e.spec.holds_a_class or e.spec.label.kind == "forward_volatility"]
    classed.sort(key=lambda each: not each.spec.holds_a_class)
    return [Candidate(each, name) for each in classed for name in each.spec.forecasters]


def _find(name: str, candidates: Sequence[Candidate]) -> Candidate | None:
    return next((each for each in candidates if name in (each.forecaster, each.full_name)), None)


def _require_known(wanted: Sequence[str], candidates: Sequence[Candidate]) -> None:
    if unknown := [name for name in wanted if not _find(name, candidates)]:
        choices = ", ".join(dict.fromkeys(each.full_name for each in candidates))
        remedy = f"Name one of: {choices}" if choices else "No spec does, so leave the option out"
        raise InputError(f"{unknown[0]} is no forecaster that gives classes or alerts on that day. {remedy}.")


def _asked_for(wanted: Sequence[str], candidates: Sequence[Candidate], role: Role) -> Candidate | None:
    found = {each.full_name: each for name in wanted if (each := _find(name, candidates))}
    if len(found) > 1:
        raise InputError(
            f"{' and '.join(found)} would each give the {role}. Name one for each spec, as SPEC/NAME."
        )
    return next(iter(found.values()), None)


def _stored_hits(ledger: Ledger, spec: Spec, role: Role, day: pd.Timestamp) -> dict[str, Hits] | None:
    """None without results of that very day: later ones have seen what came after it."""
    results = [entry for entry in ledger.find(Scored) if entry.details.through == day.date()]
    if not results:
        return None
    metrics = read_table(ledger, results[-1], "metrics.parquet")
    own = metrics[(metrics["spec"] == spec.name) & (metrics["scope"] == "all")]
    table = own[own["metric"].isin(METRICS[role])].pivot(index="subject", columns="metric", values="value")
    if len(table.columns) < len(METRICS[role]):
        return None
    counts = table[METRICS[role]].dropna().itertuples()
    found = {name: Hits(int(calls), float(rate)) for name, calls, rate in counts}
    return dict.fromkeys(spec.forecasters, Hits()) | found


def _counted_hits(
    ledger: Ledger, registration: Registration, role: Role, market: Market, modules: Collection[str]
) -> dict[str, Hits]:
    """On the rows that the forecasters share, as the stored metrics are."""
    from forwardcheck.results.assessing import assess  # slow to import

    spec, assessment = registration.spec, assess(ledger, registration, market, modules)
    hits = dict.fromkeys(spec.forecasters, Hits())
    for name, rows in assessment.shared.items() if assessment else ():
        called = rows[rows["outcome"].notna() & (alerts(rows) if role == "crash_alert" else True)]
        right = called["outcome"] == (spec.event if role == "crash_alert" else called["predicted"])
        hits[name] = Hits(len(right), float(right.mean()))
    return hits
