"""Metrics of classes, each with a block-bootstrap interval where it is a function of per-day sums."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.books import alerts
from forwardcheck.books.ranks import top_share
from forwardcheck.evaluation.bootstrap import Figure, day_weights, interval, pooled_mean
from forwardcheck.evaluation.tally import Tally
from forwardcheck.forecasters import is_probabilistic
from forwardcheck.market.panel import Grid
from forwardcheck.specs.schema import Spec

# A rule's 0 and 1 are not probabilities, and scoring them as such would flatter every model.
NEED_PROBABILITIES = {"brier", "brier_skill", "brier_all_classes", "ece"}
NEED_CLASSES = {"accuracy", "precision", "recall", "macro_precision", "macro_recall", "macro_f1"} | {
    "brier_all_classes",
    "event_recall",
    "event_recall_in_advance",
}
TOP_COUNTS = (50, 100)


class ClassMetrics:
    """Measures one forecaster of classes on any set of its resolved rows."""

    def __init__(self, spec: Spec, name: str, rows: pd.DataFrame, tally: Tally | None = None) -> None:
        entry = spec.forecasters[name]
        self.horizon, self.tally = spec.label.horizon, tally or Tally.of(spec, rows)
        self.ratios = _ratios(spec, rows)[rows["outcome"].notna().to_numpy()]
        self.skipped = set() if is_probabilistic(entry, rows) else set(NEED_PROBABILITIES)
        if entry.submitted and not ("own_class" in rows and rows["own_class"].eq(True).any()):
            self.skipped |= NEED_CLASSES

    def __call__(self, chosen: Mask) -> list[Figure]:
        tally = self.tally.only(chosen)
        exact = point_values(tally)
        draws = resampled_values(tally, exact, self.horizon)
        figures = [Figure(name, float(value), *interval(draws[name])) for name, value in exact.items()]
        for name, values in self.ratios[chosen].items():
            figures.append(pooled_mean(str(name), values.to_numpy(), tally.day, self.horizon))
        if "alert_precision" in self.ratios:
            figures.append(Figure("alerts", self.ratios.loc[chosen, "alert_precision"].count()))
        return [each for each in [*figures, *_top_of_ranking(tally)] if each.metric not in self.skipped]


def class_metric(
    metric: str, dates: pd.DatetimeIndex, y: Integers, proba: Floats, score: Floats, prior: Floats
) -> float:
    tally = Tally(dates, y, proba, score, prior, proba.argmax(axis=1))
    return float(point_values(tally)[metric])


def point_values(tally: Tally) -> dict[str, Floats]:
    """Exact values: scores are ranked one by one, not in bins."""
    sums = {name: values.sum(axis=0) for name, values in tally.sums.items()}
    sums["events"], sums["others"] = tally.ranked()
    return _from_sums(sums)


def resampled_values(tally: Tally, exact: Mapping[str, Floats], horizon: int) -> dict[str, Floats]:
    """One value a draw, around the `exact` ones. The same days get the same draws: differences are paired."""
    days = len(tally.days)
    weights = np.vstack([np.ones(days), day_weights(days, horizon)])
    drawn = _from_sums({name: np.tensordot(weights, values, 1) for name, values in tally.sums.items()})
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


def _top_of_ranking(tally: Tally) -> Iterator[Figure]:
    """Precision among the highest scores."""
    rows, events = len(tally.y), tally.event.sum()
    caught = top_share(tally.score, rows / 10) @ tally.event
    yield Figure("top_decile_precision", float(caught / (rows / 10)))
    yield Figure("top_decile_recall", float(caught / (events or np.nan)))
    for count in (count for count in TOP_COUNTS if count <= rows):
        share = top_share(tally.score, count)
        yield Figure(f"precision_at_{count}", float(share @ tally.event / count))
        yield Figure(f"days_behind_top_{count}", len(np.unique(tally.day[share > 0])))


def _ratios(spec: Spec, rows: pd.DataFrame) -> pd.DataFrame:
    """Metrics that need more than a tally holds, each as a value for the rows that it is the mean of."""
    event = (rows["outcome"] == spec.event).to_numpy()
    day, days = pd.factorize(rows["date"], sort=True)
    column, tickers = pd.factorize(rows["ticker"])
    called = Grid(rows, days, tickers).spread(rows["predicted"] == spec.event) == 1
    padded = np.pad(called, [(1, 1), (0, 0)])
    before, same_day, after = (padded[day + shift, column] for shift in range(3))
    ratios = {
        "event_recall": np.where(event, before | same_day | after, np.nan),
        "event_recall_in_advance": np.where(event, before | same_day, np.nan),
    }
    if spec.gate_quantile:
        ratios["alert_precision"] = np.where(alerts(rows), event, np.nan)
    if "severity" in rows and rows["severity"].notna().any():
        error = (rows["realised"] - rows["severity"]).abs().to_numpy(float)
        covered = rows["realised"].between(rows["severity_low"], rows["severity_high"])
        ratios["severity_coverage"] = np.where(np.isnan(error), np.nan, covered)
        ratios["severity_error"] = error
    return pd.DataFrame(ratios)
