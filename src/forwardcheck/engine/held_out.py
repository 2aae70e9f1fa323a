"""A model's forecasts of rows that it did not learn, and how good they are by the spec's metric."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.model import Model
from forwardcheck.evaluation.daily import daily_measure
from forwardcheck.evaluation.metrics import class_metric
from forwardcheck.forecasters.base import Rows
from forwardcheck.specs.measures import is_loss
from forwardcheck.specs.schema import Spec


@dataclass(frozen=True)
class HeldOut:
    y: Integers
    proba: Floats
    table: pd.DataFrame  # the forecasts' other columns, with `date`, `prior` and `realised`

    @classmethod
    def of(cls, dataset: Dataset, model: Model, rows: Rows, y: Integers) -> "HeldOut":
        proba, columns = model.predict(rows)
        realised = dataset.outcomes[rows.day, rows.column, -1]
        table = pd.DataFrame(columns).assign(date=rows.days[rows.day], prior=model.prior, realised=realised)
        return cls(y, proba, table)

    @classmethod
    def stacked(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        return cls(
            np.concatenate([part.y for part in parts]),
            np.concatenate([part.proba for part in parts]),
            pd.concat([part.table for part in parts], ignore_index=True),
        )

    @property
    def score(self) -> Floats:
        return np.asarray(self.table["score"])

    def merit(self, spec: Spec) -> float:
        """Higher is better, so a loss is negated."""
        metric, table = spec.study.metric, self.table
        if spec.number:
            value = float(daily_measure(spec, metric, table).mean())
            return -value if is_loss(metric) else value
        dates, prior = pd.DatetimeIndex(table["date"]), table["prior"].to_numpy()
        return class_metric(metric, dates, self.y, self.proba, self.score, prior)
