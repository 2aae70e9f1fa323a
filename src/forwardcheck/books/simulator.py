"""The one simulator. It steps through the days, and runs any number of books side by side.

A book day runs from one close to the next and fills the order decided at the first of them: at its
start (`same_close`), at its open (`next_open`) or at its end (`next_close`).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Mask
from forwardcheck.market.findings import GONE_AFTER
from forwardcheck.market.panel import YEAR, Panel
from forwardcheck.specs.books import CostSpec
from forwardcheck.specs.fields import Fill

BASIS_POINT = 1e-4
DUST = 1e-12  # of a book's value: a smaller trade is rounding error, not a fill


@dataclass(frozen=True)
class Orders:
    """What books want at each close, as days x books x names."""

    weight: Floats  # a share of the book's value, negative for a short. NaN leaves the position to drift
    only_if_held: Mask  # resizes a long position, but never opens one


@dataclass(frozen=True)
class Quotes:
    """What the market offers one kind of fill, as book days x names."""

    to_fill: Floats  # growth of a position from the last close to the fill
    to_close: Floats  # and from there to the day's close
    tradable: Mask
    fee: Floats  # commission and slippage, per unit of value traded
    on_fallback: Mask  # no as-traded price to charge commission on
    off_market: Mask  # at the fill
    stuck: Mask  # off the market at the day's close
    payout: Floats
    assumed_exit: Mask
    borrow_rate: float  # a day, on the value held short


@dataclass(frozen=True)
class Result:
    daily: dict[str, Floats]  # column -> book days x books
    weights: Floats  # books x names, at the close that was asked for


def off_market(panel: Panel) -> pd.DataFrame:
    """Without a price, and either no longer a member or without one for GONE_AFTER sessions."""
    long_unpriced = panel.close.ffill(limit=GONE_AFTER - 1).isna()
    return long_unpriced | ~(panel.tradable | panel.member | panel.universe)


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
    departed = grid(off_market(panel)) > 0

    def growth(start: Floats, end: Floats) -> Floats:
        ratio = end / start
        return np.where(np.isnan(ratio), 1.0, ratio)  # NaN before a name's first bar, when none is held

    return Quotes(
        to_fill=growth(carried[:-1], mark),
        to_close=growth(mark, carried[1:]),
        tradable=tradable,
        fee=commission + costs.slippage_bps * BASIS_POINT,
        on_fallback=~known,
        off_market=departed[filled],
        stuck=departed[1:],
        payout=grid(panel.payout)[1:],
        assumed_exit=grid(panel.assumed_exit)[1:] > 0,
        borrow_rate=costs.borrow_bps * BASIS_POINT / YEAR,
    )


def trades(orders: Orders, day: int, held: Floats, cash: Floats, tradable: Mask, fee: Floats) -> Floats:
    """Value bought (+) or sold (-), books x names. Purchases are cut pro rata to the cash after sales."""
    weight, value = orders.weight[day], cash + held.sum(axis=1)
    blocked = np.isnan(weight) | (orders.only_if_held[day] & (held <= 0))
    wanted = np.where(tradable & ~blocked, weight * np.maximum(value, 0.0)[:, None] - held, 0.0)
    bought = np.maximum(wanted, 0.0)
    sold = bought - wanted
    available, needed = cash + np.vecdot(sold, 1 - fee), np.vecdot(bought, 1 + fee)
    affordable = np.minimum(np.maximum(available, 0.0) / np.maximum(needed, DUST), 1.0)
    trade: Floats = bought * affordable[:, None] - sold
    return trade


def simulate(orders: Orders, quotes: Quotes, weights_on: int = 0) -> Result:
    """Every book starts as one unit of cash. Orders beyond the last book day stay unfilled.

    `weights_on` numbers a close as `orders` does.
    """
    days, books = len(quotes.fee), orders.weight.shape[1]
    held, cash = np.zeros(orders.weight.shape[1:]), np.ones(books)
    value = np.ones((days + 1, books))
    weights: Floats = held.copy()
    at_fill, net, gross, traded, fees, borrowing, shortfall = np.zeros((7, days, books))
    exits, exit_value, stuck, stuck_value = np.zeros((4, days, books))
    filled = np.zeros((days, *held.shape), bool)
    gone = ~np.isnan(quotes.payout)
    exit_days, stuck_days = (set(np.flatnonzero(mask.any(axis=1))) for mask in (gone, quotes.stuck))
    any_short = (orders.weight < 0).any()
    for day in range(days):
        held *= quotes.to_fill[day]
        trade = trades(orders, day, held, cash, quotes.tradable[day], quotes.fee[day])
        held += trade
        amount = np.abs(trade)
        filled[day] = amount > DUST * value[day, :, None]
        # Row by row: a matrix product rounds by position, and equal books must give equal numbers.
        traded[day], fees[day] = amount.sum(axis=1), np.vecdot(amount, quotes.fee[day])
        cash -= trade.sum(axis=1) + fees[day]
        at_fill[day] = cash + held.sum(axis=1)
        exposed = np.where(quotes.off_market[day], 0.0, held)
        net[day], gross[day] = exposed.sum(axis=1), np.abs(exposed).sum(axis=1)

        held *= quotes.to_close[day]
        if day in exit_days:
            exits[day], exit_value[day] = _positions(held[:, quotes.assumed_exit[day]])
            cash += (held[:, gone[day]] * quotes.payout[day, gone[day]]).sum(axis=1)
            held[:, gone[day]] = 0.0
        if day in stuck_days:
            stuck[day], stuck_value[day] = _positions(held[:, quotes.stuck[day]])
        if any_short:
            borrowing[day] = np.maximum(-held, 0.0).sum(axis=1) * quotes.borrow_rate
            cash -= borrowing[day]
            shortfall[day] = np.minimum(cash + held.sum(axis=1), 0.0)  # shorts can lose more than everything
            ruined = shortfall[day] < 0
            held[ruined], cash[ruined] = 0.0, 0.0
        value[day + 1] = cash + held.sum(axis=1)
        if day + 1 == weights_on:
            weights = _share(held, value[day + 1, :, None])
    start, end = value[:-1], value[1:] + shortfall
    gain, cost = end - start, fees + borrowing
    daily = {
        "return": _share(gain, start),
        "exposure": _share(gross, at_fill),
        "turnover": _share(traded, start),
        "cost": _share(cost, start),
        "gross_return": _share(gain + cost, start),
        "fills": filled.sum(axis=2, dtype=np.int32),
        "fallback_fills": (filled & quotes.on_fallback[:, None]).sum(axis=2, dtype=np.int32),
        "short_exposure": _share((gross - net) / 2, at_fill),
        "borrow_cost": _share(borrowing, start),
        "assumed_exits": exits,
        "assumed_exit_share": _share(exit_value, end),
        "stuck": stuck,
        "stuck_share": _share(stuck_value, end),
    }
    return Result(daily, weights)


def _positions(held: Floats) -> tuple[Floats, Floats]:
    """Each book's number of positions, and their size with shorts counted as longs."""
    size = np.abs(held)
    return (size > DUST).sum(axis=1), size.sum(axis=1)


def _share(part: Floats, whole: Floats) -> Floats:
    """Zero where there is no whole, as in a book that has lost everything."""
    share: Floats = np.divide(part, whole, out=np.zeros(part.shape), where=whole > DUST)
    return share
