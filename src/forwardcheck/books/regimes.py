"""Calm and volatile markets, and the stress episodes that the volatile days form."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forwardcheck.features import windows
from forwardcheck.features.common import market_mean
from forwardcheck.market.panel import Panel
from forwardcheck.specs.schema import Spec

CALM, VOLATILE = REGIMES = ("calm_market", "volatile_market")
WINDOW = 21
QUANTILE = 0.75


def market_returns(panel: Panel) -> pd.Series:
    """The benchmark's daily returns, or without one, the mean of the members'."""
    if panel.benchmark in panel.tickers:
        return panel.close[panel.benchmark].ffill().pct_change()
    return market_mean(panel.returns, replace(panel, benchmark=None))


def market_regime(spec: Spec, panel: Panel) -> pd.Series:
    """The regime known at each day's close, so that of a forecast dated that day. NaN while unknown."""
    volatility = windows.deviation(market_returns(panel).to_frame(), WINDOW).iloc[:, 0]
    start = pd.Timestamp(spec.start) if spec.start else None
    threshold = volatility.loc[start : pd.Timestamp(spec.cutoff)].quantile(QUANTILE)
    excess = volatility - threshold
    return pd.Series(np.where(excess > 0, VOLATILE, CALM), panel.days).where(excess.notna())


def earning_regime(spec: Spec, panel: Panel) -> pd.Series:
    """The regime in which each day's return is earned: the one known the evening before."""
    return market_regime(spec, panel).shift()


def stress_episodes(regime: pd.Series) -> pd.Series:
    """Numbers each run of volatile days together with the window that made them so. 0 on other days."""
    stressed = (regime == VOLATILE)[::-1].rolling(WINDOW + 1, min_periods=1).max()[::-1] > 0
    return (stressed & ~stressed.shift(fill_value=False)).cumsum().where(stressed, 0)
