"""Forecasters of volatility and of a return's tails, from each name's own past. Nothing in them is fitted."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from forwardcheck.arrays import Floats
from forwardcheck.forecasters import tails
from forwardcheck.forecasters.base import Rows
from forwardcheck.forecasters.numbers import NumberForecaster, asked
from forwardcheck.market.panel import YEAR
from forwardcheck.specs.labels import QuantitySpec

RETURN, SWING = "total_return_1", "log_swing_1"
MONTH_OLD = "total_return_21"  # read for its gaps alone: a new listing's first returns show no tail
TWO_WEEKS = 10

History = Mapping[str, Floats]


class RiskForecaster(NumberForecaster):
    """Knows how widely a name's returns will spread, and not which way they will go."""

    inputs: ClassVar[tuple[str, ...]] = (RETURN, MONTH_OLD)
    labels = ("forward_volatility", "forward_return")

    @classmethod
    def lacks(cls, label: QuantitySpec) -> str | None:
        if label.kind == "forward_return":
            return None if label.levels else "the value or the rank of a return"
        return "quantiles of a volatility" if label.levels else None

    def volatility(self, rows: Rows) -> Floats:
        """Of one day's return, on average over the horizon."""
        raise NotImplementedError

    def one_day(self, rows: Rows) -> dict[str, Floats]:
        """The label's quantiles and shortfall of one day's return, and its `volatility`."""
        raise NotImplementedError

    def numbers(self, rows: Rows) -> dict[str, Floats]:
        label = asked(rows)
        if not label.levels:
            return {label.columns[0]: self.volatility(rows) * np.sqrt(YEAR)}
        daily = self.one_day(rows)
        over_horizon = {column: daily[column] * np.sqrt(label.horizon) for column in label.columns}
        return over_horizon | {"volatility": daily["volatility"] * np.sqrt(YEAR)}


class Recipe(RiskForecaster):
    def outlook(self, history: History, side: int) -> tails.Outlook:
        """Of the returns times `side`: with -1, the lower tail is that of the gains."""
        raise NotImplementedError

    def spread(self, outlook: tails.Outlook, horizon: int) -> Floats:
        return outlook.volatility

    def volatility(self, rows: Rows) -> Floats:
        history, cells = self._own_history(rows)
        return np.asarray(self.spread(self.outlook(history, 1), rows.horizon)[cells])

    def one_day(self, rows: Rows) -> dict[str, Floats]:
        label, (history, cells) = asked(rows), self._own_history(rows)
        losses, gains = self.outlook(history, 1), self.outlook(history, -1)
        found = {"volatility": losses.volatility[cells]}
        for level, column in label.quantile_columns.items():
            quantile = losses.value_at_risk(level) if level <= 0.5 else -gains.value_at_risk(1 - level)
            found[column] = quantile[cells]
        if label.shortfall:
            found[label.shortfall_column] = losses.shortfall(label.shortfall)[cells]
        return found

    def _own_history(self, rows: Rows) -> tuple[History, tuple[np.ndarray, np.ndarray]]:
        """The features of the rows' tickers alone, and the rows' places in them."""
        used, column = np.unique(rows.column, return_inverse=True)
        return {name: rows.history[name][:, used] for name in self.features}, (rows.day, column)


class Historical(Recipe):
    def outlook(self, history: History, side: int) -> tails.Outlook:
        return tails.historical(side * history[RETURN])


class RiskMetrics(Recipe):
    def outlook(self, history: History, side: int) -> tails.Outlook:
        return tails.riskmetrics(side * history[RETURN])


class SwingBlend(Recipe):
    """The model of the portfolio report."""

    inputs = (RETURN, MONTH_OLD, SWING)

    def outlook(self, history: History, side: int) -> tails.Outlook:
        return tails.challenger(side * history[RETURN], np.exp(history[SWING]), fell=history[RETURN] < 0)

    def spread(self, outlook: tails.Outlook, horizon: int) -> Floats:
        assert isinstance(outlook, tails.Challenger)
        return outlook.month_volatility if horizon > TWO_WEEKS else outlook.volatility
