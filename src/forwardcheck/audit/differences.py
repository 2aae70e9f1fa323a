"""What moved between a stored table and the same one made again."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

TOLERANCE = 1e-4  # of a figure's own size: above floating-point noise, below anything that a report prints
NOISE = 1e-13  # a figure that should be zero


def differences(
    stored: pd.DataFrame, again: pd.DataFrame, keys: Sequence[str], alike: str | None = None
) -> Iterator[str]:
    """Rows that share their `alike` are of one scale, so that one near zero is held to their typical size."""
    old, new = (table.astype(dict.fromkeys(keys, str)).set_index(list(keys)) for table in (stored, again))
    if len(unmatched := old.index.symmetric_difference(new.index)):
        yield f"{len(unmatched):,} rows came or went, such as {_named(unmatched[0])}"
    old, new = old.align(new, join="inner", axis=0)
    for column in old.select_dtypes("floating"):
        before, after = old[column], new.get(column, np.nan * old[column])
        size = before.abs().where(np.isfinite(before))
        typical = size.groupby(level=alike).transform("median").fillna(0) if alike else 0.0
        moved = ~np.isclose(after, before, rtol=TOLERANCE, atol=TOLERANCE * typical + NOISE, equal_nan=True)
        if moved.any():
            worst = (before - after).abs().fillna(np.inf)[moved].idxmax()
            change = f"{before[worst]:.4g} to {after[worst]:.4g}"
            yield f"{column} moved in {moved.sum():,} rows, most for {_named(worst)} ({change})"


def _named(key: tuple[str, ...]) -> str:
    return " ".join(filter(None, key)).replace(" 00:00:00", "")
