"""Every book of a spec, beside its yardsticks."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats
from forwardcheck.books.regimes import market_returns
from forwardcheck.books.rules import Signals, book_orders, equal_weight
from forwardcheck.books.simulator import DUST, Orders, quote, simulate, trades
from forwardcheck.market.panel import Panel
from forwardcheck.specs.book_ids import BENCHMARK, MATCHED, book_id, equal_weight_id, is_tradable
from forwardcheck.specs.fields import Fill
from forwardcheck.specs.schema import Spec

KEYS = {"book": "str", "date": "datetime64[us]"}
BOOK_TYPES = {
    **KEYS,
    **dict.fromkeys(["return", "exposure", "turnover", "cost", "gross_return"], "float64"),
    **dict.fromkeys(["fills", "fallback_fills"], "int64"),
}
TARGET_TYPES = {**KEYS, "ticker": "str", **dict.fromkeys(["weight", "held", "trade"], "float64")}


def run_books(spec: Spec, panel: Panel, forecasts: pd.DataFrame) -> pd.DataFrame:
    """One row for each book and each day after the first forecast."""
    if not spec.books or forecasts.empty:
        return _table([], BOOK_TYPES)
    signals = Signals(panel, forecasts)
    days, parts = signals.days[1:], []
    for fill, (ids, orders) in _orders_by_fill(spec, signals).items():
        quotes = quote(panel, signals.days, signals.tickers, fill, spec.costs)
        daily = simulate(orders, quotes).daily
        exposure = np.column_stack([_past_exposure(orders, daily["exposure"]), np.ones(len(signals.days))])
        yardsticks = simulate(equal_weight(signals, exposure), quotes).daily
        parts.append(_long(ids, days, daily))
        parts.append(_long([*(book + MATCHED for book in ids), equal_weight_id(fill)], days, yardsticks))
    if panel.benchmark in panel.tickers:
        earned = market_returns(panel).loc[days].fillna(0).to_numpy()[:, None]
        idle = dict.fromkeys(["turnover", "cost", "fills", "fallback_fills"], np.zeros_like(earned))
        held = {"return": earned, "gross_return": earned, "exposure": np.ones_like(earned)}
        parts.append(_long([BENCHMARK], days, held | idle))
    return _table(parts, BOOK_TYPES)


def latest_targets(spec: Spec, panel: Panel, forecasts: pd.DataFrame) -> pd.DataFrame:
    """The order that each tradable book decided on the last forecast day, as weights at that close."""
    if not spec.books or forecasts.empty:
        return _table([], TARGET_TYPES)
    day = forecasts["date"].max()
    signals, parts = Signals(panel.until(day), forecasts), []
    for fill, (ids, orders) in _orders_by_fill(spec, signals).items():
        if not is_tradable(ids[0]):
            continue
        held = simulate(orders, quote(panel, signals.days, signals.tickers, fill, spec.costs)).weights
        free = np.zeros(len(signals.tickers))
        trade = trades(orders.size[-1], orders.slot[-1], held, 1 - held.sum(axis=1), free == 0, free)
        weight = held + trade
        book, name = np.nonzero(np.maximum(held, weight) > DUST)
        keys = {"book": np.array(ids)[book], "date": day, "ticker": signals.tickers[name]}
        amounts = {"weight": weight[book, name], "held": held[book, name], "trade": trade[book, name]}
        parts.append(pd.DataFrame(keys | amounts))
    return _table(parts, TARGET_TYPES)


def _orders_by_fill(spec: Spec, signals: Signals) -> dict[Fill, tuple[list[str], Orders]]:
    orders = {name: book_orders(book, signals) for name, book in spec.books.items()}
    by_fill = {}
    for fill in dict.fromkeys(fill for book in spec.books.values() for fill in book.fills):
        names = [name for name, book in spec.books.items() if fill in book.fills]
        ids = [book_id(name, forecaster, fill) for name in names for forecaster in signals.forecasters]
        size = np.concatenate([orders[name].size for name in names], axis=1)
        by_fill[fill] = ids, Orders(size, np.hstack([orders[name].slot for name in names]))
    return by_fill


def _past_exposure(orders: Orders, exposure: Floats) -> Floats:
    """Each book's mean exposure as known at each close. At the first, all there is is its order."""
    first = (orders.size[0] == 1).sum(axis=1) * orders.slot[0]
    return np.vstack([first, exposure.cumsum(axis=0) / np.arange(1, len(exposure) + 1)[:, None]])


def _long(ids: Sequence[str], days: pd.DatetimeIndex, daily: Mapping[str, Floats]) -> pd.DataFrame:
    keys = {"book": pd.Index(ids).repeat(len(days)), "date": np.tile(days, len(ids))}
    return pd.DataFrame(keys | {column: values.T.ravel() for column, values in daily.items()})


def _table(parts: Sequence[pd.DataFrame], types: Mapping[str, str]) -> pd.DataFrame:
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return table.reindex(columns=list(types)).astype(types)
