"""The user's own files: one file of bars, or a folder of them with optional side tables."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.market.sources.base import Listing, Request
from forwardcheck.market.sources.layouts import read_bars
from forwardcheck.market.sources.series import read_series
from forwardcheck.readers.cells import Spelling, refuse_any
from forwardcheck.readers.sheets import MAX_BYTES, SUFFIXES, table_name
from forwardcheck.readers.tables import DATE, TICKER, UNSETTLED, Column, naming, plain, read_table

MEMBERSHIP = [
    TICKER,
    Column(
        "start",
        "date",
        ("start date", "from", "from date", "added", "date added", "opt in", "joined", "entry"),
    ),
    Column(
        "end",
        "date",
        ("end date", "to", "to date", "thru", "until", "removed", "date removed", "opt out", "left", "exit"),
    ),
]
MARKET_CAPS = [
    DATE,
    TICKER,
    Column(
        "market_cap",
        "number",
        ("market capitalization", "market capitalisation", "mkt cap", "mcap", "cap", "market value"),
    ),
]
SECTORS = [
    TICKER,
    Column("sector", "text", ("gics sector", "industry"), required=False),
    Column("instrument_type", "text", ("security type", "asset type", "type"), required=False),
]
INSTRUMENTS = "instruments?"
MEMBERS, CAPS, DESCRIPTIONS = ".*membership.*|members|constituents", "marketcaps?", ("sectors?", INSTRUMENTS)
NOT_BARS = "|".join(
    [MEMBERS, CAPS, *DESCRIPTIONS, "settlements", "holdings", "readme", "licen[cs]e", "notes"]
)


class PartlyListed(InputError):
    """Some side tables cannot be read. `listing` has the others."""

    def __init__(self, message: str, listing: Listing | None = None) -> None:
        super().__init__(message)
        self.listing = listing or Listing()


@dataclass(frozen=True)
class FolderSource:
    path: Path
    spelling: Spelling = UNSETTLED

    @property
    def kind(self) -> str:
        return "files"

    def listing(self) -> Listing:
        """Each table and series is read by itself, so that a faulty one costs no other."""
        problems = []

        def tried(read: Callable[[], pd.DataFrame | None]) -> pd.DataFrame | None:
            try:
                return read()
            except InputError as error:
                problems.append(str(error))
                return None

        files = self._series_files()
        names = dict.fromkeys(map(table_name, files))
        named = ([path for path in files if table_name(path) == name] for name in names)
        series = [tried(partial(read_series, paths, self.spelling)) for paths in named]
        series = [table for table in series if table is not None]
        listing = Listing(
            membership=tried(self._membership),
            market_caps=tried(self._market_caps),
            sectors=tried(self._sectors),
            series=pd.concat(series, ignore_index=True) if series else None,
        )
        if problems:
            raise PartlyListed(" ".join(problems), listing)
        return listing

    def bars(self, request: Request) -> pd.DataFrame:
        """The whole history, whatever is stored, so that a revision of any age is seen."""
        bars = read_bars(self._bar_files(), self.spelling)
        wanted = bars["date"] <= request.end
        return bars if wanted.all() else bars[wanted].reset_index(drop=True)

    def _membership(self) -> pd.DataFrame | None:
        path = self._side_table(MEMBERS)
        return read_membership(path, self.spelling) if path else None

    def _market_caps(self) -> pd.DataFrame | None:
        path = self._side_table(CAPS)
        return read_table(path, MARKET_CAPS, self.spelling).reset_index(drop=True) if path else None

    def _sectors(self) -> pd.DataFrame | None:
        return _read_sectors(list(filter(None, map(self._side_table, DESCRIPTIONS))), self.spelling)

    def _side_table(self, name: str) -> Path | None:
        # Files that happen to lie beside a single one must not choose its universe. Types only describe it.
        folder = self.path.parent if name == INSTRUMENTS and self.path.is_file() else self.path
        paths = [path for place in (folder, *_bar_folders(folder)) for path in _tables(place, "*", name)]
        if len(paths) > 1:
            one, other = (path.relative_to(folder) for path in paths[:2])
            raise InputError(f"{self.path}: both {one} and {other} are there. Keep one.")
        return paths[0] if paths else None

    def _series_files(self) -> list[Path]:
        places = (self.path, *_bar_folders(self.path))
        folders = [
            path for place in places for path in sorted(place.glob("*/")) if path.name.lower() == "series"
        ]
        return [path for folder in folders for path in _tables(folder, "*")]

    def _bar_files(self) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        if inner := _bar_folders(self.path):
            found = [path for folder in inner for path in _tables(folder, "**/*")]
        else:
            found = _tables(self.path, "*") + _tables(self.path, "*=*/**/*")  # partitions, as in year=2024
        tables = [path for path in found if not re.fullmatch(NOT_BARS, plain(table_name(path)))]
        series = set(self._series_files())
        paths = [path for path in tables if path not in series]
        if not paths:
            raise InputError(
                f"{self.path}: no files of bars. Put CSV, Parquet or xlsx files in it, or in bars/."
            )
        if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
            raise InputError(
                f"{self.path}: {size / 1e6:,.0f} MB of bars are over the limit of {MAX_BYTES / 1e6:,.0f} MB. "
                "Keep fewer names or years, or save them as Parquet."
            )
        return paths


def _bar_folders(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*/")) if path.name.lower() in ("bars", "bars.parquet")]


def _tables(folder: Path, pattern: str, name: str = ".*") -> list[Path]:
    """Without hidden files and the lock files of open workbooks."""
    return sorted(
        path
        for path in folder.glob(pattern)
        if path.suffix.lower() in SUFFIXES
        and re.fullmatch(name, plain(table_name(path)))
        and not path.is_dir()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def read_membership(path: Path, spelling: Spelling = UNSETTLED) -> pd.DataFrame:
    table = read_table(path, MEMBERSHIP, spelling)
    with naming(path):
        if table.empty:
            raise InputError("lists no members. Add them, or remove the file.")
        refuse_any(
            table["end"] < table["start"], table["ticker"], "ends before it starts. Correct its dates."
        )
    return table.reset_index(drop=True)


def _read_sectors(paths: Sequence[Path], spelling: Spelling) -> pd.DataFrame | None:
    if not paths:
        return None
    tables = [read_table(path, SECTORS, spelling) for path in paths]
    for path, table in zip(paths, tables, strict=True):
        if len(table.columns) == 1:
            raise InputError(f"{path}: no column for sector or instrument_type. Add one, or remove the file.")
    merged = pd.concat(tables).reindex(columns=[column.name for column in SECTORS]).astype("str")
    return merged.mask(merged == "").groupby("ticker", as_index=False).last().fillna("")
