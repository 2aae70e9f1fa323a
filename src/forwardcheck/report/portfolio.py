"""The page of a portfolio's risk report."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from forwardcheck.portfolio.review import Review
from forwardcheck.report.figures import GREY, MODEL_COLOURS, Gallery, legend_below
from forwardcheck.report.files import write_page
from forwardcheck.report.pages import render

BARS = 20
LABELLED = 40  # names on the correlation map, beyond which their labels would overlap


def write_portfolio(review: Review, name: str, out: Path) -> None:
    summary, gallery = review.summary, Gallery(review.summary["simulated"])
    measured = [row for row in summary["holdings"] if row["ticker"] in review.correlation]
    if len(measured) > 1:
        largest = sorted(measured, key=lambda row: -abs(row["risk_share"]))[:BARS]
        caption = f"The {len(largest)} largest shares of risk, beside each holding's weight."
        gallery.draw("risk-shares", caption, partial(_risk_shares, largest), height=4.6)
        caption = (
            "Correlation of daily returns, with similar holdings side by side. A dark block moves as one."
        )
        gallery.draw("correlation", caption, partial(_correlation, review.correlation), height=4.6)
    page = render(
        "portfolio.html",
        it=summary,
        name=name,
        plots=gallery.plots,
        order=list(review.correlation) if len(measured) > LABELLED else [],
        simulated=summary["simulated"],
    )
    write_page(page, out)


def _risk_shares(rows: list[dict[str, Any]], figure: Figure) -> None:
    axes, places = figure.subplots(), np.arange(len(rows))
    axes.barh(
        places - 0.2, [row["risk_share"] for row in rows], 0.4, color=MODEL_COLOURS[0], label="share of risk"
    )
    axes.barh(places + 0.2, [row["weight"] for row in rows], 0.4, color=GREY, label="weight")
    axes.set_yticks(places, [row["ticker"] for row in rows], size=8)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.grid(False, axis="y")
    legend_below(figure, axes)


def _correlation(correlation: pd.DataFrame, figure: Figure) -> None:
    axes, names = figure.subplots(), list(correlation) if len(correlation) <= LABELLED else []
    image = axes.imshow(correlation, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
    size = 8 if len(names) <= LABELLED / 2 else 6
    axes.set_xticks(range(len(names)), names, size=size, rotation=90)
    axes.set_yticks(range(len(names)), names, size=size)
    axes.grid(False)
    figure.colorbar(image, shrink=0.7, ticks=[-1, 0, 1])
