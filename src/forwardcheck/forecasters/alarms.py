"""Rules that say yes or no: that today is abnormal, and that other forecasters call for less risk."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveInt
from sklearn.ensemble import IsolationForest

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters import storage
from forwardcheck.forecasters.base import Forecaster, Rows
from forwardcheck.forecasters.baselines import Rule
from forwardcheck.specs.fields import Name, Part, Share

PERCENTILES = np.linspace(0, 1, 1001)


class Anomaly(Rule):
    """An isolation forest. It sees no label, and its score is the share of training rows less isolated."""

    class Params(Part):
        trees: PositiveInt = 100
        quantile: Share = 0.9  # from this score on, it names the riskiest class

    slow_to_store = True

    def fit(self, rows: Rows, y: Integers) -> Self:
        self.forest_ = IsolationForest(n_estimators=self.params.trees, random_state=self.seed)
        self.forest_.fit(rows.matrix(self.features))
        self.levels_ = np.quantile(self._isolation(rows), PERCENTILES)
        return self

    def decide(self, rows: Rows) -> Integers:
        return np.where(self.columns(rows)["score"] >= self.params.quantile, rows.classes - 1, 0)

    def columns(self, rows: Rows) -> dict[str, Floats]:
        return {"score": np.interp(self._isolation(rows), self.levels_, PERCENTILES)}

    def _isolation(self, rows: Rows) -> Floats:
        return np.asarray(-self.forest_.score_samples(rows.matrix(self.features)))


class Switch(Rule):
    """Names the riskiest class when, in any case of `when`, every forecaster scores at least its number."""

    class Params(Part):
        when: list[Annotated[dict[Name, float], Field(min_length=1)]] = Field(min_length=1)

    inputs = ()

    @property
    def consults(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for case in self.params.when for name in case))

    def fit(self, rows: Rows, y: Integers) -> Self:
        # The same rows and seed give the same fits as those that forecast under their own names.
        self.fits_ = {name: storage.learned(other.fit(rows, y)) for name, other in self.consulted.items()}
        return self

    def decide(self, rows: Rows) -> Integers:
        scores = {name: self._score(name, other, rows) for name, other in self.consulted.items()}
        holds = [
            np.all([scores[name] >= least for name, least in case.items()], axis=0)
            for case in self.params.when
        ]
        return np.where(np.any(holds, axis=0), rows.classes - 1, 0)

    def _score(self, name: str, other: Forecaster, rows: Rows) -> Floats:
        storage.restore(other, self.fits_[name])
        return ({"score": other.predict_proba(rows)[:, -1]} | other.columns(rows))["score"]
