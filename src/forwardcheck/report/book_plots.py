"""Equity, drawdown and exposure of a spec's books."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.report.figures import GREY, INK, Gallery, Plot, date_ticks, legend_below, styles
from forwardcheck.specs.book_ids import BENCHMARK, MATCHED, book_id, equal_weight_id, is_tradable


def book_plot(gallery: Gallery, assessment: Assessment, name: str, prefix: str) -> Plot:
    fill = assessment.spec.books[name].fills[0]
    caption = f"The {name} book of each forecaster, after costs, filled at the {fill.replace('_', ' ')}"
    caption += "." if is_tradable(equal_weight_id(fill)) else ", which is not tradable."
    return gallery.draw(f"{prefix}-book-{name}", caption, partial(_curves, assessment, name, fill), True, 3.3)


def _curves(assessment: Assessment, book: str, fill: str, figure: Figure) -> None:
    spec, books = assessment.spec, dict(list(assessment.books.groupby("book")))
    first = next(iter(assessment.by_forecaster))
    lines: dict[str, Any] = {
        book_id(book, name, fill): {"label": name} | style for name, style in styles(spec).items()
    } | {
        equal_weight_id(fill): {"label": "equal weight", "color": GREY},
        book_id(book, first, fill) + MATCHED: {
            "label": f"equal weight at {first}'s exposure",
            "color": GREY,
            "ls": ":",
        },
        BENCHMARK: {"label": spec.benchmark, "color": INK},
    }
    equity, drawdown, exposure = figure.subplots(1, 3, width_ratios=[1.4, 1, 1])
    for key, style in lines.items():
        if (rows := books.get(key)) is not None:
            wealth = (1 + rows["return"]).cumprod()
            equity.plot(rows["date"], wealth - 1, lw=1.1, **style)
            drawdown.plot(rows["date"], wealth / np.maximum(wealth.cummax(), 1) - 1, lw=0.9, **style)
            exposure.plot(rows["date"], rows["exposure"].rolling(5, min_periods=1).mean(), lw=0.9, **style)
    for axes, title in ((equity, "Total return"), (drawdown, "Drawdown"), (exposure, "Exposure, 5-day mean")):
        axes.set_title(title)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    exposure.set_ylim(0, 1.03)
    date_ticks([equity, drawdown, exposure])
    legend_below(figure, equity, 5)
