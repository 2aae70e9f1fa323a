"""Library classifiers."""

from typing import Any

import numpy as np
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.tabular import Estimator, threads_for


class Boosting(Estimator):
    slow_to_store = True

    def create(self) -> Any:
        return HistGradientBoostingClassifier(**self.spec.params)

    def learn(self, x: Floats, y: Integers, weights: Floats) -> None:
        with threads_for(x):
            super().learn(x, y, weights)

    def infer(self, x: Floats) -> Floats:
        with threads_for(x):
            return super().infer(x)


class Tree(Estimator):
    def create(self) -> Any:
        return DecisionTreeClassifier(**self.spec.params)


class Logistic(Estimator):
    """On standardised inputs. An `l1_ratio` above zero makes it an elastic net."""

    def create(self) -> Any:
        solver = "saga" if self.spec.params.get("l1_ratio") else "newton-cholesky"
        return LogisticRegression(**{"solver": solver, **self.spec.params})

    def learn(self, x: Floats, y: Integers, weights: Floats) -> None:
        self.scaler_ = StandardScaler()
        super().learn(self.scaler_.fit_transform(x.astype(float)), y, weights)

    def infer(self, x: Floats) -> Floats:
        return super().infer(self.scaler_.transform(x.astype(float)))


class XGBoost(Estimator):
    def create(self) -> Any:
        return xgboost.XGBClassifier(**self.spec.params)

    def learn(self, x: Floats, y: Integers, weights: Floats) -> None:
        super().learn(x, y, weights)
        self.booster_ = bytes(vars(self).pop("estimator_").get_booster().save_raw())

    def infer(self, x: Floats) -> Floats:
        estimator = self.create()
        estimator.load_model(bytearray(self.booster_))
        return np.asarray(estimator.predict_proba(x))
