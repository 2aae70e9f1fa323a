"""Small linear models that know the label's thresholds, and so need not learn them from the classes."""

from typing import Self

import numpy as np
from pydantic import Field
from scipy.stats import logistic
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.forecasters.base import ROW_OPTIONS, Forecaster, Rows
from forwardcheck.labels.next_day_state import CRASH, HIGH_VOL
from forwardcheck.specs.fields import Part, Share

LEAST_VOLATILITY = 0.01  # a pinned price would otherwise be an outlier without bound
LEAST_THRESHOLD = 1e-4


class VolatilityRegression(Forecaster):
    """Regresses log volatility. A class's probability is the share of the errors that would land in it."""

    class Params(Part):
        shrinkage: float = Field(0.0, ge=0)  # the ridge penalty per row, on standardised features
        interval: Share = 0.8  # how often the outcome should lie between severity_low and severity_high

    labels = ("forward_volatility",)
    ignores = ROW_OPTIONS

    def fit(self, rows: Rows, y: Integers) -> Self:
        assert rows.outcomes is not None
        x, target = rows.matrix(self.features).astype(float), _log(rows.outcomes[:, -1])
        self.estimator_ = make_pipeline(StandardScaler(), Ridge(self.params.shrinkage * len(rows)))
        errors = target - self.estimator_.fit(x, target).predict(x)
        # A logistic law with the errors' quartiles: their tails are heavier than a normal's.
        low, self.centre_, high = np.quantile(errors, [0.25, 0.5, 0.75]).tolist()
        self.scale_ = (high - low) / float(logistic.ppf(0.75) - logistic.ppf(0.25))
        self.highest_ = float(target.max())
        return self

    def predict_proba(self, rows: Rows) -> Floats:
        below = logistic.cdf(_log(rows.thresholds), self._median(rows)[:, None], self.scale_)
        return np.asarray(np.diff(below, prepend=0, append=1))

    def columns(self, rows: Rows) -> dict[str, Floats]:
        median = self._median(rows)
        low, high = np.exp(logistic.interval(self.params.interval, median, self.scale_))
        return {"severity": np.exp(median), "severity_low": low, "severity_high": high}

    def _median(self, rows: Rows) -> Floats:
        fitted = self.estimator_.predict(rows.matrix(self.features).astype(float)) + self.centre_
        # In a panic unlike any in training, a line in logs overshoots several times over.
        return np.asarray(fitted.clip(max=self.highest_))


class ThresholdLogistic(Forecaster):
    """Unweighted logistic fits that also read the log size of the ticker's own thresholds.

    With features in logs, they can weigh today's swings against the move that would count as a crash.
    """

    labels = ("next_day_state",)
    ignores = ROW_OPTIONS

    def fit(self, rows: Rows, y: Integers) -> Self:
        # A crash first, as in the label. In one joint fit, wide ranges crowd crashes out on the wildest days.
        x, spared = self._inputs(rows), y != CRASH
        self.crash_, self.wide_ = _logistic(x, ~spared), _logistic(x[spared], y[spared] == HIGH_VOL)
        return self

    def predict_proba(self, rows: Rows) -> Floats:
        x = self._inputs(rows)
        spared, crash = self.crash_.predict_proba(x).T
        return np.column_stack([spared[:, None] * self.wide_.predict_proba(x), crash])

    def _inputs(self, rows: Rows) -> Floats:
        return np.hstack([rows.matrix(self.features), np.log(np.abs(rows.thresholds).clip(LEAST_THRESHOLD))])


def _logistic(x: Floats, happened: Mask) -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky")).fit(x, happened)


def _log(volatility: Floats) -> Floats:
    return np.asarray(np.log(volatility.clip(LEAST_VOLATILITY)))
