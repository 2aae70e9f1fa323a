"""What is measured of each bar and each move. A row uses its own ticker's bars up to its own day."""

from itertools import pairwise

import bottleneck as bn
import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.expectations.history import NOISE, History, run_lengths, starts
from forwardcheck.market.panel import YEAR
from forwardcheck.market.sources.base import PRICES

MONTH, WEEK = 21, 5
LOOKBACK = YEAR + MONTH + WEEK  # bars; no measure of a bar reaches further back
# Old price over new. A reverse 2-for-3 is left out: it is rarer than a real rise of half.
_WHOLE = np.array(
    [2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 75, 80, 100, 150, 200, 250, 1000]
)
SPLIT_RATIOS = np.sort(np.concatenate([_WHOLE, [1.5, 2.5], 1 / _WHOLE]))


def _size(ratio: Floats) -> Floats:
    """A doubling and a halving are both 2."""
    return np.maximum(ratio, 1 / ratio)


def _previous(values: Floats, first: Mask) -> Floats:
    return np.where(first, np.nan, np.roll(values, 1))


def _median(values: Floats, first: Mask, window: int) -> Floats:
    """Of each name's last `window` values, leaving out NaN."""
    medians = np.empty(len(values))
    for start, stop in pairwise([*np.flatnonzero(first), len(values)]):
        medians[start:stop] = bn.move_median(values[start:stop], min(window, stop - start), min_count=1)
    return medians


def bar_evidence(history: History, at: Integers, day_fault: pd.Categorical) -> pd.DataFrame:
    name, day, priced = history.name[at], history.day[at], history.priced[at]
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
    return history.table(
        name,
        day,
        **bar,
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
        day_fault=day_fault[day],
    )


def move_evidence(usable: pd.DataFrame) -> pd.DataFrame:
    """Each usable bar against the usable close before it. A name's first has NaN, which meets any bound."""
    first = starts(usable["name"].to_numpy())
    close, day = usable["close"].to_numpy(), usable["day"].to_numpy()
    before = _previous(close, first)
    move, gap = close / before, usable["open"].to_numpy() / before
    nearest = SPLIT_RATIOS[np.searchsorted(np.sqrt(SPLIT_RATIOS[1:] * SPLIT_RATIOS[:-1]), 1 / gap)]
    return usable.assign(
        move=move,
        size=_size(move),
        gap=gap,
        gap_size=_size(gap),
        split_error=_size(gap * nearest) - 1,
        turnover=usable["volume_ratio"] * gap,
        skipped=day - _previous(day, first) - 1,
    )


def reversal_evidence(moves: pd.DataFrame, set_aside: pd.Index) -> pd.DataFrame:
    """The moves that follow one that was set aside."""
    after = moves.index.get_indexer(set_aside) + 1
    after = after[after < len(moves)]
    rows = moves.iloc[after]
    return rows.assign(net_size=_size(rows["move"] * moves["move"].to_numpy()[after - 1])).dropna(
        subset="move"
    )
