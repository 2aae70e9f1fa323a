"""What a store's forecasts come to, on the bars as now known."""

from collections.abc import Collection

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.market.market import Market
from forwardcheck.record.freezing import Registration
from forwardcheck.results.outcomes import read_outcomes
from forwardcheck.store.ledger import Ledger


def assess(
    ledger: Ledger, registration: Registration, market: Market, modules: Collection[str] = ()
) -> Assessment | None:
    """None until the spec has a forecast."""
    found = read_outcomes(ledger, registration, market, modules)
    if found is None:
        return None
    # Each forecaster's rows then lie together, and can be read without a copy.
    forecasts = found.forecasts.sort_values("forecaster", kind="stable", ignore_index=True)
    return Assessment(found.spec, found.panel, forecasts, modules=modules)
