"""The one simulator. It steps through the days, and runs any number of books side by side.

A book day runs from one close to the next and fills the order decided at the first of them: at its
start (`same_close`), at its open (`next_open`) or at its end (`next_close`).
"""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd

from forwardcheck.arrays import Floats, Mask
from forwardcheck.market.panel import Panel
from forwardcheck.specs.books import CostSpec
from forwardcheck.specs.fields import Fill

BASIS_POINT = 1e-4
DUST = 1e-12  # of a book's value: a smaller trade is rounding error, not a fill


@dataclass(frozen=True)
class Orders:
    """What books want at each close: `size` times `slot` of their value in each name.

    A size of NaN leaves the position to drift. A size under 1 resizes a position but never opens one.
    """

    size: npt.NDArray[np.float32]  # days x books x names
    slot: Floats  # days x books


@dataclass(frozen=True)
class Quotes:
    """What the market offers one kind of fill, as book days x names."""

    to_fill: Floats  # growth of a position from the last close to the fill
    to_close: Floats  # and from there to the day's close
    tradable: Mask
    fee: Floats  # commission and slippage, per unit of value traded
    on_fallback: Mask  # no as-traded price to charge commission on
    payout: Floats


@dataclass(frozen=True)
class Result:
    daily: dict[str, Floats]  # column -> book days x books
    weights: Floats  # books x names, at the last close


def quote(panel: Panel, days: pd.DatetimeIndex, tickers: pd.Index, fill: Fill, costs: CostSpec) -> Quotes:
    """`days` starts with the first decision, so it is one longer than the book days."""

    def grid(frame: pd.DataFrame) -> Floats:
        return np.ascontiguousarray(frame.loc[days, tickers], float)

    close, carried = grid(panel.close), grid(panel.close.ffill())
    price = close
    if fill == "next_open":
        # A return that is set aside earns nothing, and so neither may its two halves.
        set_aside = np.isnan(grid(panel.returns)) & np.isclose(close, np.roll(carried, 1, 0), 1e-12, 0)
        price = np.where(set_aside, close, grid(panel.open))
    filled = slice(None, -1) if fill == "same_close" else slice(1, None)
    as_traded = (grid(panel.traded_close) * price / close)[filled]
    known = as_traded > 0
    commission = np.full_like(as_traded, costs.fallback_bps * BASIS_POINT)
    np.divide(costs.per_share, as_traded, out=commission, where=known)
    tradable = price[filled] > 0
    mark = np.where(tradable, price[filled], carried[:-1])

    def growth(start: Floats, end: Floats) -> Floats:
        ratio = end / start
        return np.where(np.isnan(ratio), 1.0, ratio)  # NaN before a name's first bar, when none is held

    return Quotes(
        to_fill=growth(carried[:-1], mark),
        to_close=growth(mark, carried[1:]),
        tradable=tradable,
        fee=commission + costs.slippage_bps * BASIS_POINT,
        on_fallback=~known,
        payout=grid(panel.payout)[1:],
    )


def trades(
    size: npt.NDArray[np.float32], slot: Floats, held: Floats, cash: Floats, tradable: Mask, fee: Floats
) -> Floats:
    """Value bought (+) or sold (-), books x names. Purchases are cut pro rata to the cash after sales."""
    wanted = size * (slot * (cash + held.sum(axis=1)))[:, None] - held
    wanted = np.where(tradable & ((size == 1) | ((size < 1) & (held > 0))), wanted, 0.0)
    bought = np.maximum(wanted, 0.0)
    sold = bought - wanted
    available, needed = cash + np.vecdot(sold, 1 - fee), np.vecdot(bought, 1 + fee)
    affordable = np.minimum(np.maximum(available, 0.0) / np.maximum(needed, DUST), 1.0)
    trade: Floats = bought * affordable[:, None] - sold
    return trade


def simulate(orders: Orders, quotes: Quotes) -> Result:
    """Every book starts as one unit of cash. Orders beyond the last book day stay unfilled."""
    days, books = len(quotes.fee), orders.slot.shape[1]
    held, cash = np.zeros(orders.size.shape[1:]), np.ones(books)
    value = np.ones((days + 1, books))
    invested, idle, traded, cost = np.zeros((4, days, books))
    filled = np.zeros((days, *held.shape), bool)
    gone = ~np.isnan(quotes.payout)
    payout_days = set(np.flatnonzero(gone.any(axis=1)))
    for day in range(days):
        held *= quotes.to_fill[day]
        trade = trades(orders.size[day], orders.slot[day], held, cash, quotes.tradable[day], quotes.fee[day])
        held += trade
        amount = np.abs(trade)
        # Row by row: a matrix product rounds by position, and equal books must give equal numbers.
        traded[day], cost[day] = amount.sum(axis=1), np.vecdot(amount, quotes.fee[day])
        cash -= trade.sum(axis=1) + cost[day]
        filled[day], invested[day], idle[day] = amount > DUST * value[day, :, None], held.sum(axis=1), cash
        held *= quotes.to_close[day]
        if day in payout_days:
            cash += (held[:, gone[day]] * quotes.payout[day, gone[day]]).sum(axis=1)
            held[:, gone[day]] = 0.0
        value[day + 1] = cash + held.sum(axis=1)
    gain, start = np.diff(value, axis=0), value[:-1]
    daily = {
        "return": _share(gain, start),
        "exposure": _share(invested, invested + idle),
        "turnover": _share(traded, start),
        "cost": _share(cost, start),
        "gross_return": _share(gain + cost, start),
        "fills": filled.sum(axis=2, dtype=np.int32),
        "fallback_fills": (filled & quotes.on_fallback[:, None]).sum(axis=2, dtype=np.int32),
    }
    return Result(daily, _share(held, value[-1, :, None]))


def _share(part: Floats, whole: Floats) -> Floats:
    """Zero where there is no whole, as in a book that has lost everything."""
    share: Floats = np.divide(part, whole, out=np.zeros(part.shape), where=whole > DUST)
    return share
