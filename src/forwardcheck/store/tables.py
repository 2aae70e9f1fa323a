"""Tables as Parquet objects, and a table that many entries have each added a part to."""

import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from forwardcheck.store.ledger import AnyEntry, Ledger, fetch_all

CACHED_TOGETHER = 16


def to_parquet(table: pd.DataFrame) -> bytes:
    return bytes(table.to_parquet(index=False, compression="zstd"))


def read_table(ledger: Ledger, entry: AnyEntry, name: str) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(ledger.get(entry, name)))


@dataclass(frozen=True)
class RowGroup:
    """Some rows of a stored table. Each column is read when it is asked for; one that it lacks is NaN."""

    file: pq.ParquetFile
    number: int

    def __getitem__(self, name: str) -> pd.Series:
        if name not in self.file.schema_arrow.names:
            return pd.Series(
                np.broadcast_to(np.nan, self.file.metadata.row_group(self.number).num_rows), copy=False
            )
        return self.file.read_row_group(self.number, [name], use_threads=False)[name].to_pandas()


def row_groups(ledger: Ledger, entry: AnyEntry, name: str) -> list[RowGroup]:
    """A large table, whose tickers are read as a categorical."""
    file = pq.ParquetFile(pa.BufferReader(ledger.get(entry, name)), read_dictionary=["ticker"])
    return [RowGroup(file, number) for number in range(file.num_row_groups)]


def read_latest(ledger: Ledger, name: str, spec: str | None = None) -> pd.DataFrame | None:
    entries = ledger.holding(name, spec)
    return read_table(ledger, entries[-1], name) if entries else None


def read_parts(
    ledger: Ledger,
    name: str,
    spec: str | None = None,
    tickers: Collection[str] | None = None,
    without: Collection[int] = (),
    columns: Sequence[str] | None = None,
) -> pd.DataFrame | None:
    """Every part in ledger order, with the number of the entry that added each row.

    `without` holds the numbers of entries to leave out. With `columns`, no others are read.
    """
    entries, tables = [entry for entry in ledger.holding(name, spec) if entry.number not in without], []
    for start in range(0, len(entries), CACHED_TOGETHER):
        group = entries[start : start + CACHED_TOGETHER]
        if len(group) < CACHED_TOGETHER:
            tables.append(_stacked(ledger, group, name, columns))
        else:
            key = f"{name} {spec} {ledger.hashes[group[-1].number - 1]} {sorted(without)}"
            data = ledger.cache.fetch(key, partial(_stacked_bytes, ledger, group, name))
            tables.append(_parse(data, columns and [*columns, "entry"]))
    if tickers is not None:
        tables = [table.filter(pc.is_in(table["ticker"], pa.array(tickers, pa.string()))) for table in tables]
    rows = pa.concat_tables(tables, promote_options="permissive").to_pandas() if tables else None
    tables.clear()
    pa.default_memory_pool().release_unused()  # or Arrow keeps as much again as the rows take
    return rows


def _parse(data: bytes, columns: Sequence[str] | None) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(data)).read(columns, use_threads=False)


def _stacked(
    ledger: Ledger, entries: Sequence[AnyEntry], name: str, columns: Sequence[str] | None = None
) -> pa.Table:
    parts = [_parse(data, columns) for data in fetch_all(partial(ledger.get, name=name), entries)]
    numbered = [
        part.append_column("entry", pa.array(np.full(len(part), entry.number, np.int32)))
        for entry, part in zip(entries, parts, strict=True)
    ]
    return pa.concat_tables(numbered, promote_options="permissive").replace_schema_metadata()


def _stacked_bytes(ledger: Ledger, entries: Sequence[AnyEntry], name: str) -> bytes:
    buffer = io.BytesIO()
    pq.write_table(_stacked(ledger, entries, name).unify_dictionaries(), buffer)
    return buffer.getvalue()
