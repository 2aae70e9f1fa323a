"""What a store's forecasts come to, on the bars as now known."""

from collections.abc import Collection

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
    """None until the spec has a forecast."""
    spec, forecasts = judged_spec(ledger, registration.spec), read_forecasts(ledger, registration, market)
    if forecasts is None:
        return None
    panel, _ = studied_panel(spec, market, stored_universes(ledger, spec, market))
    return Assessment(spec, panel, with_outcomes(spec, panel, forecasts, modules), modules=modules)
