"""How forecasts of a number turned out, by day and by decile, on the rows that all forecasters have."""

import numpy as np
import pandas as pd

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.daily import daily_measure
from forwardcheck.evaluation.numbers import breached

DECILES = 10


def resolved_rows(assessment: Assessment) -> dict[str, pd.DataFrame]:
    found = {name: rows[rows["realised"].notna()] for name, rows in assessment.shared.items()}
    return {name: rows for name, rows in found.items() if len(rows)}


def daily_means(by_forecaster: dict[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """Days x forecasters."""
    return pd.DataFrame({name: rows.groupby("date")[column].mean() for name, rows in by_forecaster.items()})


def breach_rates(assessment: Assessment, by_forecaster: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Days x forecasters: the share of all rows so far whose outcome lay beyond the quantile."""
    assert assessment.spec.number
    rates = {}
    for name, rows in by_forecaster.items():
        by_day = pd.Series(breached(assessment.spec.number, rows)).groupby(rows["date"].to_numpy())
        rates[name] = by_day.sum().cumsum() / by_day.size().cumsum()
    return pd.DataFrame(rates)


def rank_ics(assessment: Assessment, by_forecaster: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Days x forecasters."""
    return pd.DataFrame(
        {name: daily_measure(assessment.spec, "rank_ic", rows) for name, rows in by_forecaster.items()}
    )


def outcome_by_decile(rows: pd.DataFrame) -> pd.Series:
    """The mean over days of each tenth's mean outcome, from the lowest scores (1) to the highest.

    Names with the same score share the decile of their middle rank.
    """
    by_day = rows.groupby("date")["score"]
    place = (by_day.rank() - 0.5) / by_day.transform("size")
    decile = np.floor(place * DECILES) + 1
    daily = rows["realised"].groupby([rows["date"], decile]).mean()
    return daily.groupby(level=1).mean().reindex(range(1, DECILES + 1))
