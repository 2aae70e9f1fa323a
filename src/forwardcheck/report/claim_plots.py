"""A claim's edge as it stood on each day, with the interval that decides its standing."""

from datetime import date
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.report.cast import Cast
from forwardcheck.report.figures import INK, Gallery, Plot, date_ticks, frame
from forwardcheck.results.claims import Claim, Rung
from forwardcheck.results.standings import forecasters_of

SIZE = {"width": 3.7, "height": 1.25}
FEWEST_DAYS = 5


def claim_plots(
    gallery: Gallery, assessment: Assessment, claims: list[Claim], cast: Cast, prefix: str
) -> dict[str, Plot]:
    """By claim, for those that have a few daily values."""
    plots = {}
    for claim in claims:
        path, now = assessment.paths[assessment.paths["claim"] == claim.claim], claim.standing
        if now and now.edge is not None and len(path) >= FEWEST_DAYS:
            behind = forecasters_of(assessment.spec, assessment.spec.claims[claim.claim])
            paint = partial(_edge, path, now, claim.review, cast[behind[0]].colour if behind else INK)
            caption = f"The edge over time, now {now.interval}"
            plots[claim.claim] = gallery.draw(f"{prefix}-claim-{claim.claim}", caption, paint, False, **SIZE)
    return plots


def _edge(path: pd.DataFrame, now: Rung, review: date | None, colour: str, figure: Figure) -> None:
    bounds = ["low", "high"] if now.question == "long_run" else ["so_far_low", "so_far_high"]
    shown = path[["estimate", *bounds]].replace([np.inf, -np.inf], np.nan) * now.scale * now.unit.scale
    edge, low, high = shown.to_numpy().T
    axes, bar = figure.subplots(), -now.margin * now.unit.scale
    axes.plot(path["date"], edge, color=colour, lw=1.6)
    decided = [value * now.unit.scale for value in (now.low, now.high) if value is not None]
    if now.question == "review":  # one look, on its day
        axes.plot([pd.Timestamp(review)] * len(decided), decided, color=colour, lw=3)
    else:
        axes.fill_between(path["date"], low, high, color=colour, alpha=0.16, lw=0)
    axes.axhline(bar, color=INK, lw=0.8)
    # The first days' means and intervals are wild, and would flatten the rest.
    steady = np.r_[bar, decided, edge[len(edge) // 8 :], shown.iloc[len(edge) // 2 :].to_numpy().ravel()]
    if (span := np.nanmax(steady) - np.nanmin(steady)) > 0:
        axes.set_ylim(np.nanmin(steady) - span / 6, np.nanmax(steady) + span / 6)
    axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:+.3g}" if value else "0"))
    axes.tick_params(labelsize=8.5)
    date_ticks([axes], most=4)
    frame(figure, left=0.55, bottom=0.25)
