"""Holds code by behaviour: rebuilds a stored day from the bars as then known, and names what moved."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from forwardcheck.audit.differences import differences
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.engine.fitting import Fit, fit
from forwardcheck.engine.forecasting import forecast
from forwardcheck.errors import InputError, SpecError
from forwardcheck.record.code import changed_code, recorded_code
from forwardcheck.record.due import unissued
from forwardcheck.record.entries import CodeChanged, Delivery, Issued, Scored
from forwardcheck.record.forecasts import (
    fit_entries,
    fit_objects,
    joined_thresholds,
    latest_issue,
    renamed,
    stored_dataset,
    with_thresholds,
)
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import read_market
from forwardcheck.results.assessing import assess
from forwardcheck.results.status import results_entries
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Entry, Ledger
from forwardcheck.store.tables import read_table

VERDICT_WORDS = ["verdict", "so_far", "review"]
VERDICT_FIGURES = ["estimate", "low", "high", "subject_value", "against_value"]
SO_FAR_FIGURES = ["so_far_low", "so_far_high", "review_low", "review_high"]


class Replay(NamedTuple):
    refit: Fit | None  # None for a spec that is only submitted to
    moved: list[str]


def require_same_behaviour(ledger: Ledger, spec: Spec, modules: Collection[str], accept: str | None) -> None:
    """Records new code that behaves as the old did, or whose change the user accepts. Stops any other."""
    changed, day = changed_code(ledger, spec, modules), _last_day(ledger, spec).date()
    refit, moved = replay_latest(ledger, spec, modules)
    if moved and not accept:
        raise SpecError(
            f"{spec.name} is stopped: {', '.join(changed)} changed, and a replay of {day} "
            f"no longer matches the record: {'; '.join(moved)}. Restore the earlier code, or go on with "
            '--accept-change "REASON", which every later report will list.'
        )
    details = CodeChanged(
        code=fingerprint(modules),
        changed=changed,
        moved=moved,
        reason=accept if moved else None,
        fit_day=refit.day.date() if refit else day,
    )
    # The refit serves from here on: no replay has shown what the new code makes of the old models.
    ledger.commit(
        details,
        spec=spec.name,
        folder=f"forecasts/{spec.name}/{day}",
        objects=fit_objects(refit) if refit else {},
    )


def replay_latest(ledger: Ledger, spec: Spec, modules: Collection[str]) -> Replay:
    """The spec's last day, and the last results that its recorded code made."""
    refit, moved = (
        replay_day(ledger, spec, _last_day(ledger, spec), modules) if spec.fitted else Replay(None, [])
    )
    # Not simply the latest results: a run that stopped the spec made those, with the new code.
    held = [entry for entry in results_entries(ledger) if entry.details.code == recorded_code(ledger, spec)]
    return Replay(refit, moved + (replay_results(ledger, held[-1], spec, modules) if held else []))


def _last_day(ledger: Ledger, spec: Spec) -> pd.Timestamp:
    latest = latest_issue(ledger, spec.name if spec.fitted else str(spec.joins))
    return pd.Timestamp(latest.details.last if latest else spec.cutoff)


def issuing_entries(ledger: Ledger, spec: Spec, day: pd.Timestamp) -> list[Entry[Issued]]:
    """Those that may hold forecasts of the day: late names come in entries of their own."""
    return [e for e in ledger.find(Issued, spec.name) if e.details.first <= day.date() <= e.details.last]


def replay_day(ledger: Ledger, spec: Spec, day: pd.Timestamp, modules: Collection[str]) -> Replay:
    """The day's fit made anew, and what moved in its forecasts."""
    entries = issuing_entries(ledger, spec, day)
    if not entries:
        raise InputError(f"{spec.name} has no forecast of {day:%Y-%m-%d}. Choose one of its trading days.")
    fit_day = pd.Timestamp(entries[0].details.fit_day)
    at_fit = ledger.as_of(next(iter(fit_entries(ledger, spec, fit_day)), entries[0]))
    delivery, market = at_fit.last(Delivery), read_market(at_fit)
    dataset = stored_dataset(at_fit, spec, market, modules)
    refit = fit(dataset, fit_day, ledger.cache, thresholds=joined_thresholds(at_fit, dataset, market, day))
    moved: list[str] = []
    for entry in entries:
        then = ledger.as_of(entry)
        if then.last(Delivery) != delivery:
            delivery, market = then.last(Delivery), read_market(then)
            dataset = stored_dataset(then, spec, market, modules)
        owed = unissued(ledger.as_of(ledger.entries[entry.number - 2]), dataset, market)
        stored = renamed(read_table(ledger, entry, "forecasts.parquet"), market)
        served = with_thresholds(refit, joined_thresholds(then, dataset, market, day))
        again = forecast(dataset, served, day, day, due=owed)
        # A forecaster that was left out then, for want of its extra, has nothing to match.
        again = again[again["forecaster"].isin(stored["forecaster"].unique())]
        moved += differences(
            stored[stored["date"] == day], again, ["forecaster", "ticker"], alike="forecaster"
        )
    return Replay(refit, moved)


def replay_results(ledger: Ledger, entry: Entry[Scored], spec: Spec, modules: Collection[str]) -> list[str]:
    """Recomputes an entry's metrics and verdicts from the row-level forecasts."""
    then = ledger.as_of(entry)
    registration = registrations(then).get(spec.name)
    assessment = assess(then, registration, read_market(then), modules) if registration else None
    if assessment is None:
        return []
    metrics, verdicts = (read_table(ledger, entry, f"{name}.parquet") for name in ("metrics", "verdicts"))
    keys = ["subject", "scope", "metric"]
    metrics = metrics.loc[metrics["spec"] == spec.name, [*keys, "value"]]
    # A metric that the entry did not have yet is no change.
    moved = differences(metrics, assessment.metrics.merge(metrics[keys]), keys)
    words = ["claim", "scope", *verdicts.columns.intersection(VERDICT_WORDS)]
    # In format 1, so_far_low and so_far_high were a bootstrap interval.
    figures = VERDICT_FIGURES + (SO_FAR_FIGURES if "so_far" in verdicts else [])
    verdicts = verdicts.loc[verdicts["spec"] == spec.name, [*words, *figures]]
    return [*moved, *differences(verdicts, assessment.verdicts, words)]
