"""The one-line rules that a model has to beat."""

from typing import Self

import numpy as np

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.base import ROW_OPTIONS, Forecaster, Rows
from forwardcheck.specs.fields import Part, Share
from forwardcheck.specs.labels import OWN


class BaseRate(Forecaster):
    inputs = ()
    ignores = ROW_OPTIONS

    def fit(self, rows: Rows, y: Integers) -> Self:
        self.shares_ = np.bincount(y, minlength=rows.classes) / len(y)
        return self

    def predict_proba(self, rows: Rows) -> Floats:
        return np.tile(self.shares_, (len(rows), 1))


class Rule(Forecaster):
    probabilistic = False
    ignores = ROW_OPTIONS

    def decide(self, rows: Rows) -> Integers:
        raise NotImplementedError

    def predict_proba(self, rows: Rows) -> Floats:
        return np.eye(rows.classes)[self.decide(rows)]


class Persistence(Rule):
    """Tomorrow's class is today's."""

    inputs = ("range_percent", "total_return_1")
    labels = ("next_day_state",)

    def decide(self, rows: Rows) -> Integers:
        return rows.label.classify(rows.matrix(self.features), rows.thresholds)


class RangeRule(Rule):
    """A wide range today means one tomorrow. Its score is the range over the ticker's own threshold."""

    class Params(Part):
        quantile: Share = 0.8

    inputs = ("range_percent",)
    labels = ("next_day_state",)

    def fit(self, rows: Rows, y: Integers) -> Self:
        self.wide_ = float(np.quantile(rows.matrix(self.features), self.params.quantile))
        return self

    def decide(self, rows: Rows) -> Integers:
        return (rows.matrix(self.features)[:, 0] > self.wide_).astype(int)

    def columns(self, rows: Rows) -> dict[str, Floats]:
        # A name that mostly trades at one price has a threshold of zero.
        wide = np.where(rows.thresholds[:, 0] > 0, rows.thresholds[:, 0], self.wide_)
        return {"score": rows.matrix(self.features)[:, 0] / wide}


class Trailing(Rule):
    """Its first feature, such as a trailing volatility, read as if it were the coming one."""

    labels = ("forward_volatility", "forward_return", OWN)

    def decide(self, rows: Rows) -> Integers:
        return rows.label.classify(rows.matrix(self.features[:1]), rows.thresholds)

    def columns(self, rows: Rows) -> dict[str, Floats]:
        return {"score": rows.matrix(self.features[:1])[:, 0]}
