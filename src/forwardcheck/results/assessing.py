"""What a store's forecasts come to, on the bars as now known."""

from collections.abc import Collection
from dataclasses import replace

from forwardcheck.engine.forecasting import with_outcomes
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.market.market import Market
from forwardcheck.market.studied import studied_panel
from forwardcheck.record.forecasts import stored_universes
from forwardcheck.record.freezing import Registration
from forwardcheck.record.stacking import judged_spec, read_forecasts
from forwardcheck.store.ledger import Ledger


def assess(
    ledger: Ledger, registration: Registration, market: Market, modules: Collection[str] = ()
) -> Assessment | None:
    """Each forecaster's rows lie together, so that they can be read without a copy."""
    found = assess_as_issued(ledger, registration, market, modules)
    if found is None:
        return None
    return replace(
        found, forecasts=found.forecasts.sort_values("forecaster", kind="stable", ignore_index=True)
    )


def assess_as_issued(
    ledger: Ledger, registration: Registration, market: Market, modules: Collection[str] = ()
) -> Assessment | None:
    """With the forecasts in the ledger's order. None until the spec has one."""
    spec, forecasts = judged_spec(ledger, registration.spec), read_forecasts(ledger, registration, market)
    if forecasts is None:
        return None
    panel, _ = studied_panel(spec, market, stored_universes(ledger, spec, market))
    return Assessment(spec, panel, with_outcomes(spec, panel, forecasts, modules), modules=modules)
