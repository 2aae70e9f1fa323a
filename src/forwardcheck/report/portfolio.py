"""The page of a portfolio's risk report."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from forwardcheck.market.panel import YEAR
from forwardcheck.portfolio.backtest import COLUMNS
from forwardcheck.portfolio.outlook import TAIL
from forwardcheck.portfolio.review import Review
from forwardcheck.report.figures import (
    BASELINE_COLOURS,
    GREY,
    MODEL_COLOURS,
    RED,
    Gallery,
    Plot,
    date_ticks,
    legend_below,
)
from forwardcheck.report.files import write_page
from forwardcheck.report.pages import render

RECIPES: dict[str, dict[str, Any]] = {
    "challenger": {"label": "this report", "color": MODEL_COLOURS[0], "linewidth": 1.2, "zorder": 3},
    "riskmetrics": {"label": "RiskMetrics", "color": BASELINE_COLOURS[0], "linewidth": 1, "linestyle": "--"},
    "historical": {"label": "historical", "color": BASELINE_COLOURS[1], "linewidth": 1, "linestyle": "--"},
}
BARS = 20
LABELLED = 40  # names on the correlation map, beyond which their labels would overlap


def write_portfolio(review: Review, name: str, out: Path) -> None:
    page = render(
        "portfolio.html",
        it=review.summary,
        name=name,
        sources=_sources_of_risk(review),
        record=_record(review),
        order=list(review.correlation) if len(review.correlation) > LABELLED else [],
        simulated=review.summary["simulated"],
    )
    write_page(page, out)


def _sources_of_risk(review: Review) -> list[Plot]:
    gallery = Gallery(review.summary["simulated"])
    sharing = [row for row in review.summary["holdings"] if row["risk_share"]]
    if len(sharing) > 1:
        largest = sorted(sharing, key=lambda row: -abs(row["risk_share"]))[:BARS]
        caption = (
            f"The {len(largest)} largest shares of the forecast volatility. A hedge's share is negative."
        )
        gallery.draw("risk-shares", caption, partial(_risk_shares, largest), height=4.2)
        caption = (
            "The past year's correlations, with similar holdings side by side. A dark block moves as one."
        )
        gallery.draw("correlation", caption, partial(_correlation, review.correlation), height=4.2)
    return gallery.plots


def _record(review: Review) -> list[Plot]:
    gallery, days = Gallery(review.summary["simulated"]), review.backtest
    if len(days):
        caption = "Each day's 99% VaR, and the next day's return, over the last two years at most."
        gallery.draw("breaches", caption, partial(_breaches, days.tail(2 * YEAR)))
        caption = "Breaches so far, on all days. A right VaR follows the grey line, without steps."
        gallery.draw("breach-count", caption, partial(_breach_count, days))
    return gallery.plots


def _breaches(days: pd.DataFrame, figure: Figure) -> None:
    axes, breached = figure.subplots(), days[days["return"] < days["var_99"]]
    axes.plot(days["date"], days["return"], ".", color=GREY, markersize=2.5, alpha=0.6)
    for name, column in COLUMNS.items():
        axes.plot(days["date"], days[column], **RECIPES[name])
    axes.plot(breached["date"], breached["return"], "o", color=RED, markersize=4, label="breach", zorder=4)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    date_ticks([axes])
    legend_below(figure, axes, columns=4)


def _breach_count(days: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    for name, column in COLUMNS.items():
        axes.plot(days["date"], (days["return"] < days[column]).cumsum(), **RECIPES[name])
    axes.plot(days["date"], TAIL * np.arange(1, len(days) + 1), color=GREY, label="1% of days")
    date_ticks([axes])
    legend_below(figure, axes, columns=4)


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
