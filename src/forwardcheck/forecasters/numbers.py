"""Forecasters of a number: of its value, its quantiles or its rank, whichever the label asks for."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.base import ROW_OPTIONS, Forecaster, Rows
from forwardcheck.specs.labels import QuantitySpec


class NumberForecaster(Forecaster):
    """It learns from `rows.outcomes`, and gives the label's `columns`."""

    probabilistic = False
    ignores: ClassVar[tuple[str, ...]] = ROW_OPTIONS

    @classmethod
    def lacks(cls, label: QuantitySpec) -> str | None:
        """What the label asks for that this kind cannot give."""
        return None

    def numbers(self, rows: Rows) -> dict[str, Floats]:
        raise NotImplementedError

    def predict_proba(self, rows: Rows) -> Floats:
        return np.ones((len(rows), 1))

    def columns(self, rows: Rows) -> dict[str, Floats]:
        numbers = self.numbers(rows)
        return {"score": score_of(asked(rows), numbers)} | numbers


class Unconditional(NumberForecaster):
    """The training outcomes' mean, or their quantiles, for every name and day."""

    inputs = ()

    def fit(self, rows: Rows, y: Integers) -> Self:
        self.summary_ = summary(asked(rows), outcomes_of(rows))
        return self

    def numbers(self, rows: Rows) -> dict[str, Floats]:
        return {column: np.full(len(rows), value) for column, value in self.summary_.items()}


class Trailing(NumberForecaster):
    """Its first feature, read as the coming value or as a rank."""

    @classmethod
    def lacks(cls, label: QuantitySpec) -> str | None:
        return "quantiles" if label.levels else None

    def numbers(self, rows: Rows) -> dict[str, Floats]:
        return {asked(rows).columns[0]: rows.matrix(self.features[:1])[:, 0]}


def asked(rows: Rows) -> QuantitySpec:
    assert isinstance(rows.label.spec, QuantitySpec)
    return rows.label.spec


def outcomes_of(rows: Rows) -> Floats:
    assert rows.outcomes is not None
    return rows.outcomes[:, -1]


def summary(label: QuantitySpec, sample: Floats) -> dict[str, float]:
    """The label's columns, for an outcome drawn from `sample`."""
    if not label.levels:
        return {label.columns[0]: float(sample.mean())}
    found = {column: float(np.quantile(sample, level)) for level, column in label.quantile_columns.items()}
    if label.shortfall:
        edge = np.quantile(sample, label.shortfall)
        found[label.shortfall_column] = float(edge + np.minimum(sample - edge, 0).mean() / label.shortfall)
    return found


def score_of(label: QuantitySpec, numbers: Mapping[str, Any]) -> Any:
    """What forecasts are ranked by: the number itself, but for a lower quantile the size of the loss."""
    first = numbers[label.columns[0]]
    return -first if label.levels and label.levels[0] < 0.5 else first
