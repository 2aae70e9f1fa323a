"""Features: pure, named functions of the panel. Row t uses nothing after day t.

A name is a function, its whole-number arguments, and optionally `/close`: `volatility_21`, `atr_14/close`.
A user's own is `module:function`.
"""

import inspect
import re
from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import pandas as pd

from forwardcheck import plugins
from forwardcheck.errors import SpecError
from forwardcheck.features import indicators, risk, swings
from forwardcheck.market.panel import Panel

Feature = Callable[[Panel], pd.DataFrame]

BUILT_IN: dict[str, Callable[..., pd.DataFrame]] = {
    name: function
    for module in (indicators, risk, swings)
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}


def is_own(name: str) -> bool:
    return ":" in name


def resolve(name: str, modules: Collection[str] = ()) -> Feature:
    if name.endswith("/close"):
        in_points = resolve(name.removesuffix("/close"), modules)
        return lambda panel: in_points(panel) / panel.close
    if is_own(name):
        return partial(_users_own, name, plugins.load(name, modules))
    stem = re.sub(r"(_[1-9]\d*)+$", "", name)
    windows = [int(number) for number in re.findall(r"\d+", name.removeprefix(stem))]
    if stem not in BUILT_IN or len(windows) != _window_count(stem):
        known = ", ".join(stem + "_N" * _window_count(stem) for stem in sorted(BUILT_IN))
        raise SpecError(f"{name} is not a feature. Use module:function for your own, or one of: {known}.")
    return lambda panel: BUILT_IN[stem](panel, *windows)


def compute(name: str, panel: Panel, modules: Collection[str] = ()) -> pd.DataFrame:
    """The feature as float32, NaN where it is not finite or the name has no usable bar."""
    values = resolve(name, modules)(panel)
    aligned = isinstance(values, pd.DataFrame) and all(map(pd.Index.equals, values.axes, panel.close.axes))
    if not aligned:
        raise SpecError(f"Feature {name} must return a frame with the days and tickers of panel.close.")
    array = values.to_numpy(np.float32, copy=True)
    array[~(np.isfinite(array) & panel.tradable.to_numpy())] = np.nan
    return pd.DataFrame(array, panel.days, panel.tickers, copy=False)


def _users_own(name: str, function: Feature, panel: Panel) -> pd.DataFrame:
    try:
        values = function(panel.until(panel.days[-1]))  # its own frames, so that it cannot change ours
        return values.astype(float) if isinstance(values, pd.DataFrame) else values
    except Exception as error:
        raise SpecError(
            f"Feature {name} failed with {type(error).__name__}: {error}. "
            "It takes the panel and returns a frame of numbers; see docs/own-study.md."
        ) from error


def _window_count(stem: str) -> int:
    return len(inspect.signature(BUILT_IN[stem]).parameters) - 1
