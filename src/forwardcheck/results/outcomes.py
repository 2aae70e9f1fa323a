"""A store's forecasts with their outcomes, on the bars as now known."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from forwardcheck.engine.forecasting import with_outcomes
from forwardcheck.market.market import Market
from forwardcheck.market.panel import Panel
from forwardcheck.market.studied import studied_panel
from forwardcheck.record.forecasts import stored_universes
from forwardcheck.record.freezing import Registration
from forwardcheck.record.stacking import judged_spec, read_forecasts
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Ledger


class Outcomes(NamedTuple):
    spec: Spec
    panel: Panel
    forecasts: pd.DataFrame  # in the ledger's order


def read_outcomes(
    ledger: Ledger, registration: Registration, market: Market, modules: Collection[str] = ()
) -> Outcomes | None:
    """None until the spec has a forecast."""
    spec, forecasts = judged_spec(ledger, registration.spec), read_forecasts(ledger, registration, market)
    if forecasts is None:
        return None
    panel, _ = studied_panel(spec, market, stored_universes(ledger, spec, market))
    return Outcomes(spec, panel, with_outcomes(spec, panel, forecasts, modules))
