"""The daily flow: bars in, forecasts and a report out, from wherever the store stands."""

from datetime import date

from prefect import flow

from forwardcheck.errors import ForwardcheckError, SourceError
from forwardcheck.pipeline import log
from forwardcheck.pipeline.failures import Failure, Failures, isolated, record_failures
from forwardcheck.pipeline.notices import news
from forwardcheck.pipeline.notifying import failure_told, tell
from forwardcheck.pipeline.plan import Plan, plan_run
from forwardcheck.record.freezing import register
from forwardcheck.redaction import concealed
from forwardcheck.report.index import point_to_latest
from forwardcheck.results.status import needs_report
from forwardcheck.settings import load_settings
from forwardcheck.store.ledger import Raced
from forwardcheck.tasks import daily as tasks
from forwardcheck.tasks.cluster import as_tasks, cluster


@flow(name="forwardcheck-daily", persist_result=False, on_crashed=[tasks.tell_crash])
@concealed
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
        while True:
            plan, failures = plan_run(settings, specs or [], may_register, until, accept_change), Failures()
            known = len(plan.ledger.entries)
            try:
                _extend_record(plan, failures)
                break
            except Raced:
                log.info("Another run has written to the store: reading it again")
        tasks.leave_artifact(plan.ledger)
        tell(settings, news(plan.ledger, should_be_fresh=until is None))
        plan.ledger.cache.prune()
        if failures:
            raise ForwardcheckError("\n".join(failure.message for failure in failures))
    return len(plan.ledger.entries) > known


def _extend_record(plan: Plan, failures: Failures) -> None:
    ledger = plan.ledger
    try:
        update = tasks.validate_bars(tasks.pull_bars(plan), plan.suites, plan.served)
    except SourceError as error:
        record_failures(ledger, [Failure(None, str(error))])
        raise
    market = update.market
    admitted = tasks.admit_specs(plan, market, failures) if plan.new else []
    running = [spec for spec in plan.specs if spec not in plan.new or spec in admitted]
    if not running:
        return
    tasks.store_bars(plan, update)
    if admitted:
        register(ledger, admitted)
    for spec in running:
        with isolated(spec.name, failures):
            tasks.catch_up(plan, spec, market, as_tasks)
    tasks.witness_head(ledger, plan.settings)
    if update.blockage:
        failures.append(Failure(None, update.blockage))
    record_failures(ledger, failures)
    if needs_report(ledger):
        results = tasks.publish_results(plan, market, failures)
        tasks.publish_report(plan, results, failures)
        record_failures(ledger, failures)
    point_to_latest(ledger)
