"""What a run is about to do, settled and checked before any bar is pulled or anything written."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import fit, require_training_days
from forwardcheck.engine.forecasting import forecast
from forwardcheck.errors import SpecError, StoreError
from forwardcheck.market.market import Market
from forwardcheck.market.sources import open_source
from forwardcheck.market.sources.base import Source
from forwardcheck.pipeline.pulling import pull
from forwardcheck.pipeline.update import Update
from forwardcheck.record.freezing import choose_specs, registrations
from forwardcheck.record.markets import empty_market, read_market
from forwardcheck.record.opening import (
    Pins,
    open_ledger,
    pins_of,
    require_uncut,
    require_unused,
    source_location,
)
from forwardcheck.settings import Settings
from forwardcheck.specs.catalog import SHIPPED
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.local import LocalStore


@dataclass(frozen=True)
class Plan:
    settings: Settings
    ledger: Ledger
    pins: Pins
    source: Source
    location: str
    specs: list[Spec]  # to be forecast
    new: list[Spec]  # those of them that are not registered yet
    served: list[Spec]  # all that are not retired, forecast this time or not

    def pull(self, until: pd.Timestamp | None) -> Update:
        last = self.ledger.last("market")
        before = read_market(self.ledger) if last else empty_market(self.pins.calendar, self.pins.source_kind)
        asked_from = pd.Timestamp(last.details["start"]) if last else None
        # A retired spec's last forecasts have yet to mature, and its names' absence would block the day.
        specs = [*(each.spec for each in registrations(self.ledger).values()), *self.new]
        return pull(before, specs, self.source, self.location, self.settings, until, asked_from)

    def admit(self, spec: Spec, market: Market) -> None:
        """A name is frozen for good, so all that can be known to fail must fail before it is registered."""
        dataset, cutoff = Dataset(spec, market, self.settings.modules), pd.Timestamp(spec.cutoff)
        dataset.require_causal_features()
        if spec.name in SHIPPED:
            require_training_days(dataset, cutoff)
        else:
            day = dataset.panel.until(cutoff).days[-1]
            forecast(dataset, fit(dataset, day, self.ledger.cache), day, day)


def plan_run(settings: Settings, references: Sequence[str], may_register: bool) -> Plan:
    ledger = open_ledger(settings)
    ledger.check_clock()
    if not ledger.entries:
        require_unused(ledger)
    require_uncut(ledger)
    if isinstance(ledger.store, LocalStore):
        ledger.store.require_writable()
    known, specs = registrations(ledger), choose_specs(ledger, references, may_register)
    if not specs:
        raise SpecError(f"{ledger.store.location} has no spec to run. Add one with --spec.")
    location = source_location(ledger, settings)
    source = open_source(location, settings)
    pins = pins_of(ledger) or Pins(specs[0].calendar, str(specs[0].cutoff), source.kind)
    if source.kind != pins.source_kind:
        raise StoreError(
            f"{ledger.store.location} is for {pins.source_kind} sources, and {location} is not one. "
            "Sources never mix: keep the store's, or start another --store."
        )
    for spec in specs:
        if not pins.suit(spec):
            raise StoreError(
                f"{spec.name} has calendar {spec.calendar} and cutoff {spec.cutoff}, but "
                f"{ledger.store.location} "
                f"is for {pins.calendar} and {pins.cutoff}. Give it a --store of its own."
            )
    new = [spec for spec in specs if spec.name not in known]
    served = [each.spec for each in known.values() if not each.retired] + new
    return Plan(settings, ledger, pins, source, location, specs, new, served)
