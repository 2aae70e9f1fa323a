"""Pull, validate and store bars."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC

import pandas as pd

from forwardcheck import clock
from forwardcheck.expectations import load_suites
from forwardcheck.expectations.markets import findings_of
from forwardcheck.market.market import Market
from forwardcheck.market.sources import open_source
from forwardcheck.pipeline import log
from forwardcheck.pipeline.plan import Plan
from forwardcheck.pipeline.pulling import pull
from forwardcheck.pipeline.update import Update, commit_update
from forwardcheck.record.entries import Delivery, RulesChanged, Withdrawn
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import empty_market, read_market, watch_of
from forwardcheck.record.rules import commit_suites
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Ledger


def pull_bars(plan: Plan) -> Update:
    log.info("Pulling bars from %s", plan.location)
    ledger, last = plan.ledger, plan.ledger.last(Delivery)
    before = read_market(ledger) if last else empty_market(plan.opened.calendar, plan.opened.source_kind)
    asked_from = pd.Timestamp(last.details.start) if last and not _awaits_whole_pull(ledger) else None
    # A retired spec's last forecasts have yet to mature, and its names' absence would block the day.
    specs = [*(each.spec for each in registrations(ledger).values()), *plan.new]
    accepted = plan.accept_change is not None
    update = pull(
        before,
        specs,
        plan.source,
        plan.location,
        plan.settings,
        plan.until,
        asked_from,
        accept_shrunk=accepted,
    )
    # Which days are blocked shapes every fit, so a spec that comes or goes must not move the cutoff.
    opened_on = (ledger.entries[0].time if ledger.entries else clock.now()).astimezone(UTC).date()
    cutoff = min(plan.opened.cutoff, opened_on)
    watch = watch_of(plan.served, update.market, cutoff)
    if last is None:
        return replace(update, watch=watch)
    if last.details.source != update.source:
        log.warning(
            "The store's last bars came from %s, and these from %s", last.details.source, update.source
        )
    same_terms = (watch, update.borrowed) == (last.details.watch, last.details.borrowed)
    overtaken = ledger.kinds_after(last) & {RulesChanged.kind, Withdrawn.kind}
    return replace(update, watch=watch, anew=bool(overtaken) or not same_terms)


def _awaits_whole_pull(ledger: Ledger) -> bool:
    """After a withdrawal, the voided bars may be of any age."""
    last = ledger.last(Withdrawn)
    return last is not None and not any(
        e.number > last.number and e.details.rows for e in ledger.find(Delivery)
    )


def validate_bars(update: Update, suites: Mapping[str, str]) -> Update:
    was_waiting = (update.before.findings["date"] > (update.before.end or pd.Timestamp.max)).any()
    if not update.is_news and not was_waiting:
        return update
    log.info("Validating %s new or revised bars", f"{len(update.rows):,}")
    return update.with_findings(findings_of(update.market, suites, update.watch, update.since))


def store_bars(plan: Plan, update: Update) -> None:
    if not plan.ledger.entries:
        commit_suites(plan.ledger, plan.opened, plan.suites)
    if update.is_news:
        commit_update(plan.ledger, update, plan.accept_change)
        log.info(
            "The bars through %s are entry %d", f"{update.market.end:%Y-%m-%d}", len(plan.ledger.entries)
        )


def market_to_cutoff(spec: Spec, settings: Settings) -> Market:
    """Later bars are dropped as they arrive, so that nothing downstream can see them."""
    location = settings.source or "yahoo"
    log.info("Pulling bars to %s from %s", spec.cutoff, location)
    source = open_source(location, settings)
    before = empty_market(spec.calendar, source.kind)
    update = pull(before, [spec], source, location, settings, pd.Timestamp(spec.cutoff), for_study=True)
    watched = replace(update, watch=watch_of([spec], update.market, spec.cutoff))
    return validate_bars(watched, load_suites(settings.suites)).market
