"""The daily report: draws the committed results, and commits the page."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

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


@dataclass(frozen=True)
class DrawnSpec:
    sections: Sections
    claim_plots: dict[str, Plot]
    names: Table | None
    rankings: dict[str, list[int]]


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
    page = render(
        "daily.html",
        summary=summary,
        simulated=summary.simulated,
        known=known,
        unchecked={name: changed_code(ledger, spec, modules) for name, spec in running.items()},
        drawn=drawn,
        undrawn=undrawn,
        data=data_section(gallery, results.market),
        ledger=ledger,
        source=opening(ledger).source_kind,
        previous=ledger.last(Reported),
        failures=ledger.find(Failed),
        accepted=[entry for entry in ledger.find(CodeChanged) if entry.details.reason],
        older_rules=older_rules(ledger),
        measure_terms=glossary.of_measures,
        now=clock.now(),
    )
    objects = {"index.html": page.encode()} | {f"plots/{plot.name}.png": plot.png for plot in gallery.plots}
    assert summary.through
    details = Reported(through=summary.through, code=fingerprint(modules), news=summary.news)
    ledger.commit(details, folder=f"reports/{details.through}", objects=objects)
