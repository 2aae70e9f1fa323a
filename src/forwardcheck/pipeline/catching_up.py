"""Issues the forecasts that are due."""

from dataclasses import replace

from forwardcheck.audit.replay import require_same_behaviour
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import Fit
from forwardcheck.engine.forecasting import forecast
from forwardcheck.engine.schedule import Fold
from forwardcheck.market.market import Market
from forwardcheck.pipeline import log
from forwardcheck.pipeline.fits import Workers, fits, in_this_process
from forwardcheck.pipeline.plan import Plan
from forwardcheck.record.code import changed_code
from forwardcheck.record.forecasts import commit_forecasts, due_folds, fit_entry, read_fit, stored_dataset
from forwardcheck.specs.schema import Spec


def catch_up(plan: Plan, spec: Spec, market: Market, workers: Workers = in_this_process) -> None:
    """Commits fold by fold, so that an interrupted run keeps what it has finished."""
    ledger, modules = plan.ledger, plan.settings.modules
    if changed_code(ledger, spec, modules):
        log.info("%s: the code has changed, so its last day is being replayed", spec.name)
        require_same_behaviour(ledger, spec, modules, plan.accept_change)
    if not (folds := due_folds(ledger, spec, market, plan.until)):
        return
    dataset = stored_dataset(ledger, spec, market, modules)
    stored = [fit_entry(ledger, spec, fold.fit_day) for fold in folds]
    due = [fold.fit_day for fold, entry in zip(folds, stored, strict=True) if entry is None]
    fresh = fits(dataset, due, ledger.cache, gates=True, workers=workers)
    for fold, entry in zip(folds, stored, strict=True):
        append_forecasts(plan, dataset, read_fit(ledger, spec, entry) if entry else next(fresh), fold)


def append_forecasts(plan: Plan, dataset: Dataset, fitted: Fit, fold: Fold) -> None:
    rows = forecast(dataset, fitted, fold.first, fold.last)
    if fold.last == dataset.panel.days[-1] and rows["date"].max() != fold.last:
        # The source may yet correct its latest bars, and a day that is committed is never forecast again.
        log.warning("%s: no name has usable bars on %s, so it stays due", dataset.spec.name, fold.last.date())
        if rows.empty:
            return
        fold = replace(fold, last=rows["date"].max())
    commit_forecasts(plan.ledger, dataset, fitted, fold, rows)
    log.info("%s: forecast %s to %s", dataset.spec.name, fold.first.date(), fold.last.date())
