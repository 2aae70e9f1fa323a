"""Dated series from the user's files, one to a file, as in series/VIX.csv."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.readers.cells import Spelling, refuse_any
from forwardcheck.readers.sheets import table_name
from forwardcheck.readers.tables import DATE, TICKER, Column, locate, naming, open_sheet, read_columns

SERIES_TYPES = {"name": "str", "date": "datetime64[us]", "ticker": "str", "value": "float64"}
KEYS = [
    replace(DATE, synonyms=(*DATE.synonyms, "observation date", "time period", "period", "index", "")),
    replace(TICKER, required=False, key=False),
]


def read_series(paths: Sequence[Path], spelling: Spelling) -> pd.DataFrame | None:
    named: dict[str, Path] = {}
    for path in paths:
        if (other := named.setdefault(table_name(path), path)) != path:
            raise InputError(f"{path.parent}: both {other.name} and {path.name} are there. Keep one.")
    tables = [_read(path, name, spelling) for name, path in named.items()]
    return pd.concat(tables, ignore_index=True) if tables else None


def _read(path: Path, name: str, spelling: Spelling) -> pd.DataFrame:
    value = Column(
        "value", "number", (name, "obs value", "close", "close last", "last", "price"), percent=True
    )
    with naming(path):
        sheet = open_sheet(path, [*KEYS, value], spelling)
        found = locate(sheet.header, [*KEYS, value])
        taken = {position for positions in found.values() for position in positions}
        others = [heading for at, heading in enumerate(sheet.header) if heading and at not in taken]
        if "value" not in found and len(others) == 1:
            value = replace(value, synonyms=(others[0],))
        return tidy_series(read_columns(sheet, [*KEYS, value], spelling).assign(name=name))


def tidy_series(rows: pd.DataFrame) -> pd.DataFrame:
    """One value for each name, date and ticker. Rows without a value are left out."""
    rows = rows.reindex(columns=list(SERIES_TYPES), fill_value="").dropna(subset="value").drop_duplicates()
    refuse_any(rows["value"].abs() == float("inf"), rows["value"], "is not finite. Correct it, or empty it.")
    keys = ["name", "date", "ticker"]
    refuse_any(rows.duplicated(keys), rows["value"], "is a second value for its date and ticker. Keep one.")
    return rows.astype(SERIES_TYPES).sort_values(keys, ignore_index=True)
