"""Forecast metrics, each with a block-bootstrap interval where it is a function of per-day sums."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.books.performance import METRIC_TYPES
from forwardcheck.evaluation.bootstrap import day_weights, interval
from forwardcheck.evaluation.tally import Tally
from forwardcheck.forecasters import is_probabilistic
from forwardcheck.market.panel import Grid
from forwardcheck.specs.schema import Spec

METRIC_COLUMNS = list(METRIC_TYPES)
# A rule's 0 and 1 are not probabilities, and scoring them as such would flatter every model.
NEED_PROBABILITIES = {"brier", "brier_skill", "brier_all_classes", "ece"}
TOP_COUNTS = (50, 100)
Row = tuple[str, float, float, float]


def forecast_metrics(
    spec: Spec, name: str, rows: pd.DataFrame, tally: Tally, scopes: Mapping[str, pd.Index]
) -> pd.DataFrame:
    """One forecaster's metrics. `rows` are its forecasts with their outcomes; a scope is a set of dates."""
    skipped = set() if is_probabilistic(spec.forecasters[name]) else NEED_PROBABILITIES
    ratios, counts, table = _daily_ratios(spec, rows), _daily_counts(rows), []
    measured: dict[bytes, list[Row]] = {}  # a grade often covers every day
    for scope, dates in scopes.items():
        chosen = np.asarray(tally.days.isin(dates))
        if chosen.tobytes() not in measured:
            measured[chosen.tobytes()] = (
                list(_measure_days(spec, tally, chosen, ratios)) if chosen.any() else []
            )
        counted = counts[counts.index.isin(dates)].sum()
        table += [(name, scope, metric, float(count), np.nan, np.nan) for metric, count in counted.items()]
        table += [(name, scope, *row) for row in measured[chosen.tobytes()] if row[0] not in skipped]
    return pd.DataFrame(table, columns=METRIC_COLUMNS)


def measure(
    metric: str, dates: pd.DatetimeIndex, y: Integers, proba: Floats, score: Floats, prior: Floats
) -> float:
    tally = Tally(dates, y, proba, score, prior, proba.argmax(axis=1))
    return float(point_values(tally, np.ones(len(tally.days), bool))[metric])


def point_values(tally: Tally, chosen: Mask) -> dict[str, Floats]:
    """Exact values on the chosen days: scores are ranked one by one, not in bins."""
    sums = {name: values[chosen].sum(axis=0) for name, values in tally.sums.items()}
    sums["events"], sums["others"] = tally.ranked(chosen[tally.day])
    return _from_sums(sums)


def resampled_values(tally: Tally, chosen: Mask, horizon: int) -> dict[str, Floats]:
    """One value a draw. Forecasters with the same days get the same draws, so differences are paired."""
    weights = np.vstack([np.ones(chosen.sum()), day_weights(int(chosen.sum()), horizon)])
    drawn = _from_sums(
        {name: np.tensordot(weights, values[chosen], 1) for name, values in tally.sums.items()}
    )
    exact = point_values(tally, chosen)
    # The first row is the sample itself, and measures what binning the scores has cost.
    return {name: values[1:] + (exact[name] - values[0]) for name, values in drawn.items()}


def trailing_values(tally: Tally, window: int) -> dict[str, Floats]:
    """One value for each run of `window` days."""
    totals = {name: np.insert(values, 0, 0, axis=0).cumsum(axis=0) for name, values in tally.sums.items()}
    return _from_sums({name: total[window:] - total[:-window] for name, total in totals.items()})


