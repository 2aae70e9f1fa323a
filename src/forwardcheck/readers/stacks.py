"""Small, plain CSV files as one sheet. Read one by one, they would take three times as long."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

import pyarrow as pa

from forwardcheck.readers.filenames import partitions
from forwardcheck.readers.sheets import Sheet, csv_rows, reading
from forwardcheck.readers.tables import Column, locate

SMALL = 2_000_000  # bytes
PLAIN_DATE = r"\d{4}-\d\d-\d\d( 00:00:00([-+]\d\d:\d\d)?)?"


def stack(
    paths: Sequence[Path], opened: Callable[[Path], Sheet], date: Column
) -> tuple[Sheet, list[slice]] | None:
    """The sheet and each file's rows in it, or None unless the files leave nothing to be told file by file.

    They must have one header, no quoted cell and a plain date in every row, so that there is no decimal
    comma, order of day and month, title or total to look for.
    """
    headers, bodies = set(), []
    for path in paths:
        with reading(path):
            if path.suffix.lower() != ".csv" or partitions(path) or path.stat().st_size > SMALL:
                return None
            header, _, body = path.read_bytes().partition(b"\n")
        headers.add(header)
        bodies.append(body.rstrip(b"\r\n") + b"\n")
    data = b"".join(bodies)
    if len(headers) > 1 or b'"' in data or not data.isascii():
        return None
    first = opened(paths[0])
    dated = locate(first.header, [date]).get(date.name)
    if first.above or first.separator != "," or not dated:
        return None
    ends = [0, *accumulate(body.count(b"\n") for body in bodies)]
    rows = csv_rows(pa.py_buffer(data), ",", len(first.header), first=2)
    if len(rows) != ends[-1] or not rows[dated[0]].str.fullmatch(PLAIN_DATE).all():
        return None
    return replace(first, body=rows), [slice(*span) for span in pairwise(ends)]
