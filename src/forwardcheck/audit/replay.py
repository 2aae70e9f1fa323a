"""Holds code by behaviour: rebuilds a stored day from the bars as then known, and names what moved."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from forwardcheck.cache import Cache
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.engine.fitting import Fit, fit
from forwardcheck.engine.forecasting import forecast
from forwardcheck.errors import InputError, SpecError
from forwardcheck.record.code import changed_code, recorded_code
from forwardcheck.record.entries import CodeChanged, Delivery, Issued
from forwardcheck.record.forecasts import fit_entries, fit_objects, stored_dataset
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import read_market
from forwardcheck.results.assessing import assess
from forwardcheck.results.status import results_entries
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Entry, Ledger
from forwardcheck.store.tables import read_table

TOLERANCE = 1e-4  # relative and absolute: above floating-point noise, below anything that a report prints


def require_same_behaviour(ledger: Ledger, spec: Spec, modules: Collection[str], accept: str | None) -> None:
    """Records new code that behaves as the old did, or whose change the user accepts. Stops any other."""
    changed, last = changed_code(ledger, spec, modules), ledger.find(Issued, spec.name)[-1]
    refit, moved = replay_day(ledger, spec, pd.Timestamp(last.details.last), modules)
    # Not simply the latest report: a run that stopped the spec made that one, with the new code.
    held = recorded_code(ledger, spec)
    if reports := [entry for entry in results_entries(ledger) if entry.details.code == held]:
        moved += replay_metrics(ledger.as_of(reports[-1]), spec)
    if moved and not accept:
        raise SpecError(
            f"{spec.name} is stopped: {', '.join(changed)} changed, and a replay of {last.details.last} "
            f"no longer matches the record: {'; '.join(moved)}. Restore the earlier code, or go on with "
            '--accept-change "REASON", which every later report will list.'
        )
    details = CodeChanged(
        code=fingerprint(modules),
        changed=changed,
        moved=moved,
        reason=accept if moved else None,
        fit_day=last.details.fit_day,
    )
    # The refit serves from here on: no replay has shown what the new code makes of the old models.
    folder = f"forecasts/{spec.name}/{last.details.last}"
    ledger.commit(details, spec=spec.name, folder=folder, objects=fit_objects(refit))


def issuing_entry(ledger: Ledger, spec: Spec, day: pd.Timestamp) -> Entry[Issued]:
    entries = ledger.find(Issued, spec.name)
    entry = next((e for e in entries if e.details.first <= day.date() <= e.details.last), None)
    if entry is None:
        span = f"{entries[0].details.first} to {entries[-1].details.last}" if entries else "none"
        raise InputError(
            f"{spec.name} has no forecast of {day:%Y-%m-%d}. Choose one of its trading days: {span}."
        )
    return entry


def replay_day(
    ledger: Ledger, spec: Spec, day: pd.Timestamp, modules: Collection[str]
) -> tuple[Fit, list[str]]:
    """The day's fit made anew, and what moved in its forecasts."""
    entry = issuing_entry(ledger, spec, day)
    fit_day = pd.Timestamp(entry.details.fit_day)
    fitted = next(iter(fit_entries(ledger, spec, fit_day)), entry)
    then, at_fit = ledger.as_of(entry), ledger.as_of(fitted)
    dataset = stored_dataset(at_fit, spec, read_market(at_fit), modules)
    refit = fit(dataset, fit_day, Cache())
    if then.last(Delivery) != at_fit.last(Delivery):
        dataset = stored_dataset(then, spec, read_market(then), modules)
    stored, again = read_table(ledger, entry, "forecasts.parquet"), forecast(dataset, refit, day, day)
    # A forecaster that was left out then, for want of its extra, has nothing to match.
    again = again[again["forecaster"].isin(stored["forecaster"].unique())]
    return refit, list(_differences(stored[stored["date"] == day], again, ["forecaster", "ticker"]))


def replay_metrics(ledger: Ledger, spec: Spec) -> list[str]:
    """Recomputes the metrics and verdicts of the latest report from row-level forecasts."""
    report = next(reversed(results_entries(ledger)), None)
    if report is None:
        return []
    then, stored = ledger.as_of(report), read_table(ledger, report, "metrics.parquet")
    stored = stored[stored["spec"] == spec.name]
    assessment = assess(then, registrations(then)[spec.name], read_market(then))
    if assessment is None:
        return []
    keys = ["subject", "scope", "metric"]
    # A metric that the report did not have yet is no change.
    moved = _differences(stored[[*keys, "value"]], assessment.metrics.merge(stored[keys]), keys)
    verdicts, named = read_table(ledger, report, "verdicts.parquet"), ["claim", "scope", "verdict"]
    verdicts = verdicts.loc[verdicts["spec"] == spec.name, [*named, "estimate", "low", "high"]]
    return [*moved, *_differences(verdicts, assessment.verdicts, named)]


def _differences(stored: pd.DataFrame, again: pd.DataFrame, keys: Sequence[str]) -> Iterator[str]:
    old, new = (table.astype(dict.fromkeys(keys, str)).set_index(list(keys)) for table in (stored, again))
    if len(unmatched := old.index.symmetric_difference(new.index)):
        yield f"{len(unmatched)} rows came or went, such as {' '.join(unmatched[0])}"
    old, new = old.align(new, join="inner", axis=0)
    for column in old.select_dtypes("floating"):
        before, after = old[column], new.get(column, np.nan * old[column])
        moved = ~np.isclose(before, after, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)
        if moved.any():
            worst = (before - after).abs().fillna(np.inf)[moved].idxmax()
            change = f"{before[worst]:.4g} to {after[worst]:.4g}"
            yield f"{column} moved in {moved.sum()} rows, most for {' '.join(worst)} ({change})"
