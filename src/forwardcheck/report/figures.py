"""What all plots share: one look, small files, and the mark of simulated data."""

import base64
import io
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DateFormatter, DayLocator
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from PIL import Image

INK, GREY, RED = "#17212e", "#7b8794", "#b42318"
# Green and red are kept for standings.
MODEL_COLOURS = ("#1259b5", "#3fb0d9", "#0f7f80", "#1b2f6b", "#7fa33a", "#8fa8e8", "#55707f")
LATER_COLOURS = ("#8b3fc6", "#d98ac6", "#a3195b", "#5b4a94")  # designed after the holdout began, or submitted
BASELINE_COLOURS = ("#e06c0c", "#d9ad1a", "#8c6d56", "#f0a078")
SIZE, DPI = (5.4, 3.2), 150
NEARLY_WHITE = 250
LETTERS_AN_INCH = 15
DAYS_NAMED = 75  # an axis that spans fewer has days on its ticks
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

    def draw(
        self,
        name: str,
        caption: str,
        paint: Callable[[Figure], object],
        wide: bool = False,
        height: float = SIZE[1],
        width: float = SIZE[0],
    ) -> Plot:
        """`paint` is given an empty figure. Sizes are in inches."""
        with matplotlib.rc_context(STYLE):
            figure = Figure((width * (2 if wide else 1), height), DPI, layout="constrained")
            paint(figure)
            if self.simulated:
                mark: Any = {"color": RED, "alpha": 0.16, "ha": "center", "va": "center", "rotation": 15}
                figure.text(0.5, 0.5, "SIMULATED", size=5 * width, **mark)
            canvas = FigureCanvasAgg(figure)
            canvas.draw()
        self.plots.append(Plot(name, caption, _png(canvas), wide))
        return self.plots[-1]


def _png(canvas: FigureCanvasAgg) -> bytes:
    """A palette makes the file a third of the size, and a store keeps every day's plots."""
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image, png = image.quantize(128, Image.Quantize.FASTOCTREE), io.BytesIO()
    palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
    palette[palette.min(axis=1) >= NEARLY_WHITE] = 255  # else the background is a shade off the page's
    image.putpalette(palette.tobytes())
    image.save(png, "png")
    return png.getvalue()


def legend_below(figure: Figure, axes: Axes, columns: int = 3) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def frame(figure: Figure, legend_of: Axes | None = None, left: float = 0.55, bottom: float = 0.3) -> None:
    """Fixed margins, in inches, and a legend below. Working the margins out would double a plot's time."""
    figure.set_layout_engine(None)
    width, height = figure.get_size_inches()
    handles, labels = legend_of.get_legend_handles_labels() if legend_of else ([], [])
    if handles:
        labels = [shortened(label) for label in labels]
        columns = max(int(width * LETTERS_AN_INCH / (max(map(len, labels)) + 6)), 1)
        figure.legend(handles, labels, loc="lower center", ncols=columns, borderaxespad=0)
        bottom += 0.08 + 0.19 * math.ceil(len(labels) / columns)
    top = 0.28 if figure.axes[0].get_title("left") else 0.08
    figure.subplots_adjust(left / width, bottom / height, 1 - 0.22 / width, 1 - top / height, hspace=0.4)


def shortened(label: str, most: int = 24) -> str:
    return label if len(label) <= most else label[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"


def percent_ticks(axis: Axis, most: int = 4) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:zg}%"))


def date_ticks(all_axes: Iterable[Axes], most: int = 6) -> None:
    """Never finer than days, however few there are."""
    for axes in all_axes:
        first, last = axes.get_xlim()
        is_brief = last - first <= most + 1
        locator = DayLocator() if is_brief else AutoDateLocator(minticks=2, maxticks=most)
        axes.xaxis.set_major_locator(locator)
        in_days = last - first < DAYS_NAMED
        formatter = DateFormatter("%d %b") if in_days else ConciseDateFormatter(locator, show_offset=False)
        axes.xaxis.set_major_formatter(formatter)
        axes.grid(False, axis="x")
