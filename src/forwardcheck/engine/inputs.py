"""A spec's own features, reduced to a few numbers a day, so that a later run can tell whether they moved."""

import zlib

import numpy as np
import pandas as pd

from forwardcheck import features
from forwardcheck.engine.dataset import Dataset
from forwardcheck.store.tables import to_parquet

INPUTS = "inputs.parquet"
ROUNDING = 1e-6  # of the sum of the sizes of a day's values


def input_sums(dataset: Dataset) -> pd.DataFrame:
    """By feature and date: the `count` of values, and weighted sums of the values and of their sizes."""
    # Each name has a weight of its own, so that values cannot change places unseen.
    weights = np.array([1 + zlib.crc32(ticker.encode()) / 2**32 for ticker in dataset.panel.tickers])
    tables = []
    for name in filter(features.is_own, dataset.feature_names):
        values = dataset.history[name] * weights
        sums = {"sum": np.nansum(values, axis=1), "size": np.nansum(np.abs(values), axis=1)}
        keys = {"feature": name, "date": dataset.panel.days, "count": np.isfinite(values).sum(axis=1)}
        tables.append(pd.DataFrame(keys | sums))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def input_objects(dataset: Dataset) -> dict[str, bytes]:
    """What is stored beside forecasts. Nothing, for a spec without features of its own."""
    sums = input_sums(dataset)
    return {INPUTS: to_parquet(sums)} if len(sums) else {}


def moved_inputs(then: pd.DataFrame, now: pd.DataFrame) -> list[str]:
    """What differs between two `input_sums` of the same bars. A day that has gained values was only late."""
    both = then.merge(now, on=["feature", "date"], suffixes=("_then", ""))
    lost = both["count"] < both["count_then"]
    changed = (both["sum"] - both["sum_then"]).abs() > ROUNDING * both["size_then"]
    moved = both[lost | (changed & (both["count"] == both["count_then"]))]
    return [
        f"{name} has other values on {len(days)} earlier days, the last being {days.max():%Y-%m-%d}"
        for name, days in moved.groupby("feature")["date"]
    ]
