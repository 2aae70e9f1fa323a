"""scikit-learn regressors."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.base import Rows
from forwardcheck.forecasters.numbers import NumberForecaster, asked, outcomes_of, summary
from forwardcheck.forecasters.preparation import Prepared, prepare
from forwardcheck.forecasters.row_by_row import require_row_by_row, row_by_row
from forwardcheck.forecasters.tabular import AnyParams, seeded, threads_for

LEARNING_SHARE = 0.75
LEAST_SCALE = 0.1  # of the usual one: a line can forecast a size of zero or less


class Regressor(NumberForecaster, Prepared):
    """`params` go to its constructor. For a value or a rank it learns the outcome.

    For quantiles it learns a scale: the outcome's distance from the training median, or a volatility itself.
    The quantiles are those of the outcomes over their scale, on later training rows that it did not learn.
    """

    Params = AnyParams
    ignores: ClassVar[tuple[str, ...]] = ("balanced", "smote")

    def create(self) -> Any:
        raise NotImplementedError

    def fit(self, rows: Rows, y: Integers) -> Self:
        label, x, target = asked(rows), self.prepare_training(rows), outcomes_of(rows)
        if label.levels:
            self.centre_ = 0.0 if label.kind == "forward_volatility" else float(np.median(target))
            deviation = target - self.centre_
            target = np.abs(deviation)
            self.least_ = LEAST_SCALE * float(target.mean())
            later = rows.day > np.quantile(rows.day, LEARNING_SHARE)
            self._learn(x[~later], target[~later])
            self.multiples_ = summary(label, deviation[later] / self._infer(x[later]).clip(self.least_))
        self._learn(x, target)
        return self

    def numbers(self, rows: Rows) -> dict[str, Floats]:
        label, inferred = asked(rows), self._infer(prepare(rows.matrix(self.features), self.preparation_))
        if not label.levels:
            return {label.columns[0]: inferred}
        scale = inferred.clip(self.least_)
        return {column: self.centre_ + scale * multiple for column, multiple in self.multiples_.items()}

    def _learn(self, x: Floats, target: Floats) -> None:
        self.estimator_ = seeded(self.create(), self.seed, "predict", "regressor")
        with threads_for(x):
            self.estimator_.fit(x.astype(float), target)
            require_row_by_row(self.estimator_.predict, x.astype(float), self.spec.kind)

    def _infer(self, x: Floats) -> Floats:
        with threads_for(x):
            inferred = row_by_row(self.estimator_.predict, x.astype(float), self.spec.kind)
        return inferred.astype(float).reshape(len(x))


class Boosting(Regressor):
    slow_to_store = True

    def create(self) -> Any:
        return HistGradientBoostingRegressor(**self.spec.params)


class Linear(Regressor):
    """A ridge regression on standardised inputs."""

    def create(self) -> Any:
        return make_pipeline(StandardScaler(), Ridge(**self.spec.params))


class Tree(Regressor):
    def create(self) -> Any:
        return DecisionTreeRegressor(**self.spec.params)
