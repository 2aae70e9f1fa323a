"""The daily flow: bars in, forecasts and a report out, from wherever the store stands."""

from datetime import date

from forwardcheck.flows.guarded import guarded_flow
from forwardcheck.pipeline import log
from forwardcheck.pipeline.failures import (
    Failures,
    RunFailed,
    failure_recorded,
    isolated,
    record_failures,
)
from forwardcheck.pipeline.faults import failures_of, remarks
from forwardcheck.pipeline.notices import news
from forwardcheck.pipeline.notifying import failure_told, tell
from forwardcheck.pipeline.plan import Plan, plan_run
from forwardcheck.record.freezing import register
from forwardcheck.report.index import point_to_latest
from forwardcheck.results.status import needs_report
from forwardcheck.settings import load_settings
from forwardcheck.store.ledger import Raced
from forwardcheck.tasks import daily as tasks
from forwardcheck.tasks.cluster import as_tasks, cluster


@guarded_flow("forwardcheck-daily", on_crashed=[tasks.tell_crash])
def daily(
    specs: list[str] | None = None,
    source: str | None = None,
    store: str | None = None,
    until: date | None = None,
    may_register: bool = False,
    accept_change: str | None = None,
) -> bool:
    """Brings the store up to date, and says whether that added anything.

    Args:
        specs: Shipped specs' names or spec files. Left out: those that the store has registered.
        source: yahoo, tiingo, simulated, a file or folder of bars, or module:Class. Left out: the store's.
        store: A folder or s3://bucket/prefix.
        until: The last day to take bars of.
        may_register: Whether to freeze your own specs that the store does not have yet.
        accept_change: Why to go on although new code or rules change past results. Reports list it.
    """
    settings = load_settings(source=source, store=store)
    with failure_told(settings), cluster(settings.dask):
        try:
            with failure_recorded(settings):
                while True:
                    plan = plan_run(settings, specs or [], may_register, until, accept_change)
                    known, failures = len(plan.ledger.entries), Failures()
                    try:
                        _extend_record(plan, failures)
                        break
                    except Raced:
                        log.info("Another run has written to the store: reading it again")
        finally:
            tasks.leave_artifact(settings)
        tell(settings, news(plan.ledger, should_be_fresh=until is None))
        plan.ledger.cache.prune()
        if failures:
            for remark in remarks(plan.ledger, plan):
                log.warning("%s", remark)
            raise RunFailed("\n".join(failure.message for failure in failures))
    return len(plan.ledger.entries) > known


def _extend_record(plan: Plan, failures: Failures) -> None:
    ledger = plan.ledger
    tasks.take_submissions(plan, failures)  # first: their deadline does not wait for the bars
    tasks.keep_or_adopt_rules(plan, failures)
    update = tasks.validate_bars(tasks.pull_bars(plan), plan.suites)
    market = update.market
    admitted = tasks.admit_specs(plan, market, failures) if plan.new else []
    running = [spec for spec in plan.specs if spec not in plan.new or spec in admitted]
    if running:
        tasks.store_bars(plan, update)
        failures += failures_of(plan, update)
    if admitted:
        register(ledger, admitted)
    for spec in running:
        with isolated(spec.name, failures):
            tasks.catch_up(plan, spec, market, as_tasks)
    if admitted:
        tasks.take_submissions(plan, failures)
    tasks.witness_head(ledger, plan.settings)
    record_failures(ledger, failures)
    if running and needs_report(ledger):
        results = tasks.publish_results(plan, market, failures)
        tasks.publish_report(plan, results, failures)
        record_failures(ledger, failures)
    point_to_latest(ledger)
