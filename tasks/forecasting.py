"""Register specs, fit them when due, and forecast."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from forwardcheck import forecasters
from forwardcheck.audit import replay
from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.engine.fitting import Fit, fit
from forwardcheck.engine.forecasting import forecast
from forwardcheck.engine.schedule import Fold
from forwardcheck.errors import InputError
from forwardcheck.market.market import Market
from forwardcheck.pipeline.failures import Failures, isolated
from forwardcheck.pipeline.plan import Plan
from forwardcheck.record.code import changed_code
from forwardcheck.record.forecasts import commit_forecasts, due_folds, fit_entry, read_fit, stored_dataset
from forwardcheck.specs.schema import Spec
from forwardcheck.tasks import log, step
from forwardcheck.tasks.cluster import each


@step
def admit_specs(plan: Plan, market: Market) -> tuple[list[Spec], Failures]:
    """The new specs that can be frozen, and why the others cannot."""
    admitted: list[Spec] = []
    refusals: Failures = []
    for spec in plan.new:
        log.info("%s: checking that it can run on these bars", spec.name)
        with isolated(spec.name, refusals):
            plan.admit(spec, market)
            admitted.append(spec)
    return admitted, refusals


@step
def fit_models(dataset: Dataset, day: pd.Timestamp, cache: Cache, gates: bool, code: dict[str, str]) -> Fit:
    """`code` is what the ledger will name, so a worker that has other code must not fit."""
    if other := sorted({name for name, _ in code.items() ^ fingerprint(dataset.modules).items()}):
        raise InputError(
            f"The process that fits has another version of {', '.join(other)} than the flow. "
            "Install the same versions on every Dask worker, and run again."
        )
    return fit(dataset, day, cache, gates)


def fits(dataset: Dataset, days: Sequence[pd.Timestamp], cache: Cache, gates: bool) -> Iterator[Fit]:
    for name, remedy in forecasters.left_out(dataset.spec).items():
        log.warning("%s: %s is left out: it %s", dataset.spec.name, name, remedy)
    call = {"cache": cache, "gates": gates, "code": fingerprint(dataset.modules)}
    fitted = each(fit_models, {"dataset": dataset}, [call | {"day": day} for day in days])
    for number, day in enumerate(days, 1):
        log.info("%s: fitting on %s (%d of %d)", dataset.spec.name, day.date(), number, len(days))
        yield next(fitted)


def walk(
    dataset: Dataset, folds: Sequence[Fold], cache: Cache, gates: bool
) -> Iterator[tuple[Fit, pd.DataFrame]]:
    """Each fold's fit and forecasts, with no store behind them."""
    for fold, fitted in zip(
        folds, fits(dataset, [fold.fit_day for fold in folds], cache, gates), strict=True
    ):
        yield fitted, forecast(dataset, fitted, fold.first, fold.last)


@step
def hold_code(plan: Plan, spec: Spec, accept_change: str | None) -> None:
    log.info("%s: the code has changed, so its last day is being replayed", spec.name)
    replay.hold_code(plan.ledger, spec, plan.settings.modules, accept_change)


def catch_up(
    plan: Plan, spec: Spec, market: Market, until: pd.Timestamp | None, accept_change: str | None
) -> None:
    """Commits fold by fold, so that an interrupted run keeps what it has finished."""
    ledger, modules = plan.ledger, plan.settings.modules
    if changed_code(ledger, spec, modules):
        hold_code(plan, spec, accept_change)
    if not (folds := due_folds(ledger, spec, market, until)):
        return
    dataset = stored_dataset(ledger, spec, market, modules)
    stored = [fit_entry(ledger, spec, fold.fit_day) for fold in folds]
    due = [fold.fit_day for fold, entry in zip(folds, stored, strict=True) if entry is None]
    fresh = fits(dataset, due, ledger.cache, gates=True)
    for fold, entry in zip(folds, stored, strict=True):
        append_forecasts(plan, dataset, read_fit(ledger, spec, entry) if entry else next(fresh), fold)


@step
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
