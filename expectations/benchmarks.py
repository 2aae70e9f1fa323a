"""What is measured of benchmarks and indices, whose bars whole specs rest on and which come unfinished."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats
from forwardcheck.expectations.history import History
from forwardcheck.expectations.traded import MONTH
from forwardcheck.labels.next_day_state import MAD_TO_DEVIATION
from forwardcheck.market.panel import YEAR


def benchmark_evidence(
    history: History, named: Sequence[str], market_volume: Floats, day_fault: pd.Categorical
) -> pd.DataFrame | None:
    """A row for every session since the first bar of each required ticker and each `named` index."""
    wanted = history.tickers.isin([*history.required, *(name for name in named if name.startswith("^"))])
    served = np.intersect1d(np.flatnonzero(wanted), history.name[history.first])
    tables = [_of_one(history, name, market_volume, day_fault) for name in served]
    return pd.concat(tables, ignore_index=True) if tables else None


def _of_one(history: History, name: int, market_volume: Floats, day_fault: pd.Categorical) -> pd.DataFrame:
    at = np.flatnonzero(history.name == name)
    day = np.arange(history.day[at[0]], len(history.days))

    def on_each_day(values: Floats) -> pd.Series:
        return pd.Series(values, history.day[at], dtype=float).reindex(day)

    volume = on_each_day(np.where(history.priced[at], np.nan_to_num(history.column("volume", at)), np.nan))
    earlier = volume.where(volume > 0).shift()
    lately = earlier.rolling(MONTH, min_periods=MONTH // 2).median()
    # Weeks of unfinished bars must not become the usual.
    usual = np.maximum(lately, earlier.rolling(YEAR, min_periods=1).median())
    against_market = volume / lately / market_volume[day]
    distance = np.log(against_market)
    deviation = MAD_TO_DEVIATION * distance.abs().shift().rolling(YEAR, min_periods=MONTH).median()
    measures = {
        "priced": on_each_day(history.priced[at].astype(float)).fillna(0),
        "unclosed": on_each_day(history.unclosed(at).astype(float)).fillna(0),
        "volume_ratio": volume / usual,
        "against_market": against_market,
        "surprise": distance / deviation,
    }
    names = np.full(len(day), name)
    columns = {column: values.to_numpy() for column, values in measures.items()}
    return history.table(names, day, name=names, day=day, day_fault=day_fault[day], **columns)