@np.errstate(invalid="ignore", divide="ignore")
def _from_sums(sums: Mapping[str, Floats]) -> dict[str, Floats]:
    confusion, events, others = sums["confusion"], sums["events"], sums["others"]
    actual, called = confusion.sum(axis=-1), confusion.sum(axis=-2)
    right, rows = np.diagonal(confusion, axis1=-2, axis2=-1), actual.sum(axis=-1)
    caught, false_alarms = events.cumsum(axis=-1), others.cumsum(axis=-1)
    positives, negatives = actual[..., -1], rows - actual[..., -1]
    average_precision = np.nansum(events * caught / (caught + false_alarms), axis=-1) / positives
    within_budget = false_alarms <= 0.05 * negatives[..., None]

    def macro(values: Floats) -> Floats:
        return np.asarray(np.nansum(values, axis=-1) / (actual + called > 0).sum(axis=-1))

    return {
        "base_rate": positives / rows,
        "average_precision": average_precision,
        "lift": average_precision * rows / positives,
        "roc_auc": (others * (caught - events / 2)).sum(axis=-1) / (positives * negatives),
        "recall_at_5pct_false_positives": (events * within_budget).sum(axis=-1) / positives,
        "brier": sums["error"] / rows,
        "brier_skill": 1 - sums["error"] / sums["prior_error"],
        "brier_all_classes": sums["class_error"] / rows,
        "ece": np.abs(sums["band_chance"] - sums["band_events"]).sum(axis=-1) / rows,
        "accuracy": right.sum(axis=-1) / rows,
        "precision": right[..., -1] / called[..., -1],
        "recall": right[..., -1] / positives,
        "macro_precision": macro(right / called),
        "macro_recall": macro(right / actual),
        "macro_f1": macro(2 * right / (actual + called)),
    }


def _measure_days(
    spec: Spec, tally: Tally, chosen: Mask, ratios: Mapping[str, pd.DataFrame]
) -> Iterator[Row]:
    draws = resampled_values(tally, chosen, spec.label.horizon)
    for name, value in point_values(tally, chosen).items():
        yield name, float(value), *interval(draws[name])
    weights = day_weights(int(chosen.sum()), spec.label.horizon)
    for name, daily in ratios.items():
        part, whole = daily.reindex(tally.days[chosen]).to_numpy(float).T
        with np.errstate(invalid="ignore", divide="ignore"):
            yield name, part.sum() / whole.sum(), *interval((weights @ part) / (weights @ whole))
    yield from _top_of_ranking(tally, chosen[tally.day])


def _daily_counts(rows: pd.DataFrame) -> pd.DataFrame:
    resolved = rows["outcome"].notna()
    states = {"rows": resolved, "pending": rows["pending"], "unresolved": ~resolved & ~rows["pending"]}
    counts = pd.DataFrame(states).groupby(rows["date"]).sum()
    return counts.assign(days=counts["rows"] > 0)


def _top_of_ranking(tally: Tally, rows: Mask) -> Iterator[Row]:
    """Precision among the highest scores. Ties at the edge count by their share, never by their order."""
    events, others = tally.ranked(rows)
    ranked, caught = np.r_[0, (events + others).cumsum()], np.r_[0, events.cumsum()]
    decile = np.interp(ranked[-1] / 10, ranked, caught)
    values = {
        "top_decile_precision": decile / (ranked[-1] / 10),
        "top_decile_recall": decile / (caught[-1] or np.nan),
    }
    for count in (count for count in TOP_COUNTS if count <= ranked[-1]):
        values[f"precision_at_{count}"] = np.interp(count, ranked, caught) / count
        top = rows & (tally.rank < np.searchsorted(ranked, count))
        values[f"days_behind_top_{count}"] = len(np.unique(tally.day[top]))
    return ((name, float(value), np.nan, np.nan) for name, value in values.items())


def _daily_ratios(spec: Spec, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Metrics that need more than a tally holds, each as a numerator and a denominator per day."""
    days = pd.DatetimeIndex(rows["date"].unique()).sort_values()
    grid = Grid(rows, days, rows["ticker"].cat.categories)
    event = grid.spread(rows["outcome"] == spec.event) == 1
    alert = np.pad(grid.spread(rows["predicted"] == spec.event) == 1, [(1, 1), (0, 0)])
    in_advance = alert[:-2] | alert[1:-1]

    def daily(part: Floats | Mask, whole: Floats | Mask) -> pd.DataFrame:
        return pd.DataFrame({"part": np.nansum(part, axis=1), "whole": np.nansum(whole, axis=1)}, days)

    ratios = {
        "event_recall": daily(event & (in_advance | alert[2:]), event),
        "event_recall_in_advance": daily(event & in_advance, event),
    }
    if "severity" in rows and rows["severity"].notna().any():
        realised = rows["realised"]
        error = grid.spread((realised - rows["severity"]).abs())
        covered = grid.spread(realised.between(rows["severity_low"], rows["severity_high"]))
        ratios["severity_coverage"] = daily(covered, ~np.isnan(error))
        ratios["severity_error"] = daily(error, ~np.isnan(error))
    return ratios
