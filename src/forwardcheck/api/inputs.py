"""DataFrames go through the same readers as files, by way of a file."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from forwardcheck.errors import ForwardcheckError, InputError

if TYPE_CHECKING:
    import pandas as pd

Location: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = "Location | pd.DataFrame"


@contextmanager
def as_file(table: Table, name: str) -> Iterator[str]:
    """Where to read `table`. A DataFrame's file is called `name`, and lasts as long as the block."""
    if isinstance(table, str | os.PathLike):
        yield os.fspath(table)
        return
    import pandas as pd

    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Give the {name} as a path or a pandas DataFrame, not as {type(table).__name__}.")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The DataFrame of {name} has two columns named {twice}. Keep one.")
    mixed = table.columns[table.dtypes == "object"]  # Parquet wants one type to a column
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, f"{name}.parquet"))
        table.astype(dict.fromkeys(mixed, "str")).to_parquet(path)
        try:
            yield path
        except ForwardcheckError as error:
            error.args = (str(error).replace(path, f"The DataFrame of {name}"),)
            raise
