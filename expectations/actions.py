"""What is measured of a move on or just after a corporate action, and of one that its source reads twice."""

import numpy as np
import pandas as pd

from forwardcheck.expectations.evidence import WEEK, WHOLE_RATIOS, nearest_ratio, size_of
from forwardcheck.market.readings import margin
from forwardcheck.market.stored import ACTION_COLUMNS

# An action is not shown by the prices if leaving it out explains this much of a gap that is this large.
UNSHOWN_SHARE, UNSHOWN_SIZE = 0.6, 1.04


def action_evidence(bars: pd.DataFrame, moves: pd.DataFrame) -> pd.DataFrame:
    """The `moves` that carry an action or a rival reading, or follow an action that the prices did not show.

    `bars` are all the bars, since an action on an unusable one falls into the next move.
    """
    carried = _carried(bars, moves)
    rows = moves.loc[carried.index].assign(**carried)
    other = _calmest_other(rows)
    gap, move = rows["gap"], rows["move"]
    traded_gap = gap / rows["listed_split"]
    shown_split = nearest_ratio(traded_gap.to_numpy(), WHOLE_RATIOS)
    measured = pd.DataFrame(
        {
            "adjustment": rows["adjustment"],
            "listed_split": rows["listed_split"],
            "other_move": move * other,
            "excess": rows["size"] / size_of(move * other),
            "gap_excess": rows["gap_size"] / size_of(gap * other),
            "explained": _share_removed(gap, other),
            "shown_split": pd.Series(shown_split, rows.index).where(traded_gap.notna()),
            "ratio_error": size_of(traded_gap * shown_split) - 1,
            "rival_move": move * rows["rival"],
            "dispute": size_of(rows["rival"]),
            "margin": margin(gap, move, rows["rival"]),
        }
    )
    unshown = (measured["explained"] > UNSHOWN_SHARE) & (measured["gap_excess"] > UNSHOWN_SIZE)
    pending = _in_following_week(1 / other[unshown], moves)
    rows = moves.loc[measured.index.union(pending.index)].assign(**measured, pending=pending)
    return rows.assign(undone=_share_removed(rows["gap"], rows["pending"])).dropna(subset="move")


def _carried(bars: pd.DataFrame, moves: pd.DataFrame) -> pd.DataFrame:
    """The stored factors, each under the first usable bar of its name from its own day on."""
    factors = bars.filter(ACTION_COLUMNS)  # a column without any value is left out of the evidence
    marked = factors[factors.notna().any(axis=1)].reindex(columns=ACTION_COLUMNS)
    at = moves.index.searchsorted(marked.index)
    same_name = np.append(moves["name"], -1)[at] == bars["name"][marked.index].to_numpy()
    return marked[same_name].groupby(moves.index[at[same_name]]).prod(min_count=1)


def _calmest_other(rows: pd.DataFrame) -> pd.Series:
    """Of the ways in which an action may be wrong, the factor of the one that leaves the smallest gap."""
    split = rows["listed_split"]
    vendor_took_it_out = ~(size_of(rows["adjustment"] / split) < size_of(split))
    ways = pd.DataFrame(
        {
            "no action": 1 / rows["adjustment"],
            "no split": 1 / split,
            "split upside down": 1 / split**2,
            "split still in the prices": split.where(vendor_took_it_out),
        }
    )
    gaps = size_of(ways.mul(rows["gap"], axis=0)).fillna(np.inf)
    return pd.Series(ways.to_numpy()[np.arange(len(ways)), gaps.to_numpy().argmin(axis=1)], rows.index)


def _share_removed(gap: pd.Series, factor: pd.Series) -> pd.Series:
    """How much of a gap goes when it is multiplied by `factor`: 1 for all of it, below 0 if it grows."""
    return 1 - np.log(gap * factor).abs() / np.log(gap).abs()


def _in_following_week(factors: pd.Series, moves: pd.DataFrame) -> pd.Series:
    """Each factor, under its name's moves of the next five sessions. A later one displaces an earlier."""
    name, day = moves["name"].to_numpy(), moves["day"].to_numpy()
    origin = np.repeat(moves.index.searchsorted(factors.index), WEEK)
    later = np.minimum(origin + np.tile(np.arange(1, WEEK + 1), len(factors)), len(moves) - 1)
    within = (later > origin) & (name[later] == name[origin]) & (day[later] - day[origin] <= WEEK)
    spread = pd.Series(np.repeat(factors.to_numpy(), WEEK)[within], moves.index[later[within]])
    return spread[~spread.index.duplicated(keep="last")]
