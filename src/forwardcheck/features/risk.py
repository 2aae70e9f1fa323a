"""Returns, volatility and liquidity."""

import numpy as np
import pandas as pd

from forwardcheck.features import windows
from forwardcheck.features.common import bridged_returns, market_mean, while_market_trades
from forwardcheck.market.panel import YEAR, Panel


def total_return(panel: Panel, days: int) -> pd.DataFrame:
    return panel.close / panel.last_close.shift(days) - 1


def daily_return(panel: Panel) -> pd.DataFrame:
    """Over exactly one session: NaN after a gap, and where the return is set aside."""
    return panel.returns


def momentum(panel: Panel, days: int, skipped: int) -> pd.DataFrame:
    """The total return from `days` ago to `skipped` days ago."""
    return panel.last_close.shift(skipped) / panel.last_close.shift(days) - 1


def absolute_log_return(panel: Panel) -> pd.DataFrame:
    return np.log1p(total_return(panel, 1)).abs()


def absolute_log_gap(panel: Panel) -> pd.DataFrame:
    return np.log(panel.open / panel.last_close.shift()).abs()


def volatility(panel: Panel, days: int) -> pd.DataFrame:
    return windows.deviation(bridged_returns(panel), days) * np.sqrt(YEAR)


def realised_volatility(panel: Panel, days: int) -> pd.DataFrame:
    """As `volatility`, of log returns."""
    return windows.deviation(np.log1p(bridged_returns(panel)), days) * np.sqrt(YEAR)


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
    # Both series keep only the days that they share.
    market = (panel.returns * 0).add(market_mean(panel.returns, panel), axis=0)
    own = panel.returns + market * 0
    drift = windows.mean(market, days)
    covariance = windows.mean(own * market, days) - windows.mean(own, days) * drift
    return while_market_trades(covariance / (windows.mean(market**2, days) - drift**2), panel)
