"""Tables written for other programs. Users' text stays text when a spreadsheet opens them."""

import io
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from forwardcheck.terminal import printable_lines

FORMULA = r"^([=+\-@\t\r])"
NEEDS_QUOTES = r'[",\r\n]'


def marked(table: pd.DataFrame, simulated: bool) -> pd.DataFrame:
    return table.assign(simulated=True) if simulated else table


def write_csv(table: pd.DataFrame, file: BinaryIO) -> None:
    if file.isatty():
        write_csv(table, whole := io.BytesIO())
        file.write(printable_lines(whole.getvalue().decode()).encode())
        return
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    columns = [_for_csv(column) for column in arrow.columns]
    quoted = any(
        pc.any(pc.match_substring_regex(c.unique(), NEEDS_QUOTES)).as_py()
        for c in columns
        if c.type == pa.string()
    )
    options = pyarrow.csv.WriteOptions(quoting_style="needed" if quoted else "none", quoting_header="none")
    pyarrow.csv.write_csv(pa.table(columns, names=arrow.column_names), file, options)


def write_table(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as file:
        write_as(path.suffix, table, file)


def write_as(suffix: str, table: pd.DataFrame, file: BinaryIO) -> None:
    if suffix.lower() == ".parquet":
        table.to_parquet(file, index=False)
    else:
        write_csv(table, file)


def write_page(page: str, path: Path) -> None:
    with replacing(path) as file:
        file.write(page.encode())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """An earlier file stays whole until the new one is, and the new one is as private as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".forwardcheck-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            if path.is_file():
                shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _for_csv(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_timestamp(column.type) and column.type.tz is None:
        return column.cast(pa.date32())
    if (
        pa.types.is_dictionary(column.type)
        or pa.types.is_large_string(column.type)
        or column.type == pa.string()
    ):
        text = column.cast(pa.string())
        risky = pc.any(pc.match_substring_regex(text.unique(), FORMULA)).as_py()
        return pc.replace_substring_regex(text, FORMULA, r"'\1") if risky else text
    return column
