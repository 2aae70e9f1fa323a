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
from forwardcheck.market.panel import Grid
from forwardcheck.specs.schema import Spec


def forecast_metrics(
    spec: Spec, name: str, rows: pd.DataFrame, scopes: Mapping[str, Mask], tally: Tally | None = None
) -> pd.DataFrame:
    """`rows` are forecasts with their outcomes. Their `tally`, if there is one already, saves work."""
    resolved, pending = is_resolved(spec, rows), rows["pending"].to_numpy(bool)
    measure = NumberMetrics(spec, name, rows) if spec.number else ClassMetrics(spec, name, rows, tally)
    measured: dict[bytes, list[Figure]] = {}  # a grade often covers every row
    day, by_scope = pd.factorize(rows["date"])[0], {}
    for scope, chosen in scopes.items():
        scored = chosen & resolved
        if (key := scored.tobytes()) not in measured:
            measured[key] = measure(chosen[resolved]) if scored.any() else []
        counted = {
            "rows": scored,
            "pending": chosen & pending,
            "unresolved": chosen & ~resolved & ~pending,
            "days": np.bincount(day[scored]),
        }
        counts = [Figure(metric, int(np.count_nonzero(each))) for metric, each in counted.items()]
        by_scope[scope] = [*counts, *measured[key]]
    return metric_table(name, by_scope)


def given_rows(due: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The `date` and `grade` of a forecaster's own forecasts, of the cells (days x tickers) that were due."""
    given = Grid(rows, due.index, due.columns).read(due.to_numpy(), absent=False)
    if "own" in rows:
        given &= ~rows["own"].eq(False).fillna(False).to_numpy(bool)
    return rows.filter(["date", "grade"])[given]


def coverage(due: pd.DataFrame, given: pd.DataFrame, days: pd.Index) -> float:
    """The share of the cells due on `days` that were given."""
    wanted = np.count_nonzero(due.to_numpy()[due.index.isin(days)])
    return float(given["date"].isin(days).sum() / (wanted or np.nan))


def metric_table(subject: str, by_scope: Mapping[str, list[Figure]]) -> pd.DataFrame:
    rows = [(subject, scope, *figure) for scope, figures in by_scope.items() for figure in figures]
    return pd.DataFrame(rows, columns=list(METRIC_TYPES)).astype(METRIC_TYPES)
