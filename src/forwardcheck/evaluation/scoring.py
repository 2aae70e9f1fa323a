"""One forecaster's part of the metrics table. A scope is a set of its rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from forwardcheck.arrays import Mask
from forwardcheck.books.performance import METRIC_TYPES
from forwardcheck.evaluation.bootstrap import Figure
from forwardcheck.evaluation.daily import is_resolved
from forwardcheck.evaluation.metrics import ClassMetrics
from forwardcheck.evaluation.numbers import NumberMetrics
from forwardcheck.evaluation.tally import Tally
from forwardcheck.market.panel import Grid, Panel
from forwardcheck.specs.schema import Spec


def forecast_metrics(
    spec: Spec, name: str, rows: pd.DataFrame, scopes: Mapping[str, Mask], tally: Tally | None = None
) -> pd.DataFrame:
    """`rows` are forecasts with their outcomes. Their `tally`, if there is one already, saves work."""
    resolved, pending = is_resolved(spec, rows), rows["pending"].to_numpy(bool)
    measure = NumberMetrics(spec, name, rows) if spec.number else ClassMetrics(spec, name, rows, tally)
    measured: dict[bytes, list[Figure]] = {}  # a grade often covers every row
    by_scope = {}
    for scope, chosen in scopes.items():
        scored = chosen & resolved
        if (key := scored.tobytes()) not in measured:
            measured[key] = measure(chosen[resolved]) if scored.any() else []
        by_scope[scope] = [
            Figure("rows", scored.sum()),
            Figure("pending", (chosen & pending).sum()),
            Figure("unresolved", (chosen & ~resolved & ~pending).sum()),
            Figure("days", rows["date"][scored].nunique()),
            *measured[key],
        ]
    return metric_table(name, by_scope)


def coverage(panel: Panel, rows: pd.DataFrame, days: pd.Index) -> float:
    """The share of the universe's usable bars on `days` that a forecaster gave its own forecast for."""
    due = (panel.universe & panel.tradable).to_numpy() & panel.days.isin(days)[:, None]
    given = Grid(rows, panel.days, panel.tickers).read(due, absent=False)
    if "own" in rows:
        given &= ~rows["own"].eq(False).fillna(False).to_numpy(bool)
    return float(given.sum() / (due.sum() or np.nan))


def metric_table(subject: str, by_scope: Mapping[str, list[Figure]]) -> pd.DataFrame:
    rows = [(subject, scope, *figure) for scope, figures in by_scope.items() for figure in figures]
    return pd.DataFrame(rows, columns=list(METRIC_TYPES)).astype(METRIC_TYPES)
