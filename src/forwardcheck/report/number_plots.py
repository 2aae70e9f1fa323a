"""Plots of how forecasts of a number turned out."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.numbers import promised_rate
from forwardcheck.report.cast import Cast
from forwardcheck.report.figures import GREY, INK, Gallery, Plot, date_ticks, frame, percent_ticks
from forwardcheck.results import numbers
from forwardcheck.results.latest_day import quantity_name
from forwardcheck.specs.schema import Spec

FEWEST_DAYS = 5
SMOOTHING = 21


def number_plots(gallery: Gallery, assessment: Assessment, cast: Cast, prefix: str) -> Iterator[Plot]:
    spec, label, rows = assessment.spec, assessment.spec.number, numbers.resolved_rows(assessment)
    first = next(iter(rows.values()), None)
    if label is None or first is None or first["date"].nunique() < FEWEST_DAYS:
        return
    names = len(first) / first["date"].nunique()
    if not label.ranked:
        outcome, forecasts = (
            first.groupby("date")["realised"].mean(),
            numbers.daily_means(rows, label.columns[0]),
        )
        caption = "Each day's forecast and what followed it" + (
            ", as means over the names." if names > 1 else "."
        )
        if label.levels and names > 1:  # the mean outcome is not what a name's quantile is meant to bound
            outcome = first.groupby("date")["realised"].quantile(label.levels[0])
            caption = f"The mean forecast, and the {label.levels[0]:.1%} quantile of that day's outcomes."
        yield gallery.draw(
            f"{prefix}-over-time", caption, partial(_over_time, spec, cast, forecasts, outcome)
        )
    if label.levels:
        caption = "The share of all forecasts so far that were breached. Names breach together, on bad days."
        paint = partial(_breaches, cast, numbers.breach_rates(assessment, rows), promised_rate(label))
        yield gallery.draw(f"{prefix}-breaches", caption, paint)
    elif names >= numbers.DECILES:
        caption = f"The rank correlation of scores and outcomes, as a mean of {SMOOTHING} days."
        yield gallery.draw(f"{prefix}-ic", caption, partial(_ic, cast, numbers.rank_ics(assessment, rows)))
        deciles = pd.DataFrame({key: numbers.outcome_by_decile(own) for key, own in rows.items()})
        caption = "Names are sorted into tenths by each day's score. With skill, the bars rise to the right."
        yield gallery.draw(f"{prefix}-deciles", caption, partial(_deciles, spec, cast, deciles))


def _lines(axes: Axes, cast: Cast, daily: pd.DataFrame) -> None:
    for key, member in cast.items():
        if key in daily:
            axes.plot(daily.index, daily[key], lw=1.1, **member.line)
    date_ticks([axes])


def _outcome_ticks(spec: Spec, axes: Axes) -> None:
    if ":" not in spec.label.kind:  # the unit of a user's own label is unknown
        percent_ticks(axes.yaxis, 5)


def _over_time(spec: Spec, cast: Cast, forecasts: pd.DataFrame, outcome: pd.Series, figure: Figure) -> None:
    axes = figure.subplots()
    axes.plot(outcome.index, outcome, ".", ms=2.5, color=GREY, label="Outcome")
    _lines(axes, cast, forecasts)
    axes.set_title(f"Forecast {quantity_name(spec)}, and outcome")
    _outcome_ticks(spec, axes)
    frame(figure, axes)


def _breaches(cast: Cast, rates: pd.DataFrame, promised: float, figure: Figure) -> None:
    axes = figure.subplots()
    _lines(axes, cast, rates)
    axes.axhline(promised, color=INK, lw=0.9, linestyle=":", label="Promised")
    steady = rates.iloc[len(rates) // 8 :].max(axis=None)  # the first days' rates are wild
    axes.set(title="Breach rate so far", ylim=(0, 1.2 * max(steady, promised)))
    percent_ticks(axes.yaxis, 5)
    frame(figure, axes)


def _ic(cast: Cast, daily: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    _lines(axes, cast, daily.rolling(SMOOTHING, min_periods=1).mean())
    axes.axhline(0, color=INK, lw=0.8)
    axes.set_title("Rank IC")
    frame(figure, axes)


def _deciles(spec: Spec, cast: Cast, means: pd.DataFrame, figure: Figure) -> None:
    axes, shown = figure.subplots(), [member for key, member in cast.items() if key in means]
    width = 0.8 / len(shown)
    for place, member in enumerate(shown):
        middles = np.asarray(means.index) - 0.4 + (place + 0.5) * width
        axes.bar(middles, means[member.key], width, color=member.colour, label=member.name)
    axes.set(title="Mean outcome", xlabel="Decile of the score, lowest first", xticks=means.index)
    axes.grid(False, axis="x")
    _outcome_ticks(spec, axes)
    frame(figure, axes, bottom=0.48)
