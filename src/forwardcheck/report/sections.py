"""One spec's results as a page shows them: the same in the daily report and in a study's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from forwardcheck.books.grades import GRADES
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.report import glossary, grids, tables
from forwardcheck.report.book_plots import book_plots
from forwardcheck.report.cast import Cast, cast_of
from forwardcheck.report.defence import Comparison, comparisons
from forwardcheck.report.figures import Gallery, Plot
from forwardcheck.report.forecast_plots import over_time_plot, quality_plots
from forwardcheck.report.number_plots import number_plots
from forwardcheck.report.tables import Cell, Row, Table
from forwardcheck.report.warned import Warned, did_it_warn
from forwardcheck.results.breakdown import breakdown
from forwardcheck.results.notes import Note, note_on
from forwardcheck.results.wording import Unit, unit_of
from forwardcheck.specs.schema import Spec

SCOPE_NAMES = {
    "live": "Live days",
    "late": "Late days",
    "backfill": "Backfilled days",
    "calm_market": "Calm markets",
    "volatile_market": "Volatile markets",
    "without_best_episode": "Without each book's best stress episode",
    "every_row": "All of its own rows, which the others do not all have",
}


@dataclass(frozen=True)
class Block:
    """A headline table, its plots, and further tables that start folded away."""

    table: Table
    plots: list[Plot]
    more: dict[str, list[Table]]
    live: Table | None  # the headline table on live days alone, once there are any


@dataclass(frozen=True)
class Book:
    name: str
    about: str
    fill: str
    block: Block
    has_exits: bool  # at an assumed price


@dataclass(frozen=True)
class Fails:
    claim: str
    unit: Unit
    months: Table
    sectors: list[grids.Bar]


@dataclass(frozen=True)
class Sections:
    spec: Spec
    note: Note
    cast: Cast
    warned: Warned | None
    fails: Fails | None
    outcomes: list[Plot]  # of a forecast of a number
    over_time: list[Plot]
    forecasts: Block
    confusion: list[Table]
    books: list[Book]
    fallback_share: float  # of fills, whose as-traded price is unknown
    defence: list[Comparison]


def draw_sections(
    gallery: Gallery, assessment: Assessment, sectors: pd.Series, prefix: str, published_scope: str = "all"
) -> Sections:
    spec = assessment.spec
    note, cast = note_on(spec), cast_of(spec)
    books = list(spec.books) if len(assessment.books) else []
    quality = [] if spec.number else quality_plots(gallery, assessment, cast, prefix)
    return Sections(
        spec,
        note,
        cast,
        warned=did_it_warn(gallery, assessment, cast, prefix),
        fails=_fails(assessment, note, sectors),
        outcomes=list(number_plots(gallery, assessment, cast, prefix)),
        over_time=[] if spec.number else over_time_plot(gallery, assessment, cast, prefix),
        forecasts=_forecasts(assessment, quality, published_scope),
        confusion=grids.confusion_grids(assessment, cast),
        books=[
            _book(
                assessment, note, name, book_plots(gallery, assessment, cast, name, prefix), published_scope
            )
            for name in books
        ],
        fallback_share=assessment.books["fallback_fills"].sum() / max(assessment.books["fills"].sum(), 1),
        defence=comparisons(assessment.defence, note),
    )


def rankings(universes: pd.DataFrame | None, spec: Spec) -> dict[str, str]:
    """The years that each way of ranking chose the universe in."""
    if universes is None:
        return {}
    by_cap = (universes["ranking"] == "market cap").groupby(universes["year"]).any()
    by_cap = by_cap[by_cap.index >= (spec.start or spec.history_start).year]
    ways = {"dollar volume": list(by_cap.index[~by_cap]), "market cap": list(by_cap.index[by_cap])}
    return {way: _span(years) for way, years in ways.items() if years}


def _span(years: list[int]) -> str:
    is_unbroken = len(years) > 2 and years[-1] - years[0] == len(years) - 1
    return f"{years[0]} to {years[-1]}" if is_unbroken else ", ".join(map(str, years))


def _fails(assessment: Assessment, note: Note, sectors: pd.Series) -> Fails | None:
    found = breakdown(assessment, note.front[0], sectors) if note.front else None
    if found is None:
        return None
    claim = assessment.spec.claims[found.claim]
    unit = unit_of(claim.measure)
    return Fails(claim.text, unit, grids.month_grid(found, unit), grids.sector_bars(found, unit))


def _forecasts(assessment: Assessment, plots: list[Plot], published_scope: str) -> Block:
    spec, ours = assessment.spec, tables.figures_of(assessment.metrics, "all")
    labels, shown = tables.forecaster_labels(spec), tables.headline_metrics(spec)
    by_scope = ["days", *([] if spec.number else ["base_rate"]), *shown]
    more = {
        "Every metric": tables.by_metric(spec, ours, labels, published_scope, explained=shown),
        "By grade and kind of market": _by_scope(assessment, labels, by_scope),
    }
    headline = replace(tables.by_subject(spec, ours, labels, shown), terms=glossary.of_metrics(shown))
    return Block(headline, plots, more, _of_scope(assessment, "live", labels, ["days", *shown]))


def _book(assessment: Assessment, note: Note, name: str, plots: list[Plot], published_scope: str) -> Book:
    spec, ours = assessment.spec, tables.figures_of(assessment.metrics, "all")
    labels = {fill: tables.book_labels(spec, name, fill) for fill in spec.books[name].fills}
    first, *others = labels
    more = {
        f"Filled at the {tables.fill_name(fill)}": [tables.by_subject(spec, ours, labels[fill], tables.BOOK)]
        for fill in others
    }
    for fill in labels:
        title = f"Every statistic, gross and net, at the {fill.replace('_', ' ')}"
        more[title] = tables.by_metric(spec, ours, labels[fill], published_scope, explained=tables.BOOK)
    by_scope = ["days", "total_return", *tables.RISKS]
    more["By grade and kind of market"] = _by_scope(assessment, labels[first], by_scope)
    has_exits = any(ours.get((key, tables.EXITS), [0])[0] for key in labels[first])
    shown = [*tables.BOOK, tables.EXITS] if has_exits else tables.BOOK
    explained = shown if name == next(iter(spec.books)) else []
    headline = replace(
        tables.by_subject(spec, ours, labels[first], shown), terms=glossary.of_metrics(explained)
    )
    block = Block(headline, plots, more, _of_scope(assessment, "live", labels[first], by_scope))
    return Book(note.books[name].name, note.books[name].about, tables.fill_name(first), block, has_exits)


def _of_scope(
    assessment: Assessment, scope: str, labels: Mapping[str, Cell], shown: Sequence[str]
) -> Table | None:
    """Without published figures, and without subjects that have no day in it."""
    ours = tables.figures_of(assessment.metrics, scope)
    present = {key: label for key, label in labels.items() if ours.get((key, "days"), [0])[0]}
    unpublished = assessment.spec.model_copy(update={"published": ()})
    return tables.by_subject(unpublished, ours, present, shown) if present else None


def _by_scope(assessment: Assessment, labels: Mapping[str, Cell], shown: Sequence[str]) -> list[Table]:
    plain = {
        key: replace(label, note=label.note if not label.colour else "") for key, label in labels.items()
    }
    found = {scope: table for scope in SCOPE_NAMES if (table := _of_scope(assessment, scope, plain, shown))}
    if len(grades := found.keys() & set(GRADES)) == 1:  # it is every day, which the headline table has
        del found[grades.pop()]
    rows = [
        row
        for scope, table in found.items()
        for row in (Row(Cell(SCOPE_NAMES[scope]), [], "heading"), *table.rows)
    ]
    return [Table(next(iter(found.values())).header, rows)] if found else []
