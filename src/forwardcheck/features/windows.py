"""Trailing windows that tolerate a few missing days, but never read a halt as calm."""

import math
from collections.abc import Callable
from typing import Any

import bottleneck
import numpy as np
import pandas as pd

MIN_SHARE = 0.8


def _trailing(moving: Callable[..., Any], frame: pd.DataFrame, days: int, **options: int) -> pd.DataFrame:
    needed = math.ceil(days * MIN_SHARE)
    if len(frame) < needed:
        return frame * np.nan
    values = moving(frame.to_numpy(float), min(days, len(frame)), min_count=needed, axis=0, **options)
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)


def mean(frame: pd.DataFrame, days: int) -> pd.DataFrame:
    return _trailing(bottleneck.move_mean, frame, days)


def median(frame: pd.DataFrame, days: int) -> pd.DataFrame:
    return _trailing(bottleneck.move_median, frame, days)


def deviation(frame: pd.DataFrame, days: int) -> pd.DataFrame:
    return _trailing(bottleneck.move_std, frame, days, ddof=1)


def highest(frame: pd.DataFrame, days: int) -> pd.DataFrame:
    return _trailing(bottleneck.move_max, frame, days)


def lowest(frame: pd.DataFrame, days: int) -> pd.DataFrame:
    return _trailing(bottleneck.move_min, frame, days)


def exponential(frame: pd.DataFrame, span: float) -> pd.DataFrame:
    return frame.ewm(span=span, adjust=False, ignore_na=True).mean()
