"""Technical indicators. Those named `points`, the averages, MACD and ATR are in price units."""

import numpy as np
import pandas as pd

from forwardcheck.features import windows
from forwardcheck.market.panel import Panel


def range_points(panel: Panel) -> pd.DataFrame:
    return panel.high - panel.low


def range_percent(panel: Panel) -> pd.DataFrame:
    return 100 * range_points(panel) / panel.close


def gap_points(panel: Panel) -> pd.DataFrame:
    return panel.open - panel.last_close.shift()


def change_points(panel: Panel, days: int) -> pd.DataFrame:
    return panel.close - panel.last_close.shift(days)


def volume_change(panel: Panel) -> pd.DataFrame:
    return panel.volume / panel.volume.ffill().shift() - 1


def sma(panel: Panel, days: int) -> pd.DataFrame:
    return windows.mean(panel.close, days)


def ema(panel: Panel, span: int) -> pd.DataFrame:
    return windows.exponential(panel.close, span)


def macd(panel: Panel) -> pd.DataFrame:
    return (ema(panel, 12) - ema(panel, 26)).where(panel.tradable)


def macd_signal(panel: Panel) -> pd.DataFrame:
    return windows.exponential(macd(panel), 9)


def macd_histogram(panel: Panel) -> pd.DataFrame:
    line = macd(panel)
    return line - windows.exponential(line, 9)


def rsi_simple(panel: Panel, days: int) -> pd.DataFrame:
    change = change_points(panel, 1)
    return _percent(windows.mean(change.clip(lower=0), days), windows.mean(change.abs(), days), panel)


def rsi_wilder(panel: Panel, days: int) -> pd.DataFrame:
    change, span = change_points(panel, 1), 2 * days - 1
    gains = windows.exponential(change.clip(lower=0), span)
    return _percent(gains, windows.exponential(change.abs(), span), panel)


def stochastic_k(panel: Panel, days: int) -> pd.DataFrame:
    low = windows.lowest(panel.low, days)
    return _percent(panel.close - low, windows.highest(panel.high, days) - low, panel)


def stochastic_d(panel: Panel, days: int, smoothing: int) -> pd.DataFrame:
    return windows.mean(stochastic_k(panel, days).ffill(limit=smoothing), smoothing)


def bollinger_upper(panel: Panel, days: int) -> pd.DataFrame:
    return sma(panel, days) + 2 * windows.deviation(panel.close, days)


def bollinger_lower(panel: Panel, days: int) -> pd.DataFrame:
    return sma(panel, days) - 2 * windows.deviation(panel.close, days)


def bollinger_width(panel: Panel, days: int) -> pd.DataFrame:
    return 4 * windows.deviation(panel.close, days) / sma(panel, days)


def atr(panel: Panel, days: int) -> pd.DataFrame:
    previous = panel.last_close.shift()
    return windows.mean(np.maximum(panel.high, previous) - np.minimum(panel.low, previous), days)


def obv(panel: Panel) -> pd.DataFrame:
    return _signed_volume(panel).cumsum()


def obv_share(panel: Panel, days: int) -> pd.DataFrame:
    """The change in on-balance volume over the volume of the same days."""
    return windows.mean(_signed_volume(panel), days) / windows.mean(panel.volume, days)


def _signed_volume(panel: Panel) -> pd.DataFrame:
    return np.sign(change_points(panel, 1)) * panel.volume


def _percent(part: pd.DataFrame, whole: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """An oscillator sits in the middle when the price has not moved."""
    return (100 * part / whole).mask(whole <= 1e-9 * panel.close, 50.0)
