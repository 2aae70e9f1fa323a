"""Return, drawdown and exposure of a spec's books."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.report.cast import Cast
from forwardcheck.report.figures import GREY, INK, Gallery, Plot, date_ticks, frame, percent_ticks
from forwardcheck.specs.book_ids import BENCHMARK, MATCHED, book_id, equal_weight_id

FEWEST_DAYS = 5
Curves = list[tuple[pd.DataFrame, dict[str, Any]]]  # a book's days, and the style of its line


def book_plots(gallery: Gallery, assessment: Assessment, cast: Cast, book: str, prefix: str) -> list[Plot]:
    fill, first = assessment.spec.books[book].fills[0], next(iter(cast.values()))
    styles: dict[str, dict[str, Any]] = {
        book_id(book, key, fill): member.line for key, member in cast.items()
    }
    styles |= {
        equal_weight_id(fill): {"label": "Equal weight", "color": GREY},
        book_id(book, first.key, fill) + MATCHED: {"label": "Matched equal weight", "color": GREY, "ls": ":"},
        BENCHMARK: {"label": assessment.spec.benchmark, "color": INK},
    }
    books = dict(list(assessment.books.groupby("book")))
    curves = [(books[key], style) for key, style in styles.items() if len(books.get(key, ())) >= FEWEST_DAYS]
    if not curves:
        return []
    name, matched = f"{prefix}-book-{book}", f"Matched equal weight holds as much as {first.name} has held."
    return [
        gallery.draw(name, f"After costs. {matched}", partial(_returns, curves)),
        gallery.draw(f"{name}-risk", "The same books, in the same colours.", partial(_risks, curves)),
    ]


def _returns(curves: Curves, figure: Figure) -> None:
    axes = figure.subplots()
    for rows, style in curves:
        axes.plot(rows["date"].to_numpy(), np.cumprod(1 + rows["return"].to_numpy()) - 1, lw=1.1, **style)
    axes.set_title("Total return")
    percent_ticks(axes.yaxis, 5)
    date_ticks([axes])
    frame(figure, axes)


def _risks(curves: Curves, figure: Figure) -> None:
    drawdown, exposure = figure.subplots(2, sharex=True)
    for rows, style in curves:
        dates, wealth = rows["date"].to_numpy(), np.cumprod(1 + rows["return"].to_numpy())
        drawdown.plot(dates, wealth / np.maximum.accumulate(wealth).clip(min=1) - 1, lw=0.9, **style)
        exposure.plot(dates, rows["exposure"].rolling(5, min_periods=1).mean().to_numpy(), lw=0.9, **style)
    exposure.set_ylim(bottom=0)
    for axes, title in ((drawdown, "Drawdown"), (exposure, "Exposure, five-day mean")):
        axes.set_title(title)
        percent_ticks(axes.yaxis, 3)
    date_ticks([drawdown, exposure])
    frame(figure)
