"""One forecaster's value of a measure on each day: what a claim compares."""

import math
from collections.abc import Collection

import numpy as np
import pandas as pd

from forwardcheck import plugins
from forwardcheck.arrays import Floats, Mask
from forwardcheck.books.ranks import top_share
from forwardcheck.errors import SpecError
from forwardcheck.evaluation import losses
from forwardcheck.market.panel import YEAR
from forwardcheck.specs.labels import QuantitySpec
from forwardcheck.specs.schema import Spec

TOP_SHARE = 0.05
FEWEST_RANKED = 3
LEAST_VOLATILITY = 0.01


def is_resolved(spec: Spec, rows: pd.DataFrame) -> Mask:
    return np.asarray(rows["realised" if spec.number else "outcome"].notna())


def daily_measure(spec: Spec, measure: str, rows: pd.DataFrame, modules: Collection[str] = ()) -> pd.Series:
    """By each day on which any outcome is known. `rows` are one forecaster's, with their outcomes."""
    resolved = is_resolved(spec, rows)
    if ":" in measure:
        return _users_own(measure, rows[resolved], modules)
    if measure == "rank_ic":
        return _rank_correlations(rows[resolved])
    values = number_losses(spec.number, measure, rows) if spec.number else _of_classes(spec, measure, rows)
    by_day = pd.DataFrame({"value": values, "resolved": resolved}, rows.index).groupby(rows["date"]).mean()
    return by_day.loc[by_day["resolved"] > 0, "value"]


def number_losses(label: QuantitySpec, measure: str, rows: pd.DataFrame) -> Floats:
    """One for each row: NaN without an outcome."""

    def column(name: str) -> Floats:
        return np.asarray(rows[name], float)

    realised, quantiles = column("realised"), label.quantile_columns
    if measure == "pinball":
        by_level = [losses.pinball(realised, column(quantiles[level]), level) for level in label.levels]
        return np.asarray(np.mean(by_level, axis=0))
    if measure == "tail_loss":
        assert label.shortfall
        edge, beyond = column(quantiles[label.shortfall]), column(label.shortfall_column)
        return losses.tail_loss(realised, edge, beyond, label.shortfall)
    if measure == "qlike" and label.kind == "forward_return":  # the squared return shows its variance
        return losses.qlike(
            realised**2 * YEAR / label.horizon, column("volatility") ** 2, LEAST_VOLATILITY**2
        )
    if measure == "qlike":
        return losses.qlike(realised**2, column("value").clip(0) ** 2, LEAST_VOLATILITY**2)
    return (realised - column("value")) ** 2


def _of_classes(spec: Spec, measure: str, rows: pd.DataFrame) -> Floats:
    resolved, happened = is_resolved(spec, rows), (rows["outcome"] == spec.event).to_numpy()
    if measure == "top_hits":
        return np.asarray(_in_daily_top(rows) * happened / TOP_SHARE)
    if measure == "brier":
        return np.where(resolved, (rows[f"p_{spec.event}"].to_numpy(float) - happened) ** 2, np.nan)
    if measure == "accuracy":
        return np.where(resolved, rows["predicted"] == rows["outcome"], np.nan)
    return np.full(len(rows), np.nan)


def _rank_correlations(rows: pd.DataFrame) -> pd.Series:
    """Spearman's, of scores and outcomes. One score for every name counts as 0, so that it skips no day."""
    dates = rows["date"]
    ranks = rows[["score", "realised"]].groupby(dates).rank()
    centred = ranks - ranks.groupby(dates).transform("mean")
    sums = (centred**2).assign(both=centred["score"] * centred["realised"], names=1).groupby(dates).sum()
    correlation = sums["both"] / np.sqrt(sums["score"] * sums["realised"])
    return correlation.fillna(0)[sums["names"] >= FEWEST_RANKED]


def _users_own(measure: str, rows: pd.DataFrame, modules: Collection[str]) -> pd.Series:
    """It is handed one day at a time, so it cannot read a later one. NaN leaves a day out."""
    loss, by_day = plugins.load(measure, modules), {}
    advice = "It takes one day's forecasts and returns their loss as a finite number."
    for day, forecasts in rows.groupby("date"):
        try:
            by_day[day] = float(loss(forecasts.copy()))
        except Exception as error:
            failure = f"{type(error).__name__}: {error}"
            raise SpecError(f"Measure {measure} failed on {day:%Y-%m-%d} with {failure}. {advice}") from error
        if math.isinf(by_day[day]):
            raise SpecError(f"Measure {measure} is infinite on {day:%Y-%m-%d}. {advice}")
    return pd.Series(list(by_day.values()), pd.DatetimeIndex(list(by_day), name="date"), float).dropna()


def _in_daily_top(rows: pd.DataFrame) -> Floats:
    scores, share = rows["score"].fillna(-np.inf).to_numpy(), np.zeros(len(rows))
    for day in rows.groupby("date").indices.values():
        share[day] = top_share(scores[day], TOP_SHARE * len(day))
    return share
