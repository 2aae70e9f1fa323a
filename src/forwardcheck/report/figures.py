"""What all plots share: one look, one colour a forecaster, small files, and the mark of simulated data."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from PIL import Image

from forwardcheck.specs.schema import Spec

INK, GREY, RED = "#17212e", "#7b8794", "#b42318"
# Green and red are kept for standings.
MODEL_COLOURS = ("#1259b5", "#3fb0d9", "#0f7f80", "#1b2f6b", "#7fa33a", "#8fa8e8", "#55707f")
LATER_COLOURS = ("#8b3fc6", "#d98ac6", "#a3195b", "#5b4a94")  # designed after the holdout began, or submitted
BASELINE_COLOURS = ("#e06c0c", "#d9ad1a", "#8c6d56", "#f0a078")
SIZE, DPI = (5.4, 3.2), 150
STYLE: Any = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,  # names come from users' files
    "axes.edgecolor": "#b9c2ce",
    "axes.labelcolor": "#586474",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # finding a title's place would measure every tick once more
    "axes.xmargin": 0.01,
    "grid.color": "#e9ecf1",
    "xtick.color": "#b9c2ce",
    "xtick.labelcolor": "#586474",
    "ytick.labelcolor": "#586474",
    "ytick.major.size": 0,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 1.5,
    "legend.columnspacing": 1.2,
    "lines.linewidth": 1.4,
}


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    png: bytes
    wide: bool

    @property
    def uri(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


@dataclass
class Gallery:
    """Collects a page's plots."""

    simulated: bool
    plots: list[Plot] = field(default_factory=list)

    def draw(self, name: str, caption: str, paint: Any, wide: bool = False, height: float = SIZE[1]) -> Plot:
        """`paint` is given an empty figure."""
        with matplotlib.rc_context(STYLE):
            figure = Figure((SIZE[0] * (2 if wide else 1), height), DPI, layout="constrained")
            paint(figure)
            if self.simulated:
                figure.text(
                    0.5,
                    0.5,
                    "SIMULATED",
                    size=26,
                    color=RED,
                    alpha=0.16,
                    ha="center",
                    va="center",
                    rotation=15,
                )
            canvas = FigureCanvasAgg(figure)
            canvas.draw()
        # A palette makes the file a third of the size, and a store keeps every day's plots.
        image, png = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"), io.BytesIO()
        image.quantize(96, Image.Quantize.FASTOCTREE).save(png, "png")
        self.plots.append(Plot(name, caption, png.getvalue(), wide))
        return self.plots[-1]


def styles(spec: Spec) -> dict[str, dict[str, Any]]:
    """Models are solid lines in cool colours; baselines are dashed, in warm ones."""
    models, baselines = cycle(MODEL_COLOURS), cycle(BASELINE_COLOURS)
    return {
        name: {"color": next(baselines), "linestyle": "--"} if entry.baseline else {"color": next(models)}
        for name, entry in spec.forecasters.items()
    }


def legend_below(figure: Figure, axes: Axes, columns: int = 3) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def date_ticks(all_axes: Iterable[Axes]) -> None:
    for axes in all_axes:
        locator = AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
