"""A user's own book rule. It is asked one day at a time, and is handed nothing from a later day."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from forwardcheck import plugins
from forwardcheck.arrays import Floats, Mask
from forwardcheck.books.signals import NO_ROW, Signals
from forwardcheck.errors import SpecError
from forwardcheck.market.panel import Panel
from forwardcheck.specs.books import BookSpec

LEARNED_LATER = ["outcome", "realised", "pending", "grade", "entry"]
MOST_GROSS = 10.0  # times the book's value; more is a mistake of units
ROUNDING = 1e-6


def own_weights(book: BookSpec, signals: Signals, eligible: Mask, modules: Collection[str]) -> Floats:
    """A late name is shown with its last forecast, so that it keeps its share, and is not traded."""
    rule = plugins.load(book.rule, modules)
    issued = signals.forecasts.drop(columns=[*LEARNED_LATER, "ticker"], errors="ignore")
    shown = eligible & (signals.standing_row != NO_ROW)
    weights = np.where(shown, np.nan, 0.0)
    for day in np.flatnonzero(signals.fresh.any(axis=(1, 2))):
        panel = signals.panel.until(signals.days[day])
        for forecaster in np.flatnonzero((shown[day] & signals.fresh[day]).any(axis=1)):
            names = shown[day, forecaster]
            today = issued.take(signals.standing_row[day, forecaster, names]).set_axis(signals.tickers[names])
            weights[day, forecaster, names] = _ask(book, rule, today, panel)
    return np.where(signals.fresh, weights, np.nan)


def _ask(book: BookSpec, rule: Callable[..., Any], today: pd.DataFrame, panel: Panel) -> Floats:
    place, tickers = f"The book rule {book.rule}, on {panel.days[-1]:%Y-%m-%d},", today.index
    try:
        answer = rule(today, panel, **book.params)
        if answer is None:
            return np.full(len(tickers), np.nan)
        wanted = pd.Series(answer, dtype=float)
        weights = wanted.reindex(tickers, fill_value=0.0)
    except Exception as error:
        raise SpecError(
            f"{place} failed with {type(error).__name__}: {error}. It takes the day's forecasts and the "
            "panel, and returns weights by ticker; see docs/books.md."
        ) from error
    if len(strays := wanted.index[wanted.fillna(0) != 0].difference(tickers)):
        raise SpecError(f"{place} wants {strays[0]}, which has no forecast. Index its weights by today's.")
    net, gross = weights.sum(), weights.abs().sum()
    if net > 1 + ROUNDING or gross > MOST_GROSS:
        raise SpecError(
            f"{place} wants {net:.4g} times the book's value, and {gross:.4g} with shorts counted as longs. "
            f"Weights are shares of that value: keep those sums to 1 and {MOST_GROSS:g}."
        )
    return np.asarray(weights)
