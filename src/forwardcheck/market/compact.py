"""Stored bars in half the memory, and work on a few tickers at a time.

In compact bars the tickers are a categorical, and a column of one value, as is usual for `copies` or
`rival`, takes no room. They cannot be changed in place.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt
import pandas as pd
from pandas.api.types import union_categoricals

from forwardcheck.arrays import Mask
from forwardcheck.market.findings import cells_in
from forwardcheck.market.stored import STORED_TYPES

AT_A_TIME = 250_000  # rows
Rows = Mask | slice
EVERY_ROW = slice(None)


class Columns(Protocol):
    """A table, which may read each column only when it is asked for."""

    def __getitem__(self, name: str, /) -> pd.Series: ...


def compact(parts: Sequence[Columns], kept: Sequence[Rows] | None = None) -> pd.DataFrame:
    """The `kept` rows of each part, one part after another. Only one column is ever held twice."""
    chosen = list(zip(parts, kept or [EVERY_ROW] * len(parts), strict=True))
    columns = {
        name: _joined([_rows_of(part[name].to_numpy(kind), rows) for part, rows in chosen])
        for name, kind in STORED_TYPES.items()
        if name != "ticker"
    }
    tickers = union_categoricals([coded(part["ticker"])[rows] for part, rows in chosen], sort_categories=True)
    return pd.DataFrame({name: columns.get(name, tickers) for name in STORED_TYPES}, copy=False)


def merged(*parts: Columns, tickers: Sequence[str] | None = None) -> pd.DataFrame:
    """Compact bars, in which a row of the last part replaces any earlier one of its ticker and day."""
    *earlier, last = (
        pd.DataFrame({name: part[name] for name in ("date", "ticker")}, copy=False) for part in parts
    )
    kept = [~cells_in(keys, last) for keys in earlier] + [np.ones(len(last), bool)]
    if tickers is not None:
        wanted = (keys["ticker"].isin(tickers).to_numpy() for keys in [*earlier, last])
        kept = [rows & among for rows, among in zip(kept, wanted, strict=True)]
    del earlier, last
    return compact(parts, [EVERY_ROW if rows.all() else rows for rows in kept])


def coded(tickers: pd.Series) -> pd.Categorical:
    if isinstance(tickers.dtype, pd.CategoricalDtype):
        return tickers.array.rename_categories(tickers.cat.categories.astype("str"))
    codes, names = pd.factorize(tickers)
    return pd.Categorical.from_codes(codes, names.astype("str"), validate=False)


def by_ticker(*tables: pd.DataFrame) -> Iterator[list[pd.DataFrame]]:
    """The tables' rows of a few tickers at a time, in the tickers' order, with the tickers as text."""
    tickers = [coded(table["ticker"]) for table in tables]
    sizes = pd.concat([pd.Series(each.value_counts().to_numpy(), each.categories) for each in tickers])
    batch = sizes.groupby(level=0).max().cumsum() // AT_A_TIME
    batches = [batch[each.categories].to_numpy(np.int16)[each.codes] for each in tickers]
    for number in batch.unique() if len(batch) else [0]:
        positions = (np.flatnonzero(of_row == number) for of_row in batches)
        yield [
            table.drop(columns="ticker")
            .take(at)
            .reset_index(drop=True)
            .assign(ticker=names.categories.array.take(names.codes[at]))
            for table, names, at in zip(tables, tickers, positions, strict=True)
        ]


def _is_uniform(values: npt.NDArray[Any]) -> bool:
    """Compared bit by bit, so that NaN equals NaN. The last value rules out most columns at once."""
    bits = values.view(np.int64)
    return values.strides == (0,) or bool((bits[-1:] == bits[:1]).all() and (bits == bits[:1]).all())


def _rows_of(values: npt.NDArray[Any], rows: Rows) -> npt.NDArray[Any]:
    if len(values) and _is_uniform(values):
        count = len(values) if isinstance(rows, slice) else int(rows.sum())
        return np.broadcast_to(values[0], count)
    return values[rows]


def _joined(pieces: list[npt.NDArray[Any]]) -> npt.NDArray[Any]:
    pieces = [piece for piece in pieces if len(piece)] or pieces[:1]
    if len(pieces) == 1:
        return pieces[0]
    if all(map(_is_uniform, [np.array([piece[0] for piece in pieces]), *pieces])):
        return np.broadcast_to(pieces[0][0], sum(map(len, pieces)))
    return np.concatenate(pieces)
