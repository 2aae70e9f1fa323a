"""One spec's results as a page shows them: the same in the daily report and in a study's."""

from dataclasses import dataclass

import pandas as pd

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.report import tables
from forwardcheck.report.book_plots import book_plot
from forwardcheck.report.figures import Gallery, Plot
from forwardcheck.report.forecast_plots import forecast_plots
from forwardcheck.report.tables import Table

SCOPE_NAMES = {
    "backfill": "Backfilled days",
    "live": "Live days",
    "late": "Late days",
    "calm_market": "Calm markets",
    "volatile_market": "Volatile markets",
    "without_best_episode": "Without each book's best stress episode",
}


@dataclass(frozen=True)
class Block:
    """A headline table, its plots, and further tables that start folded away."""

    title: str
    table: Table
    plots: list[Plot]
    more: dict[str, Table]


def forecast_block(
    gallery: Gallery, assessment: Assessment, prefix: str, published_scope: str = "all"
) -> Block:
    spec, metrics = assessment.spec, assessment.metrics
    labels, shown, ours = (
        tables.forecaster_labels(spec),
        tables.headline_metrics(spec),
        tables.figures_of(metrics, "all"),
    )
    more = {"Every metric": tables.by_metric(spec, ours, labels, published_scope)}
    more |= _by_scope(assessment, labels, ["days", "base_rate", *shown])
    return Block(
        "Forecasts",
        tables.by_subject(spec, ours, labels, shown),
        forecast_plots(gallery, assessment, prefix),
        more,
    )


def book_blocks(
    gallery: Gallery, assessment: Assessment, prefix: str, published_scope: str = "all"
) -> list[Block]:
    spec, ours, blocks = assessment.spec, tables.figures_of(assessment.metrics, "all"), []
    for name, book in spec.books.items() if len(assessment.books) else ():
        labels = {fill: tables.book_labels(spec, name, fill) for fill in book.fills}
        first, *others = book.fills
        more = {
            f"Filled at the {tables.fill_name(fill)}": tables.by_subject(
                spec, ours, labels[fill], tables.BOOK
            )
            for fill in others
        }
        for fill in book.fills:
            title = f"Every statistic, gross and net ({tables.fill_name(fill)})"
            more[title] = tables.by_metric(spec, ours, labels[fill], published_scope)
        more |= _by_scope(assessment, labels[first], ["days", *tables.BOOK[:1], *tables.BOOK[3:]])
        headline = tables.by_subject(spec, ours, labels[first], tables.BOOK)
        title = f"Book: {name} (after costs, {tables.fill_name(first)})"
        blocks.append(Block(title, headline, [book_plot(gallery, assessment, name, prefix)], more))
    return blocks


def fallback_share(assessment: Assessment) -> float:
    """The share of fills whose as-traded price is unknown."""
    return float(assessment.books["fallback_fills"].sum() / max(assessment.books["fills"].sum(), 1))


def rankings(universes: pd.DataFrame | None, assessment: Assessment) -> dict[str, list[int]]:
    """The years that each way of ranking chose the universe in."""
    if universes is None:
        return {}
    by_cap = (universes["ranking"] == "market cap").groupby(universes["year"]).any()
    by_cap = by_cap[by_cap.index >= (assessment.spec.start or assessment.spec.history_start).year]
    ways = {"dollar volume": list(by_cap.index[~by_cap]), "market cap": list(by_cap.index[by_cap])}
    return {way: years for way, years in ways.items() if years}


def _by_scope(assessment: Assessment, labels: dict[str, tables.Cell], shown: list[str]) -> dict[str, Table]:
    unpublished, found = assessment.spec.model_copy(update={"published": ()}), {}
    for scope, title in SCOPE_NAMES.items():
        table = tables.by_subject(unpublished, tables.figures_of(assessment.metrics, scope), labels, shown)
        if any(row.cells[0].text != "0" for row in table.rows):
            found[title] = table
    return found
