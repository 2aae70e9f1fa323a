"""Tables that are read by their shading or their bars."""

import calendar
from dataclasses import dataclass

import numpy as np

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.report.cast import Cast
from forwardcheck.report.figures import BASELINE_COLOURS, MODEL_COLOURS
from forwardcheck.report.tables import Cell, Row, Table
from forwardcheck.results.breakdown import Breakdown
from forwardcheck.results.wording import Unit, number, readable

AHEAD, BEHIND = MODEL_COLOURS[0], BASELINE_COLOURS[0]
DEEPEST = 0.5  # the opacity under which dark text still reads


@dataclass(frozen=True)
class Bar:
    label: str
    names: int
    text: str
    left: float  # as shares of the cell's width, whose middle is zero
    width: float
    colour: str


def month_grid(found: Breakdown, unit: Unit) -> Table:
    largest = found.by_month.abs().max() or 1
    rows = []
    for year, edges in found.by_month.groupby(level=0):
        by_month = edges.droplevel(0)
        cells = [
            Cell(unit.gap(by_month[m]), shade=_shade(by_month[m] / largest)) if m in by_month else Cell("")
            for m in range(1, 13)
        ]
        rows.append(Row(Cell(str(year)), cells))
    return Table(list(calendar.month_abbr), rows)


def sector_bars(found: Breakdown, unit: Unit) -> list[Bar]:
    span = 2 * found.by_sector["edge"].abs().max() or 1
    return [
        Bar(
            label=str(row.Index),
            names=row.names,
            text=unit.gap(row.edge),
            left=0.5 + min(row.edge, 0) / span,
            width=abs(row.edge) / span,
            colour=AHEAD if row.edge > 0 else BEHIND,
        )
        for row in found.by_sector.itertuples()
    ]


def confusion_grids(assessment: Assessment, cast: Cast) -> list[Table]:
    """What followed (rows) against what was forecast (columns), as shares of each row."""
    classes, grids = [readable(name) for name in assessment.spec.label.classes], []
    for key, member in cast.items():
        if (tally := assessment.tallies.get(key)) is None or not len(tally.days):
            continue
        counts = tally.sums["confusion"].sum(axis=0)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        rows = [
            Row(Cell(name), list(map(_confusion_cell, shares[place], counts[place])))
            for place, name in enumerate(classes)
        ]
        grids.append(Table([Cell(member.name, colour=member.colour), *classes], rows))
    return grids


def _confusion_cell(share: float, count: float) -> Cell:
    return Cell(number(share, ".0%"), number(count), shade=_shade(share))


def _shade(strength: float) -> str:
    """From -1 to 1."""
    return f"{AHEAD if strength > 0 else BEHIND}{round(abs(strength) * DEEPEST * 255):02x}"
