"""Permutation importance: what the score on held-out rows loses when one feature is shuffled among them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forwardcheck.engine.held_out import HeldOut
from forwardcheck.engine.schedule import Fold
from forwardcheck.forecasters.base import Rows
from forwardcheck.research.runs import Run
from forwardcheck.research.tables import metric_rows, stacked

PERMUTED = "permuted/"
ROWS = 20_000  # forecast for each feature and fold: a sample of a large fold, or a small one several times
MOST_REPEATS = 5


def permutation_importance(base: Run, name: str, folds: Sequence[Fold]) -> pd.DataFrame:
    lost = pd.concat([_losses(base, name, fold) for fold in folds], axis=1).mean(axis=1)
    found = pd.DataFrame({"importance": lost, "place": lost.rank(ascending=False, method="min")})
    return stacked(
        metric_rows(PERMUTED + feature, {name: values}) for feature, values in found.to_dict("index").items()
    )


def _losses(base: Run, name: str, fold: Fold) -> pd.Series:
    dataset, model = base.dataset, base.model(name, fold)
    random = np.random.default_rng(dataset.spec.seed)
    held_out, classes = dataset.held_out_rows(fold, dataset.thresholds(fold.fit_day))
    sample = np.sort(random.permutation(len(held_out))[:ROWS])
    rows, y = held_out.take(sample), classes[sample]

    def merit(given: Rows) -> float:
        return HeldOut.of(dataset, model, given, y).merit(dataset.spec)

    def shuffled(feature: str) -> Rows:
        # All the fold's cells move, not just the sample's: some forecasters read the days before a row.
        values, cells = rows.history[feature].copy(), (held_out.day, held_out.column)
        values[cells] = random.permutation(values[cells])
        return replace(rows, history={**rows.history, feature: values})

    intact, repeats = merit(rows), range(min(ROWS // len(rows), MOST_REPEATS))
    return pd.Series(
        {f: intact - np.mean([merit(shuffled(f)) for _ in repeats]) for f in model.forecaster.features},
        dtype=float,
    )
