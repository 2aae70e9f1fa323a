"""Metrics of forecasts of a number."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Mask
from forwardcheck.evaluation.bootstrap import Figure, pooled_mean
from forwardcheck.evaluation.breaches import christoffersen, kupiec, traffic_light
from forwardcheck.evaluation.daily import daily_measure, is_resolved
from forwardcheck.market.panel import Grid
from forwardcheck.specs.labels import QuantitySpec
from forwardcheck.specs.schema import Spec

ZONES = ("green", "yellow", "red")


class NumberMetrics:
    """Measures one forecaster of a number on any set of its resolved rows."""

    def __init__(self, spec: Spec, name: str, rows: pd.DataFrame) -> None:
        assert spec.number
        self.spec, self.label, self.rows = spec, spec.number, rows[is_resolved(spec, rows)]
        self.measures = list(self.label.measures)
        if self.label.kind == "forward_return" and "volatility" in rows and rows["volatility"].notna().all():
            self.measures.append("qlike")
        if spec.forecasters[name].submitted and self.label.shortfall and not rows["own_shortfall"].any():
            self.measures.remove("tail_loss")

    def __call__(self, chosen: Mask) -> list[Figure]:
        rows, figures = self.rows[chosen], []
        for measure in self.measures:
            daily = daily_measure(self.spec, measure, rows).to_numpy()
            figures.append(pooled_mean(measure, daily, np.arange(len(daily)), self.label.horizon))
        return [*figures, *(self._backtest(rows) if self.label.levels else ())]

    def _backtest(self, rows: pd.DataFrame) -> Iterator[Figure]:
        horizon, rate = self.label.horizon, promised_rate(self.label)
        breaches, (day, days) = breached(self.label, rows), pd.factorize(rows["date"], sort=True)
        yield pooled_mean("breach_rate", breaches, day, horizon)
        table = Grid(rows, days, pd.Index(rows["ticker"].unique().tolist())).spread(pd.Series(breaches))
        apart = table[::horizon]  # outcomes that overlap would breach in runs
        yield Figure("kupiec_p", kupiec(apart, rate))
        yield Figure("christoffersen_p", christoffersen(apart))
        zones: Counter[str] = Counter(traffic_light(own, rate) for own in apart.T if not np.isnan(own).all())
        for zone in ZONES:
            yield Figure(f"basel_{zone}", zones[zone] / zones.total())


def promised_rate(label: QuantitySpec) -> float:
    """The share of outcomes that should lie beyond the quantile of the label's first level."""
    return min(label.levels[0], 1 - label.levels[0])


def breached(label: QuantitySpec, rows: pd.DataFrame) -> Floats:
    """1 where the outcome lay beyond that quantile, in its tail; else 0; NaN without an outcome."""
    realised, quantile = rows["realised"], rows[label.columns[0]]
    beyond = realised < quantile if label.levels[0] <= 0.5 else realised > quantile
    return np.where(realised.notna(), beyond, np.nan)
