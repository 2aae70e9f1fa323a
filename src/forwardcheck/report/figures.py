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

INK, GREY, RED = "#1c2733", "#7b8794", "#b42318"
MODEL_COLOURS = ("#0b5cad", "#009e73", "#7a3fb0", "#56b4e9", "#cc79a7", "#00565e", "#8fb400")
BASELINE_COLOURS = ("#d55e00", "#e6a800", "#8c6d56")
SIZE, DPI = (5.2, 3.3), 120
STYLE: Any = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # names come from users' files
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "grid.color": "#e8ebee",
    "legend.frameon": False,
    "legend.fontsize": 8,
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
