"""The daily flow: bars in, forecasts and a report out, from wherever the store stands."""

from datetime import date

import pandas as pd
from prefect import flow

from forwardcheck.audit.witness import needs_token
from forwardcheck.errors import ForwardcheckError, SourceError
from forwardcheck.pipeline.failures import Failures, isolated, record_failures
from forwardcheck.pipeline.notices import news
from forwardcheck.pipeline.plan import Plan, plan_run
from forwardcheck.record.freezing import register
from forwardcheck.redaction import concealed
from forwardcheck.report.index import point_to_latest
from forwardcheck.results.status import needs_report
from forwardcheck.settings import load_settings
from forwardcheck.store.ledger import Raced
from forwardcheck.tasks import log
from forwardcheck.tasks.cluster import cluster
from forwardcheck.tasks.forecasting import admit_specs, catch_up
from forwardcheck.tasks.market import pull_bars, store_bars, suites_for, validate_bars
from forwardcheck.tasks.notifying import failure_told, tell, tell_crash
from forwardcheck.tasks.reporting import publish_report
from forwardcheck.tasks.witnessing import witness_head


@flow(name="forwardcheck-daily", persist_result=False, on_crashed=[tell_crash])
@concealed
def daily(
    specs: list[str] | None = None,
    source: str | None = None,
    store: str | None = None,
    until: date | None = None,
    may_register: bool = False,
    accept_change: str | None = None,
) -> bool:
    """Brings the store up to date, and says whether that added anything."""
    settings = load_settings(source=source, store=store)
    with failure_told(settings), cluster(settings.dask):
        while True:
            plan = plan_run(settings, specs or [], may_register)
            known = len(plan.ledger.entries)
            try:
                failures = _extend_record(plan, pd.Timestamp(until) if until else None, accept_change)
                break
            except Raced:
                log.info("Another run has written to the store: reading it again")
        tell(settings, news(plan.ledger, should_be_fresh=until is None))
        plan.ledger.cache.prune()
        if failures:
            raise ForwardcheckError("\n".join(message for _, message in failures))
    return len(plan.ledger.entries) > known


def _extend_record(plan: Plan, until: pd.Timestamp | None, accept_change: str | None) -> Failures:
    ledger, suites = plan.ledger, suites_for(plan)
    try:
        update = validate_bars(pull_bars(plan, until), suites, plan.served)
    except SourceError as error:
        record_failures(ledger, [(None, str(error))])
        raise
    market = update.market
    admitted, failures = admit_specs(plan, market) if plan.new else ([], [])
    running = [spec for spec in plan.specs if spec not in plan.new or spec in admitted]
    if not running:
        return failures

    store_bars(plan, update, suites)
    if admitted:
        register(ledger, admitted)
    for spec in running:
        with isolated(spec.name, failures):
            catch_up(plan, spec, market, until, accept_change)
    if plan.settings.timestamp_url and needs_token(ledger):
        witness_head(ledger, plan.settings)

    if update.blockage:
        failures.append((None, update.blockage))
    record_failures(ledger, failures)
    if needs_report(ledger):
        publish_report(ledger, market, plan.settings.modules)
    point_to_latest(ledger)
    return failures
