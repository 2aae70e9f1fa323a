"""The value at risk that each recipe would have given a book on each past day, against what followed."""

from typing import Any

import numpy as np
import pandas as pd

from forwardcheck.evaluation.breaches import BASEL_DAYS, christoffersen, kupiec, traffic_light
from forwardcheck.evaluation.losses import pinball
from forwardcheck.forecasters import tails
from forwardcheck.market.panel import YEAR
from forwardcheck.portfolio.outlook import TAIL

COLUMNS = {"challenger": "var_99", "riskmetrics": "riskmetrics_var_99", "historical": "historical_var_99"}


def past_days(book: tails.Challenger, days: pd.DatetimeIndex) -> pd.DataFrame:
    """A row for each `date` with a year of returns behind it: its forecasts, and the next `return`."""
    recipes: dict[str, tails.Outlook] = {
        "challenger": book,
        "riskmetrics": tails.riskmetrics(book.returns),
        "historical": tails.historical(book.returns),
    }
    returns = pd.Series(book.returns[:, 0])
    forecasts = {COLUMNS[name]: recipe.value_at_risk(TAIL)[:, 0] for name, recipe in recipes.items()}
    table = pd.DataFrame({"date": days, **forecasts, "return": returns.shift(-1)})
    return table[returns.notna().cumsum() >= YEAR].dropna().reset_index(drop=True)


def records(days: pd.DataFrame) -> list[dict[str, Any]]:
    """Each recipe's record on those days."""
    outcomes = days["return"].to_numpy()
    found = []
    for name, column in COLUMNS.items() if len(days) else ():
        forecasts = days[column].to_numpy()
        breaches = outcomes < forecasts
        found.append(
            {
                "name": name,
                "breaches": breaches.sum(),
                "breach_rate": breaches.mean(),
                "most_in_21_days": np.convolve(breaches, np.ones(21, int)).max(),
                "recent_days": len(breaches[-BASEL_DAYS:]),
                "recent_breaches": breaches[-BASEL_DAYS:].sum(),
                "traffic_light": traffic_light(breaches, TAIL),
                "kupiec_p": kupiec(breaches, TAIL),
                "christoffersen_p": christoffersen(breaches),
                "pinball": pinball(outcomes, forecasts, TAIL).mean(),
            }
        )
    return found
