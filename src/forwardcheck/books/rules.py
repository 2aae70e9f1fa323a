"""From forecasts to orders. An order dated t reads nothing after t.

No forecast is not a signal: a member without one is held as it is, and keeps its share of the book.
"""

from collections.abc import Collection
from functools import partial

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Mask
from forwardcheck.books.monthly import monthly_weights
from forwardcheck.books.own_rule import own_weights
from forwardcheck.books.ranks import top_share
from forwardcheck.books.signals import Signals, last_day_of
from forwardcheck.books.simulator import Orders
from forwardcheck.specs.books import BookSpec
from forwardcheck.specs.fields import Fill


def alerts(forecasts: pd.DataFrame) -> pd.Series:
    """Scores above their gate. A 0/1 rule that often fires has a gate of 1, and its 1s alert too."""
    score, gate = forecasts["score"], forecasts["gate"]
    return (score > gate) | ((score == 1) & (gate == 1))


def equal_weight(signals: Signals, exposure: Floats) -> Orders:
    """One book for each column of `exposure` (days x books), of the names that anyone forecasts."""
    counted = np.asarray(signals.counted.any(axis=1, keepdims=True))
    fresh = signals.fresh.any(axis=1, keepdims=True)
    weights = _within_universe(signals, np.where(fresh, _slot(counted), np.nan)) * exposure[:, :, None]
    return Orders(weights, np.zeros(weights.shape, bool))


def book_orders(book: BookSpec, signals: Signals, fill: Fill, modules: Collection[str] = ()) -> Orders:
    """One book for each forecaster."""
    eligible = signals.eligible(book.min_dollar_volume)
    halved = np.zeros(eligible.shape, bool)
    match book.rule:
        case "gate":
            weights = _gate(signals, eligible)
            if book.halve_on:
                halved = signals.flagged(signals.forecasts["predicted"] == book.halve_on)
        case "hold_class":
            weights = _hold_class(book, signals, eligible, fill)
        case "long_short":
            scores = signals.standing(signals.forecasts["score"])
            weights = monthly_weights(signals, scores, eligible, partial(_long_short, book), fill)
        case _:
            weights = own_weights(book, signals, eligible, modules)
    weights = _within_universe(signals, weights).clip(-book.max_weight, book.max_weight)
    weights[halved] /= 2
    return Orders(weights, only_if_held=halved)


def _gate(signals: Signals, eligible: Mask) -> Floats:
    wanted = eligible & ~signals.flagged(alerts(signals.forecasts))
    return np.where(signals.fresh, wanted * _slot(eligible), np.nan)


def _hold_class(book: BookSpec, signals: Signals, eligible: Mask, fill: Fill) -> Floats:
    in_class = signals.standing(signals.forecasts["predicted"] == book.hold)
    weights = monthly_weights(signals, in_class, eligible, partial(_equal_slots, book), fill)
    exits = signals.fresh & ~(eligible & (in_class == 1))
    left_this_month = last_day_of(exits) >= last_day_of(signals.month_start[:, :, None])
    return np.where(signals.fresh & left_this_month, 0.0, weights)


def _equal_slots(book: BookSpec, in_class: Floats) -> Floats:
    """A name whose class is still unknown keeps a slot free."""
    slots = max(int(np.count_nonzero(in_class != 0)), 1)
    return np.where(in_class == 1, min(1 / slots, book.max_weight), 0.0)


def _long_short(book: BookSpec, scores: Floats) -> Floats:
    """The book's whole value on each side. A name whose score is still unknown keeps its share free."""
    known, weights = ~np.isnan(scores), np.zeros(len(scores))
    places = book.quantile * np.count_nonzero(known)
    sides = top_share(scores[known], places) - top_share(-scores[known], places)
    weights[known] = sides / (book.quantile * max(len(scores), 1))
    return weights


def _slot(names: Mask) -> Floats:
    return np.asarray(1 / np.maximum(names.sum(axis=2, keepdims=True), 1))


def _within_universe(signals: Signals, weights: Floats) -> Floats:
    return np.where(signals.in_universe, weights, 0.0)
