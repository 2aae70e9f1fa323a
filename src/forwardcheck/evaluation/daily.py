"""One forecaster's value of a measure on each day: what a claim compares."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats
from forwardcheck.evaluation.ranking import top_share
from forwardcheck.specs.schema import Spec

TOP_SHARE = 0.05


def daily_measure(spec: Spec, measure: str, rows: pd.DataFrame, modules: Collection[str] = ()) -> pd.Series:
    """The mean over the names of each day on which any outcome is known."""
    resolved, happened = rows["outcome"].notna(), rows["outcome"] == spec.event
    if measure == "top_hits":
        values = _in_daily_top(rows) * happened / TOP_SHARE
    elif measure == "brier":
        values = ((rows[f"p_{spec.event}"].astype(float) - happened) ** 2).where(resolved)
    elif measure == "accuracy":
        values = (rows["predicted"] == rows["outcome"]).astype(float).where(resolved)
    else:
        values = pd.Series(np.nan, rows.index)
    by_day = pd.DataFrame({"value": values, "resolved": resolved}).groupby(rows["date"]).mean()
    return by_day.loc[by_day["resolved"] > 0, "value"]


def _in_daily_top(rows: pd.DataFrame) -> Floats:
    scores, share = rows["score"].fillna(-np.inf).to_numpy(), np.zeros(len(rows))
    for day in rows.groupby("date").indices.values():
        share[day] = top_share(scores[day], TOP_SHARE * len(day))
    return share
