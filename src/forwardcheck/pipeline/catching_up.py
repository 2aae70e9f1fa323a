"""Issues the forecasts that are due."""

from collections.abc import Mapping

import numpy as np

from forwardcheck.arrays import Mask
from forwardcheck.audit.inputs import require_same_inputs
from forwardcheck.audit.replay import require_same_behaviour
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.engine.forecasting import forecast
from forwardcheck.market.market import Market
from forwardcheck.pipeline import log
from forwardcheck.pipeline.fits import Workers, fits, in_this_process
from forwardcheck.pipeline.plan import Plan
from forwardcheck.record.code import changed_code
from forwardcheck.record.due import due_folds, unissued
from forwardcheck.record.entries import Delivery, Issued
from forwardcheck.record.forecasts import (
    commit_forecasts,
    fit_entry,
    joined_thresholds,
    read_fit,
    stored_dataset,
    with_thresholds,
)
from forwardcheck.specs.schema import Spec

MOST_NAMED = 5


def catch_up(plan: Plan, spec: Spec, market: Market, workers: Workers = in_this_process) -> None:
    """Commits fold by fold, so that an interrupted run keeps what it has finished."""
    ledger, modules = plan.ledger, plan.settings.modules
    if changed_code(ledger, spec, modules):
        log.info("%s: the code has changed, so its last day is being replayed", spec.name)
        require_same_behaviour(ledger, spec, modules, plan.accept_change)
    if not spec.fitted or ledger.cache.get(_caught_up(plan, spec)) is not None:
        return
    dataset = stored_dataset(ledger, spec, market, modules)
    require_same_inputs(ledger, dataset, plan.accept_change)
    owed = unissued(ledger, dataset, market)
    folds = due_folds(ledger, dataset, owed, plan.until)
    stored = {fold: fit_entry(ledger, spec, fold.fit_day) for fold in folds}
    thresholds = {fold.fit_day: joined_thresholds(ledger, dataset, market, fold.first) for fold in folds}
    unfitted = [fold.fit_day for fold in folds if stored[fold] is None]
    fresh = fits(dataset, unfitted, ledger.cache, True, workers, thresholds)
    for fold, entry in stored.items():
        fit = (
            with_thresholds(read_fit(ledger, spec, entry), thresholds[fold.fit_day]) if entry else next(fresh)
        )
        rows = forecast(dataset, fit, fold.first, fold.last, due=owed)
        if len(rows):
            issued = commit_forecasts(ledger, dataset, fit, rows)
            log.info("%s: forecast %s to %s", spec.name, issued.first, issued.last)
    _name_missing_inputs(dataset, owed)
    ledger.cache.put(_caught_up(plan, spec), b"")


def _caught_up(plan: Plan, spec: Spec) -> str:
    """A key for all that decides what is due, so that a try which finds nothing new builds no features."""
    ledger = plan.ledger
    latest = [
        ledger.last(Delivery),
        ledger.last(Issued, spec.name),
        ledger.last(Issued, spec.joins or spec.name),
    ]
    heads = [ledger.hashes[entry.number - 1] for entry in latest if entry]
    return f"caught up {spec.hash} {plan.until} {heads} {fingerprint(plan.settings.modules)}"


def _name_missing_inputs(dataset: Dataset, owed: Mapping[str, Mask]) -> None:
    for name, cells in owed.items():
        if not cells.any():
            continue
        lost = {
            feature: int(np.isnan(dataset.history[feature][cells]).sum())
            for feature in dataset.features_of[name]
        }
        wanting = sorted((feature for feature in lost if lost[feature]), key=lambda feature: -lost[feature])
        if wanting:
            rows = int((cells & ~dataset.ready(name)).sum())
            place = f"{dataset.spec.name}: {name}"
            log.info(
                "%s lacks %s rows in all, for want of %s", place, f"{rows:,}", ", ".join(wanting[:MOST_NAMED])
            )
