"""Score the record, commit its results, and only then draw them."""

from forwardcheck.market.market import Market
from forwardcheck.pipeline import log
from forwardcheck.pipeline.failures import Failures, isolated
from forwardcheck.pipeline.plan import Plan
from forwardcheck.record.freezing import registrations
from forwardcheck.report.daily import commit_report, draw_spec
from forwardcheck.report.figures import Gallery
from forwardcheck.results.committed import Results, commit_results
from forwardcheck.results.summarising import score_spec


def publish_results(plan: Plan, market: Market, failures: Failures) -> Results:
    """A spec that cannot be scored is left out, and costs the others nothing."""
    log.info("Scoring the forecasts")
    ledger, scored, unscored = plan.ledger, {}, Failures()
    for name, registration in registrations(ledger).items():
        with isolated(name, unscored):
            scored[name] = score_spec(ledger, registration, market, plan.settings.modules)
    failures += _of_running(plan, unscored)
    reasons = {str(failure.spec): failure.message for failure in unscored}
    return commit_results(ledger, market, scored, reasons, plan.settings.modules)


def publish_report(plan: Plan, results: Results, failures: Failures) -> None:
    log.info("Drawing the report")
    gallery, drawn, undrawn = Gallery(results.market.simulated), {}, Failures()
    for name in results.assessments:
        with isolated(name, undrawn):
            drawn[name] = draw_spec(gallery, plan.ledger, results, name)
    failures += _of_running(plan, undrawn)
    reasons = {str(failure.spec): failure.message for failure in undrawn}
    commit_report(plan.ledger, results, gallery, drawn, reasons, plan.settings.modules)


def _of_running(plan: Plan, failures: Failures) -> Failures:
    """A retired spec's trouble is shown in the report, and fails no more runs."""
    return [failure for failure in failures if failure.spec in {spec.name for spec in plan.served}]
