"""Walk a study's folds, probe its models, and write its report."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.schedule import Fold
from forwardcheck.market.market import Market
from forwardcheck.report.study import write_study
from forwardcheck.research.groups import find_groups
from forwardcheck.research.importance import permutation_importance
from forwardcheck.research.plan import FOLDS, PROBES, WALK
from forwardcheck.research.results import Probes, Study
from forwardcheck.research.runs import Run
from forwardcheck.research.tables import stacked
from forwardcheck.research.trials import planned_trials, present, trial_metrics, variant
from forwardcheck.tasks import log, step
from forwardcheck.tasks.forecasting import walk


def run_folds(name: str, dataset: Dataset, folds: Sequence[Fold], cache: Cache) -> Run:
    return Run.of(name, dataset, folds, list(walk(dataset, folds, cache, gates=name == WALK)))


def probe(main: Run, folds: Sequence[Fold], cache: Cache) -> Probes:
    dataset, study, base = main.dataset, main.dataset.spec.study, main
    if main.name != FOLDS:
        entries = present(dataset, [name for kind in PROBES for name in getattr(study, kind)])
        base = run_folds(FOLDS, variant(dataset, entries), folds, cache) if entries else main
    made = defaultdict(list)
    for trial in planned_trials(base, folds):
        log.info("%s: refitting for %s", dataset.spec.name, " and ".join(trial.views))
        for _, forecasts in walk(trial.dataset, trial.folds, cache, gates=False):
            for scope, view in trial.views.items():
                made[scope].append(view(forecasts))
    tables = [trial_metrics(base, folds, made)] if made else []
    tables += [shuffle_features(base, name, folds) for name in present(dataset, study.permute)]
    groups = find_groups(dataset, folds[-1], study.groups) if study.groups else None
    return Probes(folds, stacked([*tables, *([groups.metrics] if groups else [])]), groups)


@step
def shuffle_features(base: Run, name: str, folds: Sequence[Fold]) -> pd.DataFrame:
    log.info("%s: shuffling each feature of %s", base.dataset.spec.name, name)
    return permutation_importance(base, name, folds)


@step
def write_report(study: Study, market: Market, out: Path) -> None:
    log.info("Scoring the forecasts and drawing the report")
    write_study(study, market, out)
