"""Did it warn us? The market, its stress spells, and the warnings before them."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from forwardcheck.books.regimes import market_returns
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.report.cast import Cast
from forwardcheck.report.figures import INK, RED, Gallery, Plot, date_ticks, frame, percent_ticks, shortened
from forwardcheck.report.tables import Cell, Row, Table
from forwardcheck.results.spells import Spell, Warnings, outcome_words, warnings_of
from forwardcheck.results.wording import counted, number
from forwardcheck.specs.schema import Spec

SPELLS_LISTED = 4


@dataclass(frozen=True)
class Warned:
    lead: str  # a sentence on the worst spell
    plot: Plot
    table: Table  # the worst spells side by side
    spells: int


def did_it_warn(gallery: Gallery, assessment: Assessment, cast: Cast, prefix: str) -> Warned | None:
    """None until there has been a spell."""
    spec, found = assessment.spec, warnings_of(assessment)
    if found is None or not found.spells:
        return None
    cast = {key: member for key, member in cast.items() if key in found.flagged}
    if _is_single(spec):
        caption = f"Shaded: the days of {spec.event}. Each tick is a warning, on the day that it was given."
    else:
        caption = f"Shaded: the worst tenth of days, by the share of names whose outcome was {spec.event}."
    paint = partial(_paint, assessment, found, cast)
    plot = gallery.draw(f"{prefix}-warnings", caption, paint, height=4.2)
    return Warned(_lead(spec, found, cast), plot, _table(spec, found, cast), len(found.spells))


def _is_single(spec: Spec) -> bool:
    return len(spec.universe.tickers) == 1


def _lead(spec: Spec, found: Warnings, cast: Cast) -> str:
    day = found.spells[0].worst
    switches = [key for key in cast if spec.forecasters[key].kind == "switch"]
    key = next(iter([*switches, *cast]))
    name, caught = cast[key].name, found.caught.loc[day, key]
    if not _is_single(spec):
        return (
            f"The worst came after {day:%Y-%m-%d}: the outcome was {spec.event} for {found.hit[day]:.0%} "
            f"of names. {name} had warned of {caught:.0%} of those, "
            f"and of {found.flagged.loc[day, key]:.0%} of all names."
        )
    words = ("said risk-on", "said risk-off") if switches else ("gave no warning", "warned")
    outcome = outcome_words(spec, found.outcome[day])
    ahead = counted(spec.label.horizon, "trading day")
    return f"The worst: {name} {words[bool(caught)]} on {day:%Y-%m-%d}, before {ahead} of {outcome}."


def _table(spec: Spec, found: Warnings, cast: Cast) -> Table:
    spells = found.spells[:SPELLS_LISTED]

    def followed(spell: Spell) -> Cell:
        amount, _, unit = outcome_words(spec, found.outcome[spell.worst]).partition(" ")
        if _is_single(spec):
            return Cell(amount, unit)
        return Cell(f"{found.hit[spell.worst]:.0%} of names", f"median {amount}")

    def said(spell: Spell, key: str) -> Cell:
        caught = found.caught.loc[spell.worst, key]
        if not _is_single(spec):
            return Cell(number(caught, ".0%"), f"{number(found.flagged.loc[spell.worst, key], '.0%')} of all")
        warned = f"{found.caught.loc[spell.days, key].sum():.0f} of {counted(len(spell.days), 'day')}"
        return Cell("warned", warned) if caught else Cell("missed", warned, style="flag")

    rows = [Row(Cell("What followed"), [followed(spell) for spell in spells])]
    for key, member in cast.items():
        rows.append(Row(Cell(member.name, colour=member.colour), [said(spell, key) for spell in spells]))
    return Table(["The eve of the worst spells", *(f"{spell.worst:%Y-%m-%d}" for spell in spells)], rows)


def _paint(assessment: Assessment, found: Warnings, cast: Cast, figure: Figure) -> None:
    spec, days = assessment.spec, assessment.panel.days
    market, warnings = figure.subplots(2, sharex=True, height_ratios=[1.15, 1])
    returns = market_returns(assessment.panel).loc[found.hit.index[0] :].fillna(0)
    growth = (1 + returns).cumprod()
    market.plot(growth.index, growth / growth.iloc[0] - 1, color=INK, lw=1.1)
    market.set_title(f"{assessment.panel.benchmark or 'The average name'}: total return")
    percent_ticks(market.yaxis)
    ends = [days[min(days.get_loc(spell.last) + spec.label.horizon, len(days) - 1)] for spell in found.spells]
    spans = [(spell.first, end - spell.first) for spell, end in zip(found.spells, ends, strict=True)]
    for axes in (market, warnings):
        whole_height = axes.get_xaxis_transform()
        axes.broken_barh(spans, (0, 1), transform=whole_height, color=RED, alpha=0.14, lw=0.5)
    date_ticks([market, warnings])
    if _is_single(spec):
        _ticks(warnings, found.flagged, cast)
        frame(figure, left=1.3)
    else:
        _shares(warnings, found.flagged, cast)
        frame(figure, warnings)


def _ticks(axes: Axes, flagged: pd.DataFrame, cast: Cast) -> None:
    for place, (key, member) in enumerate(cast.items()):
        axes.vlines(flagged.index[flagged[key] > 0], place - 0.32, place + 0.32, color=member.colour, lw=1.1)
    axes.set_yticks(range(len(cast)), [shortened(member.name, 17) for member in cast.values()], size=8.5)
    axes.set_ylim(len(cast) - 0.5, -0.5)
    axes.set_title("Warnings")


def _shares(axes: Axes, flagged: pd.DataFrame, cast: Cast) -> None:
    for key, member in cast.items():
        axes.plot(flagged.index, flagged[key], lw=0.9, **member.line)
    axes.set_title("Share of names warned of")
    percent_ticks(axes.yaxis, 3)
