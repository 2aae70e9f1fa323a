"""Returns, volatility and liquidity."""

import numpy as np
import pandas as pd

from forwardcheck.errors import SpecError
from forwardcheck.features import windows
from forwardcheck.market.panel import YEAR, Panel


def total_return(panel: Panel, days: int) -> pd.DataFrame:
    return panel.close / panel.last_close.shift(days) - 1


def absolute_log_return(panel: Panel) -> pd.DataFrame:
    return np.log1p(total_return(panel, 1)).abs()


def absolute_log_gap(panel: Panel) -> pd.DataFrame:
    return np.log(panel.open / panel.last_close.shift()).abs()


def volatility(panel: Panel, days: int) -> pd.DataFrame:
    return windows.deviation(panel.returns, days) * np.sqrt(YEAR)


def realised_volatility(panel: Panel, days: int) -> pd.DataFrame:
    """As `volatility`, of log returns."""
    return windows.deviation(np.log1p(panel.returns), days) * np.sqrt(YEAR)


def log_realised_volatility(panel: Panel, days: int) -> pd.DataFrame:
    return np.log(realised_volatility(panel, days).where(lambda values: values > 0))


def volume_zscore(panel: Panel, days: int) -> pd.DataFrame:
    return (panel.volume - windows.mean(panel.volume, days)) / windows.deviation(panel.volume, days)


def illiquidity(panel: Panel, days: int) -> pd.DataFrame:
    return absolute_log_return(panel) * windows.mean(panel.volume, days) / panel.volume


def average_distance(panel: Panel, days: int) -> pd.DataFrame:
    return panel.close / windows.mean(panel.close, days) - 1


def drawdown(panel: Panel, days: int) -> pd.DataFrame:
    return panel.close / windows.highest(panel.close, days) - 1


def beta(panel: Panel, days: int) -> pd.DataFrame:
    if panel.benchmark not in panel.tickers:
        raise SpecError("The beta feature needs a benchmark. Name one in the spec, and give its bars.")
    # Both series keep only the days that they share.
    market = (panel.returns * 0).add(panel.returns[panel.benchmark], axis=0)
    own = panel.returns + market * 0
    market_mean = windows.mean(market, days)
    covariance = windows.mean(own * market, days) - windows.mean(own, days) * market_mean
    return covariance / (windows.mean(market**2, days) - market_mean**2)
