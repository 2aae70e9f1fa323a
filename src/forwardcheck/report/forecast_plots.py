"""Plots of how forecasts turned out."""

import math
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.metrics import trailing_values
from forwardcheck.evaluation.tally import Tally
from forwardcheck.forecasters import is_probabilistic
from forwardcheck.report.figures import GREY, RED, Gallery, Plot, date_ticks, legend_below, styles
from forwardcheck.results.today import reads_as
from forwardcheck.results.wording import metric_name

MIN_BAND_ROWS = 10
WINDOW = 63


def forecast_plots(gallery: Gallery, assessment: Assessment, prefix: str) -> list[Plot]:
    spec = assessment.spec
    tallies = {name: tally for name, tally in assessment.tallies.items() if len(tally.days)}
    if not tallies:
        return []
    plots = [
        ("precision-recall", f"Precision and recall for {spec.event}. Higher is better.", _precision_recall),
        (
            "reliability",
            f"Forecasts against how often {spec.event} followed, in bins of {MIN_BAND_ROWS} rows or more. "
            "Below the diagonal, a forecaster overstates the risk.",
            _reliability,
        ),
    ]
    if len(spec.universe.tickers) == 1:
        over_time = (
            f"Probability of {spec.event} on each day. Shaded days were followed by it.",
            _chance_over_time,
        )
    else:
        over_time = (
            f"{metric_name(spec.study.metric)} over the trailing {WINDOW} resolved days.",
            _metric_over_time,
        )
    drawn = [
        gallery.draw(f"{prefix}-{n}", caption, partial(paint, assessment, tallies))
        for n, caption, paint in plots
    ]
    return [
        *drawn,
        gallery.draw(
            f"{prefix}-over-time", over_time[0], partial(over_time[1], assessment, tallies), True, 2.9
        ),
        gallery.draw(
            f"{prefix}-confusion",
            "Confusion matrices: what followed (rows) against what was predicted (columns), as "
            "shares of each row.",
            partial(_confusion, assessment, tallies),
            wide=True,
            height=2.2 * math.ceil(len(tallies) / (5 if len(tallies) != 6 else 3)),
        ),
    ]


def _as_read(assessment: Assessment, name: str) -> str:
    return f"{name} (a score)" if reads_as(assessment.spec.forecasters[name]) == "score" else name


def _precision_recall(assessment: Assessment, tallies: dict[str, Tally], figure: Figure) -> None:
    axes, style = figure.subplots(), styles(assessment.spec)
    for name, tally in tallies.items():
        events, others = tally.ranked()
        if not events.any() or assessment.spec.forecasters[name].kind == "base_rate":
            continue
        recall, precision = events.cumsum() / events.sum(), events.cumsum() / (events + others).cumsum()
        if len(recall) == 2:  # a yes-or-no rule is one point, and a line would promise those in between
            axes.plot(recall[0], precision[0], "o", color=style[name]["color"], label=name)
        else:
            shown = np.unique(np.searchsorted(recall, np.linspace(0.004, 1, 250)).clip(max=len(recall) - 1))
            axes.plot(recall[shown], precision[shown], label=name, **style[name])
    axes.axhline(next(iter(tallies.values())).event.mean(), color=GREY, linestyle=":", label="chance")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, None))
    legend_below(figure, axes)


def _reliability(assessment: Assessment, tallies: dict[str, Tally], figure: Figure) -> None:
    axes, style = figure.subplots(), styles(assessment.spec)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="calibrated")
    for name, tally in tallies.items():
        if is_probabilistic(assessment.spec.forecasters[name]):
            rows, chance, events = (
                tally.sums[f"band_{part}"].sum(axis=0) for part in ("rows", "chance", "events")
            )
            shown = rows >= MIN_BAND_ROWS
            axes.plot(
                chance[shown] / rows[shown],
                events[shown] / rows[shown],
                marker="o",
                ms=4,
                label=_as_read(assessment, name),
                **style[name],
            )
    axes.set(
        xlabel="Stated probability, or score",
        ylabel="Observed frequency",
        xlim=(-0.02, 1.02),
        ylim=(-0.02, 1.02),
    )
    legend_below(figure, axes)


def _metric_over_time(assessment: Assessment, tallies: dict[str, Tally], figure: Figure) -> None:
    axes, style, metric = figure.subplots(), styles(assessment.spec), assessment.spec.study.metric
    for name, tally in tallies.items():
        window = min(WINDOW, len(tally.days))
        values = trailing_values(tally, window)[metric]
        axes.plot(
            tally.days[window - 1 :],
            values,
            label=name,
            marker="o" if len(values) == 1 else None,
            **style[name],
        )
    axes.set(ylabel=metric_name(metric))
    date_ticks([axes])
    legend_below(figure, axes, 6)


def _chance_over_time(assessment: Assessment, tallies: dict[str, Tally], figure: Figure) -> None:
    spec, axes, style = assessment.spec, figure.subplots(), styles(assessment.spec)
    first = next(iter(tallies.values()))
    axes.bar(
        first.dates[first.event],
        1,
        pd.Timedelta(days=1.5),
        color=RED,
        alpha=0.18,
        label=f"{spec.event} followed",
    )
    for name, rows in assessment.by_forecaster.items():
        if is_probabilistic(spec.forecasters[name]):
            axes.plot(
                rows["date"],
                rows[f"p_{spec.event}"],
                label=_as_read(assessment, name),
                linewidth=1,
                **style[name],
            )
    axes.set(ylabel=f"Probability of {spec.event}", ylim=(0, 1))
    date_ticks([axes])
    legend_below(figure, axes, 6)


def _confusion(assessment: Assessment, tallies: dict[str, Tally], figure: Figure) -> None:
    classes, rows = assessment.spec.label.classes, round(figure.get_figheight() / 2.2)
    grid = figure.subplots(rows, math.ceil(len(tallies) / rows), squeeze=False).ravel()
    for axes in grid[len(tallies) :]:
        axes.set_visible(False)
    for axes, (name, tally) in zip(grid, tallies.items(), strict=False):
        counts = tally.sums["confusion"].sum(axis=0)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.55 else "black"
            axes.text(
                column,
                row,
                f"{share:.0%}\n{counts[row, column]:,.0f}",
                ha="center",
                va="center",
                size=7,
                color=colour,
            )
        axes.set_xticks(range(len(classes)), classes, size=8)
        axes.set_yticks(range(len(classes)), classes, size=8)
        axes.set_title(name)
        axes.grid(False)
