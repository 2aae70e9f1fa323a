"""Refits with one thing changed: features dropped, a split that leaks, a label that has already happened."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Mask
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.forecasting import stack_forecasts, with_outcomes
from forwardcheck.engine.schedule import Fold
from forwardcheck.evaluation.scoring import forecast_metrics
from forwardcheck.forecasters import left_out
from forwardcheck.market.panel import Grid, Panel
from forwardcheck.research.runs import Run
from forwardcheck.research.tables import metric_rows, stacked
from forwardcheck.specs.schema import ForecasterSpec

AS_SPECIFIED, WITHOUT = "probed", "without/"
UNPURGED, SHUFFLED = "split/unpurged", "split/shuffled"
ON_PAST, ON_FUTURE = "control/past", "control/future"

View = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    folds: Sequence[Fold]
    views: Mapping[str, View]  # by scope: the forecasts that it is judged on


def present(dataset: Dataset, names: Iterable[str]) -> dict[str, ForecasterSpec]:
    spec = dataset.spec
    return {name: spec.forecasters[name] for name in names if name not in left_out(spec)}


def variant(
    dataset: Dataset, entries: Mapping[str, ForecasterSpec], outcomes: Floats | None = None
) -> Dataset:
    """Other forecasters, or other outcomes to learn from, on the same rows."""
    changed = copy.copy(dataset)
    changed.spec = dataset.spec.model_copy(update={"forecasters": dict(entries)})
    changed.in_universe = dataset.in_universe & dataset.scorable
    if outcomes is not None:
        changed.outcomes = outcomes
    return changed


def planned_trials(base: Run, folds: Sequence[Fold]) -> Iterator[Trial]:
    """`base` is a run of the forecasters as specified that covers `folds`."""
    dataset, study = base.dataset, base.dataset.spec.study
    if entries := present(dataset, study.ablate):
        for ablation, dropped in study.ablations.items():
            for fold in folds:
                reduced = {name: _without(base, name, fold, dropped) for name in entries}
                yield Trial(variant(dataset, reduced), [fold], {WITHOUT + ablation: _whole})
    if entries := present(dataset, study.leak):
        yield _unpurged(dataset, entries, folds)
        yield from _shuffled(dataset, entries, folds)
    if entries := present(dataset, study.control):
        yield _control(dataset, entries, folds)


def trial_metrics(
    base: Run, folds: Sequence[Fold], made: Mapping[str, Sequence[pd.DataFrame]]
) -> pd.DataFrame:
    """`made` holds the trials' forecasts by scope. Beside them goes `base`, on the same days."""
    spec, panel = base.dataset.spec, base.dataset.panel
    given = _among(panel, base.dataset.scorable, base.assessment.forecasts)
    judged = {
        scope: with_outcomes(spec, panel, stack_forecasts(parts), base.dataset.modules)
        for scope, parts in made.items()
    }
    names = {name for rows in judged.values() for name in rows["forecaster"].cat.categories}
    reference = given[given["forecaster"].isin(names) & (given["date"] >= folds[0].first)]
    table = stacked(
        forecast_metrics(spec, str(name), rows, {scope: np.ones(len(rows), bool)})
        for scope, forecasts in ({AS_SPECIFIED: reference} | judged).items()
        for name, rows in forecasts.groupby("forecaster", observed=True)
    )
    score = table[table["metric"] == spec.study.metric].pivot(
        index="subject", columns="scope", values="value"
    )
    changes = (
        (scope, (score[scope] - score[AS_SPECIFIED]) / score[AS_SPECIFIED].abs())
        for scope in made
        if scope in score
    )
    return stacked(
        [table]
        + [
            metric_rows(scope, change.dropna().to_frame("relative_change").to_dict("index"))
            for scope, change in changes
        ]
    )


def _whole(forecasts: pd.DataFrame) -> pd.DataFrame:
    return forecasts


def _among(panel: Panel, cells: Mask, forecasts: pd.DataFrame) -> pd.DataFrame:
    return forecasts[Grid(forecasts, panel.days, panel.tickers).read(cells, absent=False)]


def _without(base: Run, name: str, fold: Fold, dropped: Sequence[str]) -> ForecasterSpec:
    """With the params that this fold's tuning chose, so that only the features differ."""
    fitted = base.model(name, fold).forecaster
    kept = {
        field: tuple(feature for feature in features if feature not in dropped)
        for field, features in {"features": fitted.features, "signed_log": fitted.spec.signed_log}.items()
    }
    return fitted.spec.model_copy(update=kept | {"grid": {}})


def _unpurged(dataset: Dataset, entries: Mapping[str, ForecasterSpec], folds: Sequence[Fold]) -> Trial:
    """Trains on every row up to the eve of each fold, although the last labels end inside it."""
    days, horizon = dataset.panel.days, dataset.spec.label.horizon
    late = [replace(fold, fit_day=days[days.get_loc(fold.first) - 1 + horizon]) for fold in folds]
    return Trial(variant(dataset, entries), late, {UNPURGED: _whole})


def _shuffled(
    dataset: Dataset, entries: Mapping[str, ForecasterSpec], folds: Sequence[Fold]
) -> Iterator[Trial]:
    """Deals rows into parts at random, and forecasts each part from all the others, later days included."""
    spec, panel = dataset.spec, dataset.panel
    part = np.random.default_rng(spec.seed).integers(spec.study.folds, size=panel.close.shape)

    for number in range(spec.study.folds):
        hidden = np.where((part == number)[..., None], np.nan, dataset.outcomes)
        fold = Fold(panel.days[-1], folds[0].first, folds[-1].last)
        yield Trial(
            variant(dataset, entries, hidden), [fold], {SHUFFLED: partial(_among, panel, part == number)}
        )


def _control(dataset: Dataset, entries: Mapping[str, ForecasterSpec], folds: Sequence[Fold]) -> Trial:
    """Learns the label of the horizon that has just ended, which today's features already hold."""
    days, horizon = dataset.panel.days, dataset.spec.label.horizon
    past = np.concatenate([np.full_like(dataset.outcomes[:horizon], np.nan), dataset.outcomes[:-horizon]])

    def backdated(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(date=days[days.get_indexer(rows["date"]) - horizon])

    return Trial(variant(dataset, entries, past), folds, {ON_PAST: backdated, ON_FUTURE: _whole})
