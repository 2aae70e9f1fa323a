"""One market as aligned trading-days x tickers frames, with the findings already obeyed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from forwardcheck.market.compact import coded
from forwardcheck.market.findings import GONE, GONE_AFTER, RELISTED, SETTLED_EXIT, blocked_days
from forwardcheck.market.sources.base import PRICES

YEAR = 252


@dataclass(frozen=True)
class Panel:
    """Prices are total-return prices, NaN without a usable bar. Row t holds nothing learned after day t."""

    open: pd.DataFrame
    high: pd.DataFrame
    low: pd.DataFrame
    close: pd.DataFrame
    volume: pd.DataFrame
    returns: pd.DataFrame  # over exactly one session; NaN across a gap, and where set aside
    traded_close: pd.DataFrame  # as traded, NaN where the source does not know it
    dollar_volume: pd.DataFrame
    payout: pd.DataFrame  # on the day a name is gone, what a holder gets per unit of its last close
    assumed_exit: pd.DataFrame  # where that payout is only the last close, and no settled price
    member: pd.DataFrame
    universe: pd.DataFrame  # those that a spec studies on each day; until one is chosen, the members
    seasoned: pd.DataFrame  # False for a year after a symbol returns, while windows span two companies
    benchmark: str | None = None
    series: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # by name, as known on each day

    @property
    def days(self) -> pd.DatetimeIndex:
        return self.close.index

    @property
    def tickers(self) -> pd.Index:
        return self.close.columns

    @cached_property
    def tradable(self) -> pd.DataFrame:
        return self.close.notna()

    @cached_property
    def last_close(self) -> pd.DataFrame:
        """The close, carried through a halt."""
        return self.close.ffill(limit=GONE_AFTER)

    def until(self, day: pd.Timestamp) -> "Panel":
        return self._select(slice(None, day), slice(None))

    def since(self, day: pd.Timestamp) -> "Panel":
        return self._select(slice(day, None), slice(None))

    def only(self, tickers: Sequence[str]) -> "Panel":
        """These tickers and the benchmark."""
        return self._select(slice(None), self.tickers.isin([*tickers, self.benchmark]))

    def _select(self, days: Any, tickers: Any) -> "Panel":
        frames = [part.name for part in fields(self) if part.name not in ("benchmark", "series")]
        series = {name: frame.loc[days, tickers] for name, frame in self.series.items()}
        return replace(
            self, series=series, **{name: getattr(self, name).loc[days, tickers] for name in frames}
        )


class Grid:
    """Spreads the rows of a long table over days x tickers. Rows off the grid are left out."""

    def __init__(self, table: pd.DataFrame, days: pd.DatetimeIndex, tickers: pd.Index) -> None:
        names = coded(table["ticker"])
        column = tickers.get_indexer(names.categories)
        self._on_grid = (column >= 0)[names.codes] & table["date"].between(days.min(), days.max()).to_numpy()
        day = days.get_indexer(table["date"][self._on_grid])
        self._on_grid[self._on_grid] = day >= 0
        self._cells = day[day >= 0], column[names.codes[self._on_grid]]
        self._shape = len(days), len(tickers)

    def spread(self, values: pd.Series) -> npt.NDArray[np.float64]:
        grid = np.full(self._shape, np.nan, order="F")
        grid[self._cells] = values.to_numpy(float)[self._on_grid]
        return grid

    def mark(self) -> npt.NDArray[np.bool_]:
        grid = np.zeros(self._shape, bool, order="F")
        grid[self._cells] = True
        return grid

    def read(self, grid: npt.NDArray[Any], absent: Any) -> npt.NDArray[Any]:
        """The reverse of `spread`: the value in each row's cell, or `absent` for a row off the grid."""
        values = np.full((len(self._on_grid), *grid.shape[2:]), absent, grid.dtype)
        values[self._on_grid] = grid[self._cells]
        return values


def spells_on(membership: pd.DataFrame, day: pd.Timestamp | pd.Series) -> pd.DataFrame:
    """The rows that hold on `day`, which may differ by row. An empty start or end sets no bound."""
    return membership[~(membership["start"] > day) & ~(membership["end"] <= day)]


def membership_mask(membership: pd.DataFrame, days: pd.DatetimeIndex, tickers: pd.Index) -> pd.DataFrame:
    mask = np.zeros((len(days), len(tickers)), bool, order="F")
    first = days.searchsorted(membership["start"].fillna(days[0]))
    stop = np.where(membership["end"].isna(), len(days), days.searchsorted(membership["end"].fillna(days[0])))
    for column, start, end in zip(tickers.get_indexer(membership["ticker"]), first, stop, strict=True):
        if column >= 0:
            mask[start:end, column] = True
    return pd.DataFrame(mask, days, tickers)


def build_panel(
    bars: pd.DataFrame,
    days: pd.DatetimeIndex,
    findings: pd.DataFrame,
    membership: pd.DataFrame | None = None,
    benchmark: str | None = None,
    only: Collection[str] | None = None,
) -> Panel:
    """`bars` are stored bars. Without `membership`, every name but the benchmark and ^indices is a member."""
    tickers = pd.Index(sorted(bars["ticker"].unique() if only is None else only), name="ticker", dtype="str")

    def frame(values: npt.NDArray[Any]) -> pd.DataFrame:
        return pd.DataFrame(values, days, tickers, copy=False)

    def found(which: pd.Series) -> npt.NDArray[np.bool_]:
        return Grid(findings[which], days, tickers).mark()

    quarantined = findings["action"] == "quarantine"
    unusable = found(quarantined & (findings["scope"] == "bar"))
    unusable[days.isin(blocked_days(findings))] = True
    set_aside = found(quarantined & (findings["scope"] == "return"))
    grid = Grid(bars, days, tickers)

    def usable(column: str) -> pd.DataFrame:
        values = grid.spread(bars[column])
        values[unusable] = np.nan
        return frame(values)

    close = usable("close")
    move = close / close.ffill().shift()
    # Rebasing from a set-aside return onward keeps it out of every window and book, past untouched.
    basis = move.where(set_aside & move.notna(), 1.0).cumprod()
    gone = findings[findings["check"] == GONE]
    if membership is None:
        listed = (tickers != benchmark) & ~tickers.str.startswith("^")
        member = frame(np.tile(listed, (len(days), 1)))
    else:
        member = membership_mask(membership, days, tickers)
    relisted = frame(np.where(found(findings["check"] == RELISTED), 1.0, np.nan))
    return Panel(
        **{column: usable(column) / basis for column in PRICES},
        volume=usable("volume") * basis,
        returns=(close / close.shift() - 1).mask(set_aside),
        traded_close=usable("traded_close"),
        dollar_volume=usable("dollar_volume"),
        payout=frame(Grid(gone, days, tickers).spread(gone["value"])),
        assumed_exit=frame(found((findings["check"] == GONE) & (findings["detail"] != SETTLED_EXIT))),
        member=member,
        universe=member,
        seasoned=relisted.ffill(limit=YEAR).isna(),
        benchmark=benchmark,
    )
