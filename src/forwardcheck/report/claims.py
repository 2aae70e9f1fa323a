"""Each claim's edge over time."""

import math
import textwrap
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.report.figures import INK, MODEL_COLOURS, Gallery, Plot, date_ticks

COLUMNS = 3


def claim_plot(gallery: Gallery, assessment: Assessment, prefix: str) -> list[Plot]:
    names = list(assessment.paths["claim"].unique())
    caption = (
        "Each claim's mean daily edge so far, and the interval that must clear zero for a verdict. "
        "Above zero favours the claim. The interval is unbounded for the first 126 days."
    )
    height = 2.4 * math.ceil(len(names) / COLUMNS)
    return (
        [gallery.draw(f"{prefix}-claims", caption, partial(_paths, assessment, names), True, height)]
        if names
        else []
    )


def _paths(assessment: Assessment, names: list[str], figure: Figure) -> None:
    grid = figure.subplots(math.ceil(len(names) / COLUMNS), min(len(names), COLUMNS), squeeze=False).ravel()
    for axes in grid[len(names) :]:
        axes.set_visible(False)
    for axes, name in zip(grid, names, strict=False):
        path = assessment.paths[assessment.paths["claim"] == name].replace([np.inf, -np.inf], np.nan)
        axes.fill_between(path["date"], path["low"], path["high"], color=MODEL_COLOURS[0], alpha=0.18, lw=0)
        axes.plot(path["date"], path["estimate"], color=MODEL_COLOURS[0])
        axes.axhline(0, color=INK, lw=0.8)
        axes.set_title(textwrap.fill(assessment.spec.claims[name].text, 42))
        # The first few days' means are wild, and would flatten the rest.
        settled = np.r_[0, path[["estimate", "low", "high"]].iloc[len(path) // 8 :].to_numpy().ravel()]
        if (span := np.nanmax(settled) - np.nanmin(settled)) > 0:
            axes.set_ylim(np.nanmin(settled) - span / 8, np.nanmax(settled) + span / 8)
    date_ticks(grid)
