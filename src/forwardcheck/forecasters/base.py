"""The protocol that models and baselines share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.labels.base import Label
from forwardcheck.specs.fields import Part
from forwardcheck.specs.labels import FAMILIES
from forwardcheck.specs.schema import ForecasterSpec

ROW_OPTIONS = ("prune", "winsorise", "signed_log", "balanced", "smote")


@dataclass(frozen=True)
class Rows:
    """Ticker-days to learn from or to forecast, in date order. Their reader's features are finite."""

    history: Mapping[str, Floats]  # feature -> days x tickers, with NaN gaps, ending on the last row's day
    days: pd.DatetimeIndex
    tickers: pd.Index  # differs between runs: keep per-ticker state by name, not by position
    day: Integers  # each row's position in `days`
    column: Integers  # and in `tickers`
    thresholds: Floats  # rows x (classes - 1). A number counts as one class
    label: Label
    outcomes: Floats | None = None  # rows x parts, on training rows only

    def __len__(self) -> int:
        return len(self.day)

    @property
    def classes(self) -> int:
        return int(self.thresholds.shape[1]) + 1

    @property
    def horizon(self) -> int:
        return self.label.spec.horizon

    def matrix(self, features: Sequence[str]) -> Floats:
        return np.column_stack([self.history[feature][self.day, self.column] for feature in features])

    def take(self, which: Integers | Mask) -> "Rows":
        return replace(
            self,
            day=self.day[which],
            column=self.column[which],
            thresholds=self.thresholds[which],
            outcomes=None if self.outcomes is None else self.outcomes[which],
        )


class Forecaster:
    """As in scikit-learn, what `fit` learns goes in attributes that end in an underscore.

    Those attributes are all that is stored, with skops: arrays, bytes, numbers, text, lists and dicts of
    them, and scikit-learn estimators. A row's forecast may read `history` up to that row's day only.
    """

    class Params(Part):
        """A kind's own `params`, with their defaults."""

    inputs: ClassVar[tuple[str, ...] | None] = None  # features that the kind always reads, and no others
    probabilistic: ClassVar[bool] = True  # False for a rule, whose probabilities are only 0 and 1
    labels: ClassVar[tuple[str, ...]] = FAMILIES  # the kinds of label that it can forecast
    ignores: ClassVar[tuple[str, ...]] = ()  # those of ROW_OPTIONS that mean nothing to it, and are refused
    slow_to_fit: ClassVar[bool] = False  # its fits are cached even when it is a baseline
    slow_to_store: ClassVar[bool] = False  # it learns hundreds of objects, which skops writes one by one
    needs_extra: ClassVar[tuple[str, str] | None] = None  # (the package's extra, a module that it installs)

    def __init__(self, spec: ForecasterSpec, features: Sequence[str], seed: int) -> None:
        self.spec = spec
        self.features = tuple(features if self.inputs is None else self.inputs)
        self.seed = seed
        self.params: Any = self.Params(**spec.params)
        self.consulted: dict[str, Forecaster] = {}

    @property
    def consults(self) -> tuple[str, ...]:
        """Names of the spec's other forecasters that this one reads. `build` puts them in `consulted`."""
        return ()

    def fit(self, rows: Rows, y: Integers) -> Self:
        """`y` holds class numbers; a class may be absent from it."""
        return self

    def predict_proba(self, rows: Rows) -> Floats:
        """rows x classes, each row summing to one."""
        raise NotImplementedError

    def columns(self, rows: Rows) -> dict[str, Floats]:
        """More columns of the forecast. `score` replaces the last class's probability as the ranking."""
        return {}
