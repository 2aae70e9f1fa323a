"""What a store's forecasts come to, on the bars as now known."""

import pandas as pd

from forwardcheck.engine.forecasting import with_outcomes
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.market.market import Market
from forwardcheck.market.studied import studied_panel
from forwardcheck.record.forecasts import read_forecasts, stored_universes
from forwardcheck.record.freezing import Registration
from forwardcheck.store.ledger import Ledger


def assess(ledger: Ledger, registration: Registration, market: Market) -> Assessment | None:
    """None until the spec has a forecast."""
    spec, forecasts = registration.spec, read_forecasts(ledger, registration, market)
    if forecasts is None:
        return None
    panel, _ = studied_panel(spec, market, stored_universes(ledger, spec, market))
    days = forecasts[["date", "grade"]].drop_duplicates("date")
    grades = {
        str(grade): pd.DatetimeIndex(rows["date"]) for grade, rows in days.groupby("grade", observed=True)
    }
    return Assessment(spec, panel, with_outcomes(spec, panel, forecasts), grades)
