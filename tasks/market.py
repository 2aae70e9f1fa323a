"""Pull, validate and store bars."""

from collections.abc import Mapping, Sequence

import pandas as pd

from forwardcheck.errors import StoreError
from forwardcheck.expectations import load_suites, validate
from forwardcheck.market.market import Market
from forwardcheck.market.sources import open_source
from forwardcheck.pipeline.plan import Plan
from forwardcheck.pipeline.pulling import pull
from forwardcheck.pipeline.update import Update, commit_update
from forwardcheck.record.markets import empty_market
from forwardcheck.record.opening import frozen_suites, pin
from forwardcheck.settings import Settings
from forwardcheck.specs.schema import Spec
from forwardcheck.tasks import log, step


def suites_for(plan: Plan) -> dict[str, str]:
    given = load_suites(plan.settings.suites)
    if not plan.ledger.entries:
        return given
    frozen, shipped = frozen_suites(plan.ledger), load_suites(None)
    if changed := [name for name, text in given.items() if text not in (frozen.get(name), shipped.get(name))]:
        raise StoreError(
            f"{plan.settings.suites}: {', '.join(changed)} is not what "
            f"{plan.ledger.store.location} froze when it "
            "was opened. Restore the suite, or start another --store."
        )
    return frozen


@step
def pull_bars(plan: Plan, until: pd.Timestamp | None) -> Update:
    log.info("Pulling bars from %s", plan.location)
    update = plan.pull(until)
    last = plan.ledger.last("market")
    if last and last.details["source"] != update.source:
        log.warning(
            "The store's last bars came from %s, and these from %s", last.details["source"], update.source
        )
    return update


@step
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


@step
def store_bars(plan: Plan, update: Update, suites: Mapping[str, str]) -> None:
    if not plan.ledger.entries:
        pin(plan.ledger, plan.pins, suites)
    if update.is_news:
        commit_update(plan.ledger, update)


@step
def market_to_cutoff(spec: Spec, settings: Settings) -> Market:
    """Later bars are dropped as they arrive, so that nothing downstream can see them."""
    location = settings.source or "yahoo"
    log.info("Pulling bars to %s from %s", spec.cutoff, location)
    source = open_source(location, settings)
    before = empty_market(spec.calendar, source.kind)
    update = pull(before, [spec], source, location, settings, until=pd.Timestamp(spec.cutoff))
    return validate_bars.fn(update, load_suites(settings.suites), [spec]).market
