"""Every book of a spec, beside its yardsticks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats
from forwardcheck.books.grades import book_day_grades
from forwardcheck.books.regimes import market_returns
from forwardcheck.books.rules import book_orders, equal_weight
from forwardcheck.books.signals import Signals, on_panel
from forwardcheck.books.simulator import DUST, Orders, Quotes, quote, simulate, trades
from forwardcheck.market.panel import Panel
from forwardcheck.specs.book_ids import BENCHMARK, MATCHED, book_id, equal_weight_id, is_tradable
from forwardcheck.specs.fields import Fill
from forwardcheck.specs.schema import Spec

KEYS = {"book": "str", "date": "datetime64[us]"}
AMOUNT_TYPES = {
    **dict.fromkeys(["return", "exposure", "turnover", "cost", "gross_return"], "float64"),
    **dict.fromkeys(["fills", "fallback_fills"], "int64"),
    **dict.fromkeys(["short_exposure", "borrow_cost"], "float64"),
    "assumed_exits": "int64",
    "assumed_exit_share": "float64",
    "stuck": "int64",
    "stuck_share": "float64",
}
BOOK_TYPES = {**KEYS, **AMOUNT_TYPES, "grade": "str"}
TARGET_TYPES = {**KEYS, "ticker": "str", **dict.fromkeys(["weight", "held", "trade"], "float64")}


@dataclass(frozen=True)
class Batch:
    """The books that share a fill, and so are simulated side by side."""

    fill: Fill
    ids: list[str]
    forecasters: list[str]  # of each book
    orders: Orders
    quotes: Quotes


class Books(NamedTuple):
    daily: pd.DataFrame  # one row for each book and each day after the first forecast
    targets: pd.DataFrame  # each tradable book's order of the last forecast day, as weights at that close


def simulate_books(spec: Spec, panel: Panel, forecasts: pd.DataFrame, modules: Collection[str] = ()) -> Books:
    if not spec.books or (forecasts := on_panel(panel, forecasts)).empty:
        return Books(_table([], BOOK_TYPES), _table([], TARGET_TYPES))
    signals, parts, targets = Signals(panel, forecasts), [], []
    worst_ranks = signals.order_ranks.max(axis=1)
    for batch in _batches(spec, signals, modules):
        result = simulate(batch.orders, batch.quotes, weights_on=signals.last_order)
        if is_tradable(batch.ids[0]):
            targets.append(_targets(batch, signals, result.weights))
        daily, ranks = result.daily, [signals.book_ranks[forecaster] for forecaster in batch.forecasters]
        parts.append(_long(batch.ids, ranks, daily))
        exposure = np.column_stack([_past_exposure(batch.orders, daily), np.ones(len(signals.days))])
        yardsticks = simulate(equal_weight(signals, exposure), batch.quotes).daily
        ids = [*(book + MATCHED for book in batch.ids), equal_weight_id(batch.fill)]
        parts.append(_long(ids, [*ranks, worst_ranks], yardsticks))
    if panel.benchmark in panel.tickers:
        earned = market_returns(panel).loc[signals.days[1:]].fillna(0).to_numpy()[:, None]
        idle = dict.fromkeys(AMOUNT_TYPES, np.zeros_like(earned))
        held = {"return": earned, "gross_return": earned, "exposure": np.ones_like(earned)}
        parts.append(_long([BENCHMARK], [worst_ranks], idle | held))
    return Books(_table(parts, BOOK_TYPES), _table(targets, TARGET_TYPES))


def run_books(
    spec: Spec, panel: Panel, forecasts: pd.DataFrame, modules: Collection[str] = ()
) -> pd.DataFrame:
    return simulate_books(spec, panel, forecasts, modules).daily


def latest_targets(
    spec: Spec, panel: Panel, forecasts: pd.DataFrame, modules: Collection[str] = ()
) -> pd.DataFrame:
    return simulate_books(spec, panel, forecasts, modules).targets


def _targets(batch: Batch, signals: Signals, held: Floats) -> pd.DataFrame:
    day = signals.last_order
    on_market = ~signals.off_market[day, 0]
    trade = trades(batch.orders, day, held, 1 - held.sum(axis=1), on_market, np.zeros(len(on_market)))
    weight = held + trade
    book, name = np.nonzero(on_market & (np.maximum(np.abs(held), np.abs(weight)) > DUST))
    keys = {"book": np.array(batch.ids)[book], "date": signals.days[day], "ticker": signals.tickers[name]}
    amounts = {"weight": weight[book, name], "held": held[book, name], "trade": trade[book, name]}
    return pd.DataFrame(keys | amounts)


def _batches(spec: Spec, signals: Signals, modules: Collection[str]) -> Iterator[Batch]:
    for fill in dict.fromkeys(fill for book in spec.books.values() for fill in book.fills):
        books = {name: book for name, book in spec.books.items() if fill in book.fills}
        orders = [book_orders(book, signals, fill, modules) for book in books.values()]
        yield Batch(
            fill,
            ids=[book_id(name, forecaster, fill) for name in books for forecaster in signals.forecasters],
            forecasters=list(signals.forecasters) * len(books),
            orders=Orders(
                np.concatenate([each.weight for each in orders], axis=1),
                np.concatenate([each.only_if_held for each in orders], axis=1),
            ),
            quotes=quote(signals.panel, signals.days, signals.tickers, fill, spec.costs),
        )


def _past_exposure(orders: Orders, daily: Mapping[str, Floats]) -> Floats:
    """Each book's mean of longs less shorts, as known at each close. At the first, that of its order."""
    first = np.nansum(orders.weight[0], axis=1, where=~orders.only_if_held[0])
    net = daily["exposure"] - 2 * daily["short_exposure"]
    days_so_far = np.arange(1, len(net) + 1)[:, None]
    return np.vstack([first, net.cumsum(axis=0) / days_so_far]).clip(min=0)


def _long(ids: Sequence[str], order_ranks: Sequence[pd.Series], daily: Mapping[str, Floats]) -> pd.DataFrame:
    days = order_ranks[0].index[1:]
    keys = {
        "book": pd.Index(ids).repeat(len(days)),
        "date": np.tile(days, len(ids)),
        "grade": np.concatenate(list(map(book_day_grades, ids, order_ranks))),
    }
    return pd.DataFrame(keys | {column: values.T.ravel() for column, values in daily.items()})


def _table(parts: Sequence[pd.DataFrame], types: Mapping[str, str]) -> pd.DataFrame:
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return table.reindex(columns=list(types)).astype(types)
