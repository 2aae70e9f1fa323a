"""The daily report: draws the committed results, and commits the page."""

from collections.abc import Collection, Mapping
from typing import Any

from forwardcheck import clock
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.record.code import changed_code
from forwardcheck.record.entries import CodeChanged, Failed, Reported
from forwardcheck.record.freezing import registrations
from forwardcheck.report.claims import claim_plot
from forwardcheck.report.data import data_section
from forwardcheck.report.figures import Gallery
from forwardcheck.report.pages import render
from forwardcheck.report.sections import book_blocks, fallback_share, forecast_block, rankings
from forwardcheck.results.committed import Results
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_latest

RUNS_SHOWN = 15  # of each check; `export findings` has them all


def commit_report(
    ledger: Ledger,
    results: Results,
    gallery: Gallery,
    studies: Mapping[str, dict[str, Any]],
    undrawn: Mapping[str, str],
    modules: Collection[str],
) -> None:
    known, summary = registrations(ledger), results.summary
    page = render(
        "daily.html",
        summary=summary,
        simulated=results.market.simulated,
        known=known,
        unchecked={name: changed_code(ledger, each.spec, modules) for name, each in known.items()},
        studies=studies,
        undrawn=undrawn,
        data=data_section(gallery, results.market, RUNS_SHOWN),
        ledger=ledger,
        previous=ledger.last(Reported),
        failures=ledger.find(Failed),
        changes=ledger.find(CodeChanged),
        now=clock.now(),
    )
    objects = {"index.html": page.encode()} | {f"plots/{plot.name}.png": plot.png for plot in gallery.plots}
    details = Reported(through=summary["through"], code=fingerprint(modules))
    ledger.commit(details, folder=f"reports/{details.through}", objects=objects)


def draw_study(gallery: Gallery, ledger: Ledger, assessment: Assessment) -> dict[str, Any]:
    name = assessment.spec.name
    return {
        "claim_plots": claim_plot(gallery, assessment, name),
        "books": book_blocks(gallery, assessment, name),
        "forecasts": forecast_block(gallery, assessment, name),
        "defence": assessment.defence,
        "fallback_share": fallback_share(assessment),
        "rankings": rankings(read_latest(ledger, "universes.parquet", name), assessment),
    }
