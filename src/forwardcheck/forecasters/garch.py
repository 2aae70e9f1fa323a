"""GJR-GARCH(1,1) with Student-t shocks, one model a ticker."""

from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from arch import arch_model
from pydantic import Field
from scipy.special import logit, stdtr
from scipy.stats import t as student
from sklearn.linear_model import LogisticRegression

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.base import ROW_OPTIONS, Forecaster, Rows
from forwardcheck.forecasters.numbers import asked
from forwardcheck.forecasters.recipes import RiskForecaster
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


class Processes(Forecaster):
    class Params(Part):
        min_rows: int = Field(100, ge=30)  # a ticker with fewer takes the pooled parameters

    inputs: ClassVar[tuple[str, ...]] = ("total_return_1",)
    ignores: ClassVar[tuple[str, ...]] = ROW_OPTIONS
    slow_to_fit = True

    def fit(self, rows: Rows, y: Integers) -> Self:
        returns = pd.Series(rows.matrix(self.features)[:, 0], dtype=float)
        found = {
            str(rows.tickers[column]): process
            for column, own in returns.groupby(rows.column)
            if len(own) >= self.params.min_rows and (process := _estimate(own.to_numpy()))
        }
        if not found:
            raise ValueError(f"it converges for no ticker that has min_rows = {self.params.min_rows} rows")
        self.tickers_ = list(found)
        # The last row, which an unknown ticker's position of -1 picks, is the pooled one.
        self.processes_ = np.vstack([*found.values(), np.median(list(found.values()), axis=0)])
        return self

    def tomorrow(self, rows: Rows) -> tuple[Process, Floats]:
        """Each row's process, and the variance that it gives the next day."""
        used, column = np.unique(rows.column, return_inverse=True)
        table = self.processes_[pd.Index(self.tickers_).get_indexer(rows.tickers[used])]
        returns = rows.history[self.features[0]][:, used]
        return Process(*table[column].T), _next_variance(returns, Process(*table.T))[rows.day, column]


class Garch(Processes):
    """A crash is the tail below its threshold."""

    labels = ("next_day_state",)

    def fit(self, rows: Rows, y: Integers) -> Self:
        super().fit(rows, y)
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
        own, variance = self.tomorrow(rows)
        edge = rows.thresholds[:, -1] / own.scale - own.mean
        return np.asarray(stdtr(own.freedom, edge / _t_scale(own, variance)))


class GarchRisk(RiskForecaster, Processes):
    def volatility(self, rows: Rows) -> Floats:
        own, variance = self._over_horizon(rows)
        return np.asarray(own.scale * np.sqrt(variance))

    def one_day(self, rows: Rows) -> dict[str, Floats]:
        label, (own, variance) = asked(rows), self._over_horizon(rows)
        freedom, which = np.unique(own.freedom, return_inverse=True)
        shocks = {column: student.ppf(level, freedom) for level, column in label.quantile_columns.items()}
        if label.shortfall:
            edge = student.ppf(label.shortfall, freedom)
            density = student.pdf(edge, freedom)
            shocks[label.shortfall_column] = -density / label.shortfall * (freedom + edge**2) / (freedom - 1)
        drift = own.mean * np.sqrt(label.horizon)  # it adds up day by day, and the rest with the square root
        spread = _t_scale(own, variance)
        found = {column: own.scale * (drift + spread * shock[which]) for column, shock in shocks.items()}
        return found | {"volatility": own.scale * np.sqrt(variance)}

    def _over_horizon(self, rows: Rows) -> tuple[Process, Floats]:
        """The mean of the variances expected on the horizon's days."""
        own, variance = self.tomorrow(rows)
        persistence, total = (own.after_gain + own.after_loss) / 2 + own.beta, np.zeros(len(rows))
        for _ in range(rows.horizon):
            total += variance
            variance = own.omega + persistence * variance
        return own, total / rows.horizon


def _t_scale(process: Process, variance: Floats) -> Floats:
    """What a t must be multiplied by to have `variance`: its own exceeds one."""
    return np.asarray(np.sqrt(variance * (process.freedom - 2) / process.freedom))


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
