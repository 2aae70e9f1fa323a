"""Pull, validate and store bars."""

from collections.abc import Mapping, Sequence

import pandas as pd

from forwardcheck.expectations import load_suites, validate
from forwardcheck.market.market import Market
from forwardcheck.market.sources import open_source
from forwardcheck.pipeline import log
from forwardcheck.pipeline.plan import Plan
from forwardcheck.pipeline.pulling import pull
from forwardcheck.pipeline.update import Update, commit_update
from forwardcheck.record.entries import Delivery
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import empty_market, read_market
from forwardcheck.record.opening import commit_suites
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec


def pull_bars(plan: Plan) -> Update:
    log.info("Pulling bars from %s", plan.location)
    ledger, last = plan.ledger, plan.ledger.last(Delivery)
    before = read_market(ledger) if last else empty_market(plan.opened.calendar, plan.opened.source_kind)
    asked_from = pd.Timestamp(last.details.start) if last else None
    # A retired spec's last forecasts have yet to mature, and its names' absence would block the day.
    specs = [*(each.spec for each in registrations(ledger).values()), *plan.new]
    update = pull(before, specs, plan.source, plan.location, plan.settings, plan.until, asked_from)
    if last and last.details.source != update.source:
        log.warning(
            "The store's last bars came from %s, and these from %s", last.details.source, update.source
        )
    return update


def validate_bars(update: Update, suites: Mapping[str, str], specs: Sequence[Spec]) -> Update:
    if not update.is_news and not update.blockage:
        return update
    log.info("Validating %s new or revised bars", f"{len(update.rows):,}")
    bars, membership, days = update.market.settled
    # A ticker that the source never had stops the specs that name it, not every day of the store.
    served = set(bars["ticker"].unique())
    findings = validate(
        bars,
        days,
        suites=suites,
        membership=membership,
        required=sorted(served.intersection(spec.benchmark for spec in specs)),
        named=sorted(served.intersection(ticker for spec in specs for ticker in spec.universe.tickers)),
        cutoff=pd.Timestamp(specs[0].cutoff),
        settlements=update.market.settlements,
        since=update.since,
    )
    return update.with_findings(findings)


def store_bars(plan: Plan, update: Update) -> None:
    if not plan.ledger.entries:
        commit_suites(plan.ledger, plan.opened, plan.suites)
    if update.is_news:
        commit_update(plan.ledger, update)


def market_to_cutoff(spec: Spec, settings: Settings) -> Market:
    """Later bars are dropped as they arrive, so that nothing downstream can see them."""
    location = settings.source or "yahoo"
    log.info("Pulling bars to %s from %s", spec.cutoff, location)
    source = open_source(location, settings)
    before = empty_market(spec.calendar, source.kind)
    update = pull(before, [spec], source, location, settings, until=pd.Timestamp(spec.cutoff))
    return validate_bars(update, load_suites(settings.suites), [spec]).market
