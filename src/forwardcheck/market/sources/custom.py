"""A user's own Source class, held to the contract."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd

from forwardcheck import plugins
from forwardcheck.errors import ForwardcheckError, SourceError
from forwardcheck.market.actions import apply_actions
from forwardcheck.market.readings import STATED
from forwardcheck.market.sources.base import BAR_COLUMNS, OPTIONAL_COLUMNS, Listing, Request
from forwardcheck.market.sources.series import tidy_series
from forwardcheck.readers.cells import read_text, refuse_any
from forwardcheck.readers.dates import read_dates
from forwardcheck.tickers import canonical_ticker

LATEST_FINAL_HOUR = 72
TABLES = {
    "membership": (["ticker", "start", "end"], []),
    "market_caps": (["date", "ticker", "market_cap"], []),
    "sectors": (["ticker"], ["sector", "instrument_type"]),
}


class CustomSource:
    def __init__(self, reference: str, modules: Collection[str]) -> None:
        self._reference = reference
        make = plugins.load(reference, modules)
        with self._calling("()"):
            self._source = make()
        if absent := [name for name in ("kind", "listing", "bars") if not hasattr(self._source, name)]:
            raise SourceError(
                f"{reference} has no {' or '.join(absent)}. See Your own source in docs/sources.md."
            )
        self.final_hour: float | None = getattr(self._source, "final_hour", None)
        is_hour = isinstance(self.final_hour, int | float) and 0 <= self.final_hour <= LATEST_FINAL_HOUR
        if not is_hour and self.final_hour is not None:
            raise SourceError(
                f"{reference} has a final_hour of {self.final_hour!r}. "
                f"Give a number of hours from 0 to {LATEST_FINAL_HOUR}, or None."
            )

    @property
    def kind(self) -> str:
        return str(self._source.kind)

    def listing(self) -> Listing:
        with self._calling(".listing()"):
            listing = self._source.listing()
            if not isinstance(listing, Listing):
                raise SourceError(f"returned {type(listing).__name__}. Return a Listing, even an empty one.")
            tables = {
                name: _checked(table, *columns)
                for name, columns in TABLES.items()
                if (table := getattr(listing, name)) is not None
            }
            if listing.series is not None:
                tables["series"] = _checked_series(listing.series)
        if "sectors" in tables:
            tables["sectors"] = tables["sectors"].reindex(
                columns=["ticker", *TABLES["sectors"][1]], fill_value=""
            )
        return replace(listing, **tables)

    def bars(self, request: Request) -> pd.DataFrame:
        with self._calling(".bars()"):
            given = self._source.bars(request)
            # Without an adjusted close, nothing says whether the prices hold the actions already.
            repeated = ["dividend", "split", *STATED] if "adj_close" in getattr(given, "columns", ()) else []
            bars = apply_actions(_checked(given, BAR_COLUMNS, [*OPTIONAL_COLUMNS, *repeated]))
        return bars[bars["date"] <= request.end].reset_index(drop=True)

    @contextmanager
    def _calling(self, call: str) -> Iterator[None]:
        try:
            yield
        except ForwardcheckError as error:
            raise SourceError(f"{self._reference}{call}: {error}") from error
        except Exception as error:
            raise SourceError(
                f"{self._reference}{call} failed with {type(error).__name__}: {error}. "
                "Correct the class, or run again."
            ) from error


def _checked(table: pd.DataFrame, required: Sequence[str], optional: Sequence[str]) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        raise SourceError(f"gave {type(table).__name__}. Give a pandas DataFrame with {', '.join(required)}.")
    if absent := [name for name in required if name not in table]:
        raise SourceError(f"gave no column {', '.join(absent)}. Give {', '.join(required)} as columns.")
    table = table.reset_index(drop=True)
    return pd.DataFrame({name: _typed(table[name]) for name in (*required, *optional) if name in table})


def _checked_series(table: pd.DataFrame) -> pd.DataFrame:
    rows = _checked(table, ["name", "date", "value"], [])
    if "ticker" in table:  # empty for a value that holds for all
        rows["ticker"] = read_text(table["ticker"], canonical_ticker).array
    return tidy_series(rows)


def _typed(cells: pd.Series) -> pd.Series:
    if cells.name in ("date", "ticker", "name"):
        refuse_any(cells.isna(), cells, "is empty. Leave such rows out.")
    if cells.name in ("date", "start", "end"):
        return read_dates(cells, None)
    if cells.name in ("ticker", "name", "sector", "instrument_type"):
        return read_text(cells, canonical_ticker if cells.name == "ticker" else str)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    refuse_any(numbers.isna() & cells.notna(), cells, "is not a number. Give numbers, or NaN.")
    return numbers
