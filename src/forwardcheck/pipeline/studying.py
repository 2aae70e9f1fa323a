"""Walk a study's folds, and probe its models."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import Fit
from forwardcheck.engine.forecasting import forecast
from forwardcheck.engine.schedule import Fold
from forwardcheck.market.sources import open_source
from forwardcheck.pipeline import log
from forwardcheck.pipeline.fits import Workers, fits, in_this_process
from forwardcheck.record.freezing import last_day_before_now, registrations
from forwardcheck.record.opening import open_ledger
from forwardcheck.report.study import require_writable
from forwardcheck.research.groups import find_groups
from forwardcheck.research.importance import permutation_importance
from forwardcheck.research.plan import FOLDS, PROBES, WALK, require_studiable
from forwardcheck.research.results import Probes
from forwardcheck.research.runs import Run
from forwardcheck.research.tables import stacked
from forwardcheck.research.trials import planned_trials, present, trial_metrics, variant
from forwardcheck.settings import Settings, load_settings
from forwardcheck.specs.catalog import SHIPPED, host_named, joined_name, load_spec
from forwardcheck.specs.joining import standing_alone
from forwardcheck.specs.schema import Spec


def checked_input(spec: str, out: str | None, source: str | None) -> tuple[Settings, Spec]:
    settings = load_settings(source=source)
    studied = _alone(spec, settings)
    require_studiable(studied, settings.modules)
    if out is not None:
        require_writable(Path(out), settings.source)
    open_source(settings.source or "yahoo", settings)
    return settings, studied


def run_folds(
    name: str, dataset: Dataset, folds: Sequence[Fold], cache: Cache, workers: Workers = in_this_process
) -> Run:
    return Run.of(name, dataset, folds, list(_walk(dataset, folds, cache, name == WALK, workers)))


def probe(main: Run, folds: Sequence[Fold], cache: Cache, workers: Workers = in_this_process) -> Probes:
    dataset, study, base = main.dataset, main.dataset.spec.study, main
    if main.name != FOLDS:
        entries = present(dataset, [name for kind in PROBES for name in getattr(study, kind)])
        base = run_folds(FOLDS, variant(dataset, entries), folds, cache, workers) if entries else main
    made = defaultdict(list)
    for trial in planned_trials(base, folds):
        log.info("%s: refitting for %s", dataset.spec.name, " and ".join(trial.views))
        for _, forecasts in _walk(trial.dataset, trial.folds, cache, False, workers):
            for scope, view in trial.views.items():
                made[scope].append(view(forecasts))
    tables = [trial_metrics(base, folds, made)] if made else []
    for name in present(dataset, study.permute):
        log.info("%s: shuffling each feature of %s", dataset.spec.name, name)
        tables.append(permutation_importance(base, name, folds))
    groups = find_groups(dataset, folds[-1], study.groups) if study.groups else None
    return Probes(folds, stacked([*tables, *([groups.metrics] if groups else [])]), groups)


def _walk(
    dataset: Dataset, folds: Sequence[Fold], cache: Cache, gates: bool, workers: Workers
) -> Iterator[tuple[Fit, pd.DataFrame]]:
    """Each fold's fit and forecasts, with no store behind them."""
    fitted = fits(dataset, [fold.fit_day for fold in folds], cache, gates, workers, keep_trained=True)
    for fold, fit in zip(folds, fitted, strict=True):
        yield fit, forecast(dataset, fit, fold.first, fold.last)


def _alone(reference: str, settings: Settings) -> Spec:
    """A study needs no store, unless its spec joins one that is registered there."""
    joins = joined_name(reference)
    known = registrations(open_ledger(settings)) if joins and joins not in SHIPPED else {}
    stored = {name: each.spec for name, each in known.items()}
    spec = load_spec(reference, stored, last_day_before_now)
    return standing_alone(spec, host_named(spec.joins, stored)) if spec.joins else spec
