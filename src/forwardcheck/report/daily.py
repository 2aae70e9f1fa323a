"""The daily report: draws the committed results, and commits the page."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from forwardcheck import clock
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.record.code import changed_code
from forwardcheck.record.entries import CodeChanged, Failed, Reported
from forwardcheck.record.freezing import registrations
from forwardcheck.record.opening import opening
from forwardcheck.record.rules import older_rules
from forwardcheck.report import glossary
from forwardcheck.report.claim_plots import claim_plots
from forwardcheck.report.data import data_section
from forwardcheck.report.figures import Gallery, Plot
from forwardcheck.report.names import names_table
from forwardcheck.report.pages import render
from forwardcheck.report.sections import Sections, draw_sections, rankings
from forwardcheck.report.tables import Table
from forwardcheck.results.breakdown import sectors_by_ticker
from forwardcheck.results.committed import Results
from forwardcheck.results.latest_day import LatestDay
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_latest

MOST_WORDS = 500
FULL_DETAIL = 4


@dataclass(frozen=True)
class DrawnSpec:
    sections: Sections
    claim_plots: dict[str, Plot]
    names: Table | None
    rankings: dict[str, str]


def draw_spec(gallery: Gallery, ledger: Ledger, results: Results, name: str) -> DrawnSpec:
    assessment, record = results.assessments[name], results.summary.spec(name)
    spec, sectors = assessment.spec, sectors_by_ticker(results.market.listing.sectors)
    sections = draw_sections(gallery, assessment, sectors, name)
    return DrawnSpec(
        sections,
        claim_plots(gallery, assessment, results.summary.claims_of(record), sections.cast, name),
        None if record.retired else names_table(LatestDay(assessment), sections.cast, sectors),
        rankings(read_latest(ledger, "universes.parquet", spec.joins or name), spec),
    )


def commit_report(
    ledger: Ledger,
    results: Results,
    gallery: Gallery,
    drawn: Mapping[str, DrawnSpec],
    undrawn: Mapping[str, str],
    modules: Collection[str],
) -> None:
    known, summary = registrations(ledger), results.summary
    running = {name: each.spec for name, each in known.items() if not each.retired}
    previous, failures = ledger.last(Reported), ledger.find(Failed)
    context = {
        "summary": summary,
        "simulated": summary.simulated,
        "known": known,
        "unchecked": {name: changed_code(ledger, spec, modules) for name, spec in running.items()},
        "drawn": drawn,
        "undrawn": undrawn,
        "data": data_section(gallery, results.market),
        "ledger": ledger,
        "source": opening(ledger).source_kind,
        "previous": previous,
        "failures": failures,
        "recent_failures": [each for each in failures if not previous or each.number > previous.number],
        "accepted": [entry for entry in ledger.find(CodeChanged) if entry.details.reason],
        "older_rules": older_rules(ledger),
        "measure_terms": glossary.of_measures,
        "now": clock.now(),
    }
    page = render("daily.html", overview=opening_view(context), **context)
    objects = {"index.html": page.encode()} | {f"plots/{plot.name}.png": plot.png for plot in gallery.plots}
    assert summary.through
    details = Reported(through=summary.through, code=fingerprint(modules), news=summary.news)
    ledger.commit(details, folder=f"reports/{details.through}", objects=objects)


def opening_view(context: Mapping[str, Any]) -> Markup:
    """The fullest form that keeps within MOST_WORDS. What a shorter one leaves out is in another view."""
    for detail in reversed(range(FULL_DETAIL + 1)):
        view = Markup(render("overview.html", detail=detail, **context))
        if len(Markup(str(view).replace("<", " <")).striptags().split()) <= MOST_WORDS:
            break
    return view
