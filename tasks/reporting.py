"""Score the record and publish its report."""

from collections.abc import Collection

from prefect.artifacts import create_markdown_artifact

from forwardcheck.market.market import Market
from forwardcheck.report.daily import commit_report
from forwardcheck.report.pages import render
from forwardcheck.store.ledger import Ledger
from forwardcheck.tasks import log, step


@step
def publish_report(ledger: Ledger, market: Market, modules: Collection[str]) -> None:
    log.info("Scoring the forecasts and drawing the report")
    summary = commit_report(ledger, market, modules)
    create_markdown_artifact(render("summary.md", summary=summary), key="forwardcheck-summary")
