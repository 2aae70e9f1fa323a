"""Whose classes and alerts a review shows: the forecaster with the best record by its day, or the user's."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import pandas as pd

from forwardcheck.books import alerts
from forwardcheck.errors import InputError
from forwardcheck.market.market import Market
from forwardcheck.record.entries import Issued, Scored
from forwardcheck.record.freezing import Registration, registrations
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Ledger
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


def choose(
    ledger: Ledger, day: pd.Timestamp, wanted: Sequence[str], whole_market: Callable[[], Market]
) -> dict[Role, Choice]:
    """`wanted` holds NAME or SPEC/NAME. `whole_market` ends on `day`, and is read only if it must be."""
    running = [each for each in registrations(ledger).values() if _was_running(ledger, each, day)]
    able = {role: _able(running, role) for role in get_args(Role)}
    _require_known(wanted, [each.spec for found in able.values() for each in found])
    chosen = {}
    for role, candidates in able.items():
        if not candidates:
            continue
        registration, asked = _asked_for(wanted, candidates, role)
        hits = _stored_hits(ledger, registration.spec, role, day)
        if hits is None:
            hits = _counted_hits(ledger, registration, role, whole_market())
        chosen[role] = Choice(registration, asked or leader(registration.spec, hits), hits, bool(asked))
    return chosen


def leader(spec: Spec, hits: dict[str, Hits]) -> str:
    """Among equals, and before any outcome is known, the spec's first model."""
    models_first = sorted(hits, key=lambda name: spec.forecasters[name].baseline)
    return max(models_first, key=lambda name: hits[name].at_least)


def _was_running(ledger: Ledger, registration: Registration, day: pd.Timestamp) -> bool:
    issued = [entry.details for entry in ledger.find(Issued, registration.spec.name)]
    if not any(each.first <= day.date() for each in issued):
        return False
    return not registration.retired or day.date() < max(each.last for each in issued)


def _able(running: Sequence[Registration], role: Role) -> list[Registration]:
    """The specs that can fill a role, those made for it first."""
    of_many = [each for each in running if len(each.spec.universe.tickers) != 1 and each.spec.label.classes]
    if role == "crash_alert":
        able = [each for each in of_many if each.spec.gate_quantile]
        return sorted(able, key=lambda each: each.spec.label.kind != "next_day_state")
    able = [e for e in of_many if e.spec.holds_a_class or e.spec.label.kind == "forward_volatility"]
    return sorted(able, key=lambda each: not each.spec.holds_a_class)


def _names(spec: Spec) -> dict[str, str]:
    """Each way to ask for one of the spec's forecasters."""
    return {asked: name for name in spec.forecasters for asked in (name, f"{spec.name}/{name}")}


def _require_known(wanted: Sequence[str], specs: Sequence[Spec]) -> None:
    known = [asked for spec in specs for asked in _names(spec)]
    if unknown := [name for name in wanted if name not in known]:
        choices = ", ".join(dict.fromkeys(name for name in known if "/" in name))
        remedy = f"Name one of: {choices}" if choices else "No spec does, so leave the option out"
        raise InputError(f"{unknown[0]} is no forecaster that gives classes or alerts on that day. {remedy}.")


def _asked_for(
    wanted: Sequence[str], candidates: Sequence[Registration], role: Role
) -> tuple[Registration, str | None]:
    found = {}
    for asked in wanted:
        if having := next((each for each in candidates if asked in _names(each.spec)), None):
            found[having.spec.name, _names(having.spec)[asked]] = having
    if len(found) > 1:
        both = " and ".join("/".join(key) for key in found)
        raise InputError(f"{both} are all asked for as the {role}. Name one for each spec, as SPEC/NAME.")
    return next(((having, name) for (_, name), having in found.items()), (candidates[0], None))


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
    calls, rate = (table[metric] for metric in METRICS[role])
    return _by_forecaster(spec, calls.fillna(0), rate)


def _counted_hits(ledger: Ledger, registration: Registration, role: Role, market: Market) -> dict[str, Hits]:
    from forwardcheck.results.assessing import assess  # slow to import

    spec, assessment = registration.spec, assess(ledger, registration, market)
    if assessment is None:
        return dict.fromkeys(spec.forecasters, Hits())
    rows = assessment.forecasts
    called = rows["outcome"].notna() & (alerts(rows) if role == "crash_alert" else True)
    hit = rows["outcome"] == (spec.event if role == "crash_alert" else rows["predicted"])
    by_name = hit[called].groupby(rows["forecaster"], observed=True)
    return _by_forecaster(spec, by_name.size(), by_name.mean())


def _by_forecaster(spec: Spec, calls: pd.Series, rate: pd.Series) -> dict[str, Hits]:
    return {name: Hits(int(calls.get(name, 0)), float(rate.get(name, math.nan))) for name in spec.forecasters}
