"""Models that read one row of features at a time."""

from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ConfigDict
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.base import Forecaster, Rows
from forwardcheck.forecasters.preparation import Prepared, class_weights, prepare
from forwardcheck.forecasters.row_by_row import require_row_by_row, row_by_row

FEW_ROWS = 50_000
POOLS = ThreadpoolController()  # finding the loaded libraries takes longer than a small forecast


def threads_for(x: Floats) -> Any:
    """On few rows threads only wait for each other, and on a busy machine for many times the work."""
    return POOLS.limit(limits=1 if len(x) < FEW_ROWS else None, user_api="openmp")


class Tabular(Prepared):
    def fit(self, rows: Rows, y: Integers) -> Self:
        x = self.prepare_training(rows)
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("all its training rows are of one class")
        if self.spec.smote:
            x, y = self._oversample(x, y)
        self.learn(x, y, class_weights(y, self.spec.balanced))
        return self

    def predict_proba(self, rows: Rows) -> Floats:
        proba = np.zeros((len(rows), rows.classes))
        proba[:, self.classes_] = self.infer(prepare(rows.matrix(self.features), self.preparation_))
        return proba

    def learn(self, x: Floats, y: Integers, weights: Floats) -> None:
        raise NotImplementedError

    def infer(self, x: Floats) -> Floats:
        raise NotImplementedError

    def _oversample(self, x: Floats, y: Integers) -> tuple[Floats, Integers]:
        from imblearn.over_sampling import SMOTE

        # Neighbours are found by distance, so no feature's unit may dominate.
        scale = pd.DataFrame(x).std().replace(0, 1).to_numpy()
        resampled, y = SMOTE(random_state=self.seed).fit_resample(x / scale, y)
        return resampled * scale, y


class AnyParams(Forecaster.Params):
    model_config = ConfigDict(extra="allow")


def seeded(estimator: Any, seed: int, method: str, role: str) -> Any:
    """With the spec's seed wherever it has none, once it is known to have the `method` of its `role`."""
    if lacking := [name for name in ("get_params", "fit", method) if not hasattr(estimator, name)]:
        raise TypeError(f"it has no {lacking[0]}, so it is not a scikit-learn {role}")
    params = estimator.get_params()
    unseeded = [key for key, value in params.items() if "random_state" in key and value is None]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
    return estimator


class Estimator(Tabular):
    """A scikit-learn classifier. `params` go to its constructor."""

    Params = AnyParams

    def create(self) -> Any:
        raise NotImplementedError

    def learn(self, x: Floats, y: Integers, weights: Floats) -> None:
        estimator = seeded(self.create(), self.seed, "predict_proba", "classifier with probabilities")
        step = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""
        estimator.fit(x, y, **({f"{step}sample_weight": weights} if self.spec.balanced else {}))
        require_row_by_row(estimator.predict_proba, x, self.spec.kind)
        self.estimator_ = estimator

    def infer(self, x: Floats) -> Floats:
        return row_by_row(self.estimator_.predict_proba, x, self.spec.kind)
