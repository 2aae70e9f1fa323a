"""The challengers' features.

Each has a value on every usable bar, however short or broken the history. Those that read the market
also need its bar of that day.
"""

import numpy as np
import pandas as pd

from forwardcheck.features import windows
from forwardcheck.features.common import bridged_returns, market_mean, market_part, while_market_trades
from forwardcheck.market.panel import YEAR, Panel

LEAST_SWING = 1e-4  # a price that never moves still has a logarithm
MONTH, QUARTER = YEAR // 12, YEAR // 4
QUARTER_WEIGHTS = (1, 1, 1, 2, 1, 1, 1, 2)  # a company keeps to last year's date better than last quarter's
MOST_VOLUME, MOST_SWING, LEAST_NEWS = 1.5, 2.0, 1e-3


def log_swing(panel: Panel, span: int) -> pd.DataFrame:
    """Of the average daily swing. In an average of variances, one jump would rule a quarter."""
    return np.log(_average(_swing(panel), span))


def downside(panel: Panel, span: int) -> pd.DataFrame:
    """The average daily loss, a gain counting as none."""
    return _average(_loss(bridged_returns(panel)), span).fillna(0)


def below_peak(panel: Panel, days: int) -> pd.DataFrame:
    """As `drawdown`, from the highest of however many closes the window has."""
    return panel.close / panel.close.rolling(days, min_periods=1).max() - 1


def market_log_swing(panel: Panel, span: int) -> pd.DataFrame:
    market = market_part(panel)
    swing = market_mean(_swing(market), market)
    return while_market_trades(np.log(_average(swing, span)), panel)


def market_downside(panel: Panel, span: int) -> pd.DataFrame:
    market = market_part(panel)
    loss = _loss(market_mean(bridged_returns(market), market))
    return while_market_trades(_average(loss, span).fillna(0), panel)


def market_surge(panel: Panel, short: int, long: int) -> pd.DataFrame:
    return market_log_swing(panel, short) - market_log_swing(panel, long)


def earnings_rhythm(panel: Panel) -> pd.DataFrame:
    """News in the coming month's place in the last eight quarters, over the usual amount: 1 is no rhythm."""
    news = _news(panel)
    monthly = windows.mean(news, MONTH).to_numpy()
    known, monthly = ~np.isnan(monthly), np.nan_to_num(monthly)
    total, weights = np.zeros_like(monthly), np.zeros_like(monthly)
    for quarters, weight in enumerate(QUARTER_WEIGHTS, 1):
        lag = quarters * QUARTER - MONTH
        total[lag:] += weight * monthly[:-lag]
        weights[lag:] += weight * known[:-lag]
    usual = news.rolling(len(QUARTER_WEIGHTS) * QUARTER, min_periods=1).mean()
    seasonal = total / np.where(weights > 0, weights, np.nan)
    rhythm = (seasonal + LEAST_NEWS) / (usual + LEAST_NEWS)
    return while_market_trades(rhythm.fillna(1), panel)


def _loss(returns: pd.DataFrame) -> pd.DataFrame:
    return -np.log1p(returns).clip(upper=0)


def _swing(panel: Panel) -> pd.DataFrame:
    """One day's deviation: Garman and Klass's, with the overnight gap."""
    gap = np.log(panel.open / panel.close.ffill().shift()).fillna(0)
    spread, body = np.log(panel.high / panel.low), np.log(panel.close / panel.open)
    session = (spread**2 / 2 - (2 * np.log(2) - 1) * body**2).clip(lower=0)
    return np.sqrt(gap**2 + session) + LEAST_SWING


def _news(panel: Panel) -> pd.DataFrame:
    """Above zero on days when both volume and swing rose by more than the market's, as announcements do."""

    def surprise(logged: pd.DataFrame, most: float) -> pd.DataFrame:
        return logged.sub(market_mean(logged, panel).fillna(0), axis=0).clip(0, most)

    volume, swing = np.log(panel.volume.where(panel.volume > 0)), _swing(panel)
    busier = volume - _average(volume, QUARTER).shift()
    wider = np.log(swing / _average(swing, QUARTER).shift())
    return surprise(busier, MOST_VOLUME) * surprise(wider, MOST_SWING)


def _average(frame: pd.DataFrame, span: int) -> pd.DataFrame:
    """Unlike `windows.exponential`, it gives a young name's first day no extra weight."""
    return frame.ewm(span=span, ignore_na=True).mean()
