"""The daily report: scores the record, draws the page, and commits both."""

import json
from collections.abc import Collection
from typing import Any

import pandas as pd

from forwardcheck import clock
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.metrics import METRIC_COLUMNS
from forwardcheck.evaluation.verdicts import VERDICT_TYPES
from forwardcheck.market.market import Market
from forwardcheck.record.code import changed_code
from forwardcheck.record.freezing import registrations
from forwardcheck.report.claims import claim_plot
from forwardcheck.report.data import data_section
from forwardcheck.report.figures import Gallery
from forwardcheck.report.pages import render
from forwardcheck.report.sections import book_blocks, fallback_share, forecast_block, rankings
from forwardcheck.report.summary import summarise
from forwardcheck.results.assessing import assess
from forwardcheck.results.status import SUMMARY
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_latest, to_parquet

RUNS_SHOWN = 15  # of each check; `export findings` has them all


def commit_report(ledger: Ledger, market: Market, modules: Collection[str]) -> dict[str, Any]:
    known, gallery = registrations(ledger), Gallery(market.simulated)
    assessments = {name: found for name, each in known.items() if (found := assess(ledger, each, market))}
    summary = summarise(ledger, market, known, assessments)
    page = render(
        "daily.html",
        summary=summary,
        simulated=market.simulated,
        known=known,
        unchecked={name: changed_code(ledger, each.spec, modules) for name, each in known.items()},
        studies={name: _study(gallery, ledger, each) for name, each in assessments.items()},
        data=data_section(gallery, market, RUNS_SHOWN),
        ledger=ledger,
        now=clock.now(),
    )
    metrics = [each.metrics for each in assessments.values()] or [
        pd.DataFrame(columns=["spec", *METRIC_COLUMNS])
    ]
    verdicts = [each.verdicts for each in assessments.values()] or [pd.DataFrame(columns=list(VERDICT_TYPES))]
    objects = {
        "index.html": page.encode(),
        SUMMARY: json.dumps(summary).encode(),
        "metrics.parquet": to_parquet(pd.concat(metrics)),
        "verdicts.parquet": to_parquet(pd.concat(verdicts)),
    } | {f"plots/{plot.name}.png": plot.png for plot in gallery.plots}
    details = {"through": summary["through"], "code": fingerprint(modules)}
    ledger.commit("report", details, folder=f"reports/{summary['through']}", objects=objects)
    return summary


def _study(gallery: Gallery, ledger: Ledger, assessment: Assessment) -> dict[str, Any]:
    name = assessment.spec.name
    return {
        "claim_plots": claim_plot(gallery, assessment, name),
        "books": book_blocks(gallery, assessment, name),
        "forecasts": forecast_block(gallery, assessment, name),
        "defence": assessment.defence,
        "fallback_share": fallback_share(assessment),
        "rankings": rankings(read_latest(ledger, "universes.parquet", name), assessment),
    }
