"""What is measured of each bar and each move. A row uses its own ticker's bars up to its own day."""

from collections.abc import Mapping
from itertools import pairwise
from typing import TypeVar

import bottleneck as bn
import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.expectations.history import NOISE, History, run_lengths, starts
from forwardcheck.market.panel import YEAR
from forwardcheck.market.sources.base import PRICES
from forwardcheck.market.stored import ACTION_COLUMNS

MONTH, WEEK = 21, 5
LOOKBACK = YEAR + MONTH + WEEK  # bars; no measure of a bar reaches further back
# Old price over new. A reverse 2-for-3 is left out: it is rarer than a real rise of half.
_WHOLE = np.array(
    [2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 75, 80, 100, 150, 200, 250, 1000]
)
WHOLE_RATIOS = np.sort(np.concatenate([_WHOLE, 1 / _WHOLE]))
SPLIT_RATIOS = np.sort(np.concatenate([WHOLE_RATIOS, [1.5, 2.5]]))
LIMITS = np.log([1.018, 1.45])  # exchanges' daily price limits run from 2% to a fall of 30%
ORDINARY_ACTIVITY = 0.001

Ratios = TypeVar("Ratios", Floats, pd.Series, pd.DataFrame)


def size_of(ratio: Ratios) -> Ratios:
    """A doubling and a halving are both 2."""
    return np.maximum(ratio, 1 / ratio)


def nearest_ratio(gap: Floats, ratios: Floats) -> Floats:
    """The one of the sorted split `ratios` that comes closest to explaining each gap."""
    return ratios[np.searchsorted(np.sqrt(ratios[1:] * ratios[:-1]), 1 / gap)]


def _previous(values: Floats, first: Mask) -> Floats:
    previous = np.roll(values.astype(float, copy=False), 1)
    previous[first] = np.nan
    return previous


def _median(values: Floats, first: Mask, window: int) -> Floats:
    """Of each name's last `window` values, leaving out NaN."""
    medians = np.empty(len(values))
    for start, stop in pairwise([*np.flatnonzero(first), len(values)]):
        medians[start:stop] = bn.move_median(values[start:stop], min(window, stop - start), min_count=1)
    return medians


def _since_limit(bar: Mapping[str, Floats], activity: Floats, first: Mask) -> Floats:
    """Bars since the name was last locked at a price limit, up to a week.

    Such a bar trades at one price, a limit's distance from the last. It follows a bar of ordinary
    trading, or a bar locked in the same direction, which tells it from a stray print.
    """
    traded = np.flatnonzero(~np.isnan(activity))
    owner = np.cumsum(first, dtype=np.int32)
    single = np.flatnonzero((bar["high"] == bar["low"])[traded[1:]]) + 1
    at, before = traded[single], traded[single - 1]
    move = np.log(bar["close"][at] / bar["close"][before])
    at_limit = (LIMITS[0] < np.abs(move)) & (np.abs(move) < LIMITS[1]) & (owner[at] == owner[before])
    single, at, before, move = (each[at_limit] for each in (single, at, before, move))
    begins = (np.diff(single, prepend=-1) != 1) | (np.diff(np.sign(move), prepend=0) != 0)
    run = run_lengths(begins)
    after_trading = activity[before[np.arange(len(at)) - run]] >= ORDINARY_ACTIVITY
    locked = at[after_trading & (run < MONTH)]
    since = np.full(len(first), float(WEEK))
    for age in reversed(range(WEEK)):
        later = locked[locked + age < len(first)] + age
        since[later[owner[later] == owner[later - age]]] = age
    return since


def bar_evidence(history: History, at: Integers, day_fault: pd.Categorical) -> pd.DataFrame:
    name, day, priced = history.name[at].astype(int), history.day[at].astype(int), history.priced[at]
    first = starts(name)
    bar = {column: history.column(column, at) for column in [*PRICES, "volume", "copies"]}
    opening, high, low, close = (bar[column] for column in PRICES)
    bar["volume"] = np.where(np.isnan(bar["volume"]), 0, bar["volume"])
    shares = np.where(priced & (bar["volume"] > 0) & (bar["volume"] < np.inf), bar["volume"], np.nan)
    money = shares * close
    usual_shares, usual_money = (_median(_previous(each, first), first, YEAR) for each in (shares, money))
    lately = _median(_previous(shares, first), first, MONTH)
    volume_ratio = shares / np.where(np.isnan(lately), usual_shares, lately)
    # A reverse split shrinks only the shares, and a crash only the money.
    activity = np.maximum(shares / usual_shares, money / usual_money)
    since_traded = run_lengths(first | ~np.isnan(activity))
    latest = np.where(since_traded <= MONTH, activity[np.arange(len(at)) - since_traded], np.nan)
    changed = ~(np.abs(close / _previous(close, first) - 1) <= NOISE)
    actions = history.bars.filter(ACTION_COLUMNS).count()
    return history.table(
        name,
        day,
        **bar,
        **{column: history.column(column, at) for column, count in actions.items() if count},
        name=name,
        day=day,
        priced=priced.astype(int),  # Great Expectations tests narrower types one value at a time
        had_volume=history.had_volume[at].astype(int),
        repeats=history.repeats[at].astype(int),
        range=high / low,
        body=close / opening,
        outside=np.maximum(np.maximum(opening, close) / high, low / np.minimum(opening, close)) - 1,
        unchanged=np.minimum(run_lengths(changed), YEAR),
        volume_ratio=np.where(np.isnan(volume_ratio), 1, volume_ratio),
        activity=activity,
        recent_activity=_median(latest, first, WEEK),
        usual_dollar_volume=usual_money,
        since_limit=_since_limit(bar, activity, first),
        day_fault=day_fault[day],
    )


def usable_bars(bars: pd.DataFrame, tested: set[str]) -> pd.DataFrame:
    """With only the columns that moves are measured by or `tested` on, since the copy is costly."""
    needed = {"date", "ticker", "name", "day", "real", "open", "close", "volume_ratio", *tested}
    return bars[[name for name in bars if name in needed - {*ACTION_COLUMNS}]][bars["usable"]]


def move_evidence(usable: pd.DataFrame) -> pd.DataFrame:
    """Each usable bar against the usable close before it. A name's first has NaN, which meets any bound."""
    first = starts(usable["name"].to_numpy())
    close, day = usable["close"].to_numpy(), usable["day"].to_numpy()
    before = _previous(close, first)
    move, gap = close / before, usable["open"].to_numpy() / before
    nearest = nearest_ratio(gap, SPLIT_RATIOS)
    skipped = day - _previous(day, first) - 1
    measured = {
        "move": move,
        "size": size_of(move),
        "gap": gap,
        "gap_size": size_of(gap),
        "split_error": size_of(gap * nearest) - 1,
        "turnover": usable["volume_ratio"].to_numpy() * gap,
        "skipped": skipped,
        "halt_before_fall": np.where(move < 1, skipped, 0),
    }
    return pd.concat(
        [usable, pd.DataFrame(measured, usable.index, copy=False)], axis=1
    )  # `assign` would copy


def reversal_evidence(moves: pd.DataFrame, set_aside: pd.Index) -> pd.DataFrame:
    """The moves that follow one that was set aside."""
    after = moves.index.get_indexer(set_aside) + 1
    after = after[after < len(moves)]
    rows = moves.iloc[after]
    return rows.assign(net_size=size_of(rows["move"] * moves["move"].to_numpy()[after - 1])).dropna(
        subset="move"
    )
