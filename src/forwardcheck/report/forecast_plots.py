"""Plots of how forecasts of classes turned out."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.metrics import trailing_values
from forwardcheck.evaluation.tally import Tally
from forwardcheck.forecasters import is_probabilistic
from forwardcheck.report.cast import Cast
from forwardcheck.report.figures import GREY, RED, Gallery, Plot, date_ticks, frame, percent_ticks
from forwardcheck.results.latest_day import reads_as
from forwardcheck.results.wording import metric_name

MIN_BAND_ROWS = 10
WINDOW = 63
FEWEST_DAYS = 5
Tallies = dict[str, Tally]


def quality_plots(gallery: Gallery, assessment: Assessment, cast: Cast, prefix: str) -> list[Plot]:
    """Each is left out until it has something to show."""
    event, tallies, plots = assessment.spec.event, _tallies(assessment, cast), []
    if all(len(tally.days) < FEWEST_DAYS for tally in tallies.values()):
        return []
    if any(_bands(tally)[0].size for tally in _stating_chances(assessment, tallies).values()):
        caption = (
            f"How often {event} followed a stated probability, in bins of {MIN_BAND_ROWS} rows or more. "
            "Below the diagonal, a forecaster overstates the risk."
        )
        plots.append(gallery.draw(f"{prefix}-reliability", caption, partial(_reliability, assessment, cast)))
    if any(tally.event.any() and not tally.event.all() for tally in tallies.values()):
        caption = f"Going down each ranking: the share of {event} caught, and how often a warning was right."
        paint = partial(_precision_recall, assessment, cast)
        plots.append(gallery.draw(f"{prefix}-precision-recall", caption, paint))
    return plots


def over_time_plot(gallery: Gallery, assessment: Assessment, cast: Cast, prefix: str) -> list[Plot]:
    spec, tallies = assessment.spec, _tallies(assessment, cast)
    days = min((len(tally.days) for tally in tallies.values()), default=0)
    if len(spec.universe.tickers) == 1:
        if days < FEWEST_DAYS or not _stating_chances(assessment, tallies):
            return []
        caption = f"Shaded days were followed by {spec.event}."
        return [gallery.draw(f"{prefix}-over-time", caption, partial(_chance_over_time, assessment, cast))]
    if days < WINDOW + FEWEST_DAYS:
        return []
    caption = f"Each forecaster over the last {WINDOW} days whose outcomes were known. Higher is better."
    return [gallery.draw(f"{prefix}-over-time", caption, partial(_metric_over_time, assessment, cast))]


def _tallies(assessment: Assessment, cast: Cast) -> Tallies:
    found = assessment.tallies
    return {key: found[key] for key in cast if key in found and len(found[key].days)}


def _stating_chances(assessment: Assessment, tallies: Tallies) -> Tallies:
    entries, rows = assessment.spec.forecasters, assessment.by_forecaster
    return {key: tally for key, tally in tallies.items() if is_probabilistic(entries[key], rows[key])}


def _line(assessment: Assessment, cast: Cast, key: str) -> dict[str, Any]:
    is_score = reads_as(assessment.spec.forecasters[key], assessment.by_forecaster[key]) == "score"
    return cast[key].line | ({"label": f"{cast[key].name} (a score)"} if is_score else {})


def _bands(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """Each bin's mean stated probability, and how often the event followed."""
    rows, chance, events = (tally.sums[f"band_{part}"].sum(axis=0) for part in ("rows", "chance", "events"))
    shown = rows >= MIN_BAND_ROWS
    return chance[shown] / rows[shown], events[shown] / rows[shown]


def _precision_recall(assessment: Assessment, cast: Cast, figure: Figure) -> None:
    axes, tallies = figure.subplots(), _tallies(assessment, cast)
    for key, tally in tallies.items():
        if assessment.spec.forecasters[key].kind == "base_rate":
            continue
        events, others = tally.ranked()
        recall, precision = events.cumsum() / events.sum(), events.cumsum() / (events + others).cumsum()
        if len(recall) <= 2:  # a yes-or-no rule is one point, and a line would promise those in between
            axes.plot(recall[0], precision[0], "o", color=cast[key].colour, label=cast[key].name)
        else:
            shown = np.unique(np.searchsorted(recall, np.linspace(0.004, 1, 250)).clip(max=len(recall) - 1))
            axes.plot(recall[shown], precision[shown], **cast[key].line)
    axes.axhline(next(iter(tallies.values())).event.mean(), color=GREY, linestyle=":", label="Chance")
    axes.set(title="Precision", xlabel="Recall", xlim=(0, 1), ylim=(0, None))
    percent_ticks(axes.xaxis, 5)
    percent_ticks(axes.yaxis, 5)
    frame(figure, axes, bottom=0.48)


def _reliability(assessment: Assessment, cast: Cast, figure: Figure) -> None:
    axes = figure.subplots()
    for key, tally in _stating_chances(assessment, _tallies(assessment, cast)).items():
        axes.plot(*_bands(tally), marker="o", ms=4, **_line(assessment, cast, key))
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="Calibrated")
    axes.set(title="What followed", xlabel="What was stated", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    percent_ticks(axes.xaxis, 6)
    percent_ticks(axes.yaxis, 6)
    frame(figure, axes, bottom=0.48)


def _metric_over_time(assessment: Assessment, cast: Cast, figure: Figure) -> None:
    axes, metric, tallies = figure.subplots(), assessment.spec.study.metric, _tallies(assessment, cast)
    for key, tally in (_stating_chances(assessment, tallies) if metric == "brier_skill" else tallies).items():
        axes.plot(tally.days[WINDOW - 1 :], trailing_values(tally, WINDOW)[metric], **cast[key].line)
    axes.set_title(metric_name(metric))
    date_ticks([axes])
    frame(figure, axes)


def _chance_over_time(assessment: Assessment, cast: Cast, figure: Figure) -> None:
    event, axes = assessment.spec.event, figure.subplots()
    tallies = _stating_chances(assessment, _tallies(assessment, cast))
    for key in tallies:
        rows = assessment.by_forecaster[key]
        axes.plot(rows["date"], rows[f"p_{event}"], linewidth=1, **_line(assessment, cast, key))
    first = next(iter(tallies.values()))
    axes.vlines(first.dates[first.event], 0, 1, color=RED, alpha=0.14, lw=1.5)
    axes.set(title=f"Probability of {event}", ylim=(0, 1))
    percent_ticks(axes.yaxis, 6)
    date_ticks([axes])
    frame(figure, axes)
