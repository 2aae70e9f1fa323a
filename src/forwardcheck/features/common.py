"""What several features read: returns that bridge a gap, and the market as a whole."""

import numpy as np
import pandas as pd

from forwardcheck.errors import SpecError
from forwardcheck.market.panel import Panel


def bridged_returns(panel: Panel) -> pd.DataFrame:
    """Daily returns. The bar after a gap takes the whole move across it, so that no halt passes for calm."""
    move = panel.close / panel.close.ffill().shift() - 1
    # A return that is set aside leaves the panel's close where it was.
    reopens = ~panel.tradable.shift(fill_value=True) & (move.abs() > 1e-12)
    return panel.returns.mask(reopens, move)


def market_part(panel: Panel) -> Panel:
    """The least of the panel that `market_mean` needs."""
    return panel if panel.benchmark is None else panel.only([_benchmark(panel)])


def market_mean(values: pd.DataFrame, panel: Panel) -> pd.Series:
    """The benchmark's values, or without a benchmark, the mean of the members'."""
    if panel.benchmark is None:
        return values.where(panel.member | panel.universe).mean(axis=1)
    return values[_benchmark(panel)]


def while_market_trades(values: pd.DataFrame | pd.Series, panel: Panel) -> pd.DataFrame:
    """For every name, and NaN on a day when the market has no usable bar: yesterday's is no stand-in."""
    trades = market_mean(panel.close, panel).notna().to_numpy()[:, None]
    kept = np.where(trades, pd.DataFrame(values), np.nan)
    return pd.DataFrame(np.broadcast_to(kept, panel.close.shape), panel.days, panel.tickers, copy=False)


def _benchmark(panel: Panel) -> str:
    if panel.benchmark is None or panel.benchmark not in panel.tickers:
        raise SpecError(f"The benchmark {panel.benchmark} has no bars. Give them, or name another.")
    return panel.benchmark
