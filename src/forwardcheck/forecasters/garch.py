"""GJR-GARCH(1,1) with Student-t shocks, one model a ticker. A crash is the tail below its threshold."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from arch import arch_model
from pydantic import Field
from scipy.special import logit, stdtr
from sklearn.linear_model import LogisticRegression

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.base import ROW_OPTIONS, Forecaster, Rows
from forwardcheck.labels.next_day_state import CRASH, HIGH_VOL
from forwardcheck.specs.fields import Part

EDGE = 1e-9


class Process(NamedTuple):
    """One value a ticker. All but `scale` describe returns divided by it, so no unit of returns matters."""

    scale: Floats
    mean: Floats
    omega: Floats
    after_gain: Floats  # alpha
    after_loss: Floats  # alpha + gamma
    beta: Floats
    freedom: Floats


class Garch(Forecaster):
    class Params(Part):
        min_rows: int = Field(100, ge=30)  # a ticker with fewer takes the pooled parameters

    inputs = ("total_return_1",)
    labels = ("next_day_state",)
    ignores = ROW_OPTIONS

    def fit(self, rows: Rows, y: Integers) -> Self:
        returns = pd.Series(rows.matrix(self.features)[:, 0], dtype=float)
        found = {
            str(rows.tickers[name]): process
            for name, own in returns.groupby(rows.column)
            if len(own) >= self.params.min_rows and (process := _estimate(own.to_numpy()))
        }
        if not found:
            raise ValueError(f"it converges for no ticker that has min_rows = {self.params.min_rows} rows")
        self.tickers_ = list(found)
        # The last row, which an unknown ticker's position of -1 picks, is the pooled one.
        self.processes_ = np.vstack([*found.values(), np.median(list(found.values()), axis=0)])
        spared = y != CRASH
        self.wide_ = LogisticRegression(solver="newton-cholesky").fit(
            _odds(self._crash(rows)[spared]), y[spared] == HIGH_VOL
        )
        return self

    def predict_proba(self, rows: Rows) -> Floats:
        """The process knows no daily range, so what is no crash is shared out as it was in training."""
        crash = self._crash(rows)
        return np.column_stack([(1 - crash[:, None]) * self.wide_.predict_proba(_odds(crash)), crash])

    def _crash(self, rows: Rows) -> Floats:
        used, column = np.unique(rows.column, return_inverse=True)
        table = self.processes_[pd.Index(self.tickers_).get_indexer(rows.tickers[used])]
        returns = rows.history[self.features[0]][:, used]
        variance = _next_variance(returns, Process(*table.T))[rows.day, column]
        own = Process(*table[column].T)
        spread = np.sqrt(variance * (own.freedom - 2) / own.freedom)  # a t's variance exceeds one
        return np.asarray(stdtr(own.freedom, (rows.thresholds[:, -1] / own.scale - own.mean) / spread))


def _estimate(returns: Floats) -> list[float] | None:
    """The fields of a `Process`, or None where the search fails."""
    if not (scale := float(returns.std())):
        return None
    model = arch_model(returns / scale, p=1, o=1, q=1, dist="t", rescale=False)
    fitted = model.fit(disp="off", show_warning=False)
    mean, omega, alpha, gamma, beta, freedom = fitted.params
    # The optimiser sometimes reports success from far away: no stock drifts by a deviation a day.
    if fitted.convergence_flag or not abs(mean) < 1:
        return None
    return [scale, mean, omega, max(alpha, 0), max(alpha + gamma, 0), beta, freedom]


def _next_variance(returns: Floats, process: Process) -> Floats:
    """days x tickers: the variance of the day after, given that day's own return. A gap changes nothing."""
    shocks = returns / process.scale - process.mean
    news = process.omega + np.where(shocks < 0, process.after_loss, process.after_gain) * shocks**2
    variance, ahead = np.ones(returns.shape[1]), np.empty(returns.shape)
    for day, today in enumerate(news):
        variance = ahead[day] = np.where(np.isnan(today), variance, today + process.beta * variance)
    return ahead


def _odds(crash: Floats) -> Floats:
    return np.asarray(logit(crash.clip(EDGE, 1 - EDGE)))[:, None]
