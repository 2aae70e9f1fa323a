"""A file's cells below its header, wherever the header is and whatever the format."""

import csv
import io
import itertools
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from forwardcheck.errors import InputError
from forwardcheck.readers.cells import tidy

PARQUET, WORKBOOKS, TEXT = {".parquet", ".pq"}, {".xlsx", ".xlsm", ".xls", ".ods"}, {".csv", ".tsv", ".txt"}
PACKED = {".gz", ".bz2", ".zst", ".zip"}
SUFFIXES = PARQUET | WORKBOOKS | TEXT | PACKED
MAX_BYTES = 2 * 10**9
MAX_WORKBOOK_BYTES = 100 * 10**6
MAX_ROWS = 30_000_000
HEADER_WITHIN = 50  # rows
HEAD = 500_000  # characters: tickers side by side make a header of tens of thousands
SEPARATORS = ",;\t| "
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "cp1252"]


class HeaderFit(NamedTuple):
    """How well a row would do as the header."""

    whole: bool  # it heads a table that could be read
    named: int  # wanted columns


Score = Callable[[Sequence[str]], HeaderFit]


@dataclass(frozen=True)
class Sheet:
    above: list[list[str]]
    header: list[str]
    body: pd.DataFrame  # columns by position, indexed by row number in the file
    separator: str = ""
    written: list[str] | None = None  # the header as the file has it, if the `columns` setting changed it


def table_name(path: Path) -> str:
    """AAPL for AAPL.csv.gz, and BRK.B for BRK.B.csv."""
    stem = Path(path.stem)
    return stem.stem if stem.suffix.lower() in SUFFIXES else path.stem


def load_sheet(path: Path, score: Score) -> Sheet:
    suffix = path.suffix.lower()
    with reading(path):
        sheet = (_parquet if suffix in PARQUET else _workbook if suffix in WORKBOOKS else _text)(path, score)
    for number, row in enumerate(sheet.above, 1):
        if score(row).whole:
            raise InputError(f"rows {number} and {len(sheet.above) + 1} each head such a table. Keep one.")
    return sheet


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuses a file that is too large, empty or damaged."""
    suffix = path.suffix.lower()
    try:
        size, limit = path.stat().st_size, MAX_WORKBOOK_BYTES if suffix in WORKBOOKS else MAX_BYTES
        if size > limit:
            raise InputError(
                f"{size / 1e6:,.0f} MB is over the limit of {limit / 1e6:,.0f} MB. "
                "Keep fewer names or years, or save it as Parquet."
            )
        if not size:
            raise InputError("the file is empty. Export it again, or remove it.")
        yield
    except (OSError, csv.Error, zipfile.BadZipFile, zlib.error, pa.ArrowException, CalamineError) as error:
        reason = getattr(error, "strerror", None) or str(error)[:200]
        raise InputError(f"cannot be read ({reason}). Check the path, or export it again.") from None


def _header_row(rows: Sequence[Sequence[str]], score: Score) -> int:
    return max(range(len(rows)), key=lambda row: score(rows[row]))


def _tidy_rows(rows: Sequence[Sequence[object]]) -> list[list[str]]:
    return [[tidy(cell) for cell in row] for row in rows[:HEADER_WITHIN]]


def _parquet(path: Path, score: Score) -> Sheet:
    with pyarrow.parquet.ParquetFile(path) as file:
        if (rows := file.metadata.num_rows) > MAX_ROWS:
            raise InputError(f"{rows:,} rows are over the limit of {MAX_ROWS:,}. Keep fewer names or years.")
        frame = file.read().to_pandas(date_as_object=False, split_blocks=True, self_destruct=True)
    levels = frame.columns.names
    dated = [frame.index.get_level_values(level).dtype.kind == "M" for level in range(frame.index.nlevels)]
    if sorted(dated) == [False, True]:  # dates and tickers, as stacking leaves them
        usual = ["Date" if is_date else "Ticker" for is_date in dated]
        frame.index.names = [name or other for name, other in zip(frame.index.names, usual, strict=True)]
    if any(frame.index.names) or any(dated):
        frame = frame.reset_index(allow_duplicates=True)
    names = _tidy_rows([frame.columns.get_level_values(level).tolist() for level in range(len(levels))])
    header = names.pop(_header_row(names, score))
    body = frame.set_axis(range(len(header)), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Sheet([["Ticker", *row[1:]] for row in names], header, body)


def workbook_tabs(path: Path) -> dict[str, list[list[Any]]]:
    with CalamineWorkbook.from_path(path) as book:
        return {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }


def _workbook(path: Path, score: Score) -> Sheet:
    tabs = workbook_tabs(path)
    scores = {name: max(map(score, _tidy_rows(rows))) for name, rows in tabs.items() if rows}
    if not scores:
        raise InputError("the workbook is empty. Export it again, or remove it.")
    if len(both := [name for name, fit in scores.items() if fit.whole]) > 1:
        raise InputError(f"sheets {both[0]} and {both[1]} both hold such a table. Save each as its own file.")
    rows = tabs[max(scores, key=scores.__getitem__)]
    top = _tidy_rows(rows)
    at = _header_row(top, score)
    body = pd.DataFrame(rows[at + 1 :], range(at + 2, len(rows) + 1), range(len(top[at])), dtype=object)
    return Sheet(top[:at], top[at], body)


def _unzipped(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
        if len(files) != 1:
            raise InputError(f"holds {len(files)} files. Unpack it, and move the archive out of the folder.")
        try:
            return archive.open(files[0])
        except RuntimeError:
            raise InputError("has a password, or is packed in an unusual way. Unpack it.") from None


def _content(path: Path) -> bytearray:
    content = bytearray()
    with _unzipped(path) if path.suffix.lower() == ".zip" else pa.input_stream(path) as stream:
        while block := stream.read(2**20):
            content += block
            if len(content) > MAX_BYTES:
                raise InputError(f"unpacks to over {MAX_BYTES / 1e6:,.0f} MB. Keep fewer names or years.")
    return content


def decoded_text(path: Path) -> str:
    matches = charset_normalizer.from_bytes(_content(path), threshold=1.0, cp_isolation=ENCODINGS)
    # Any bytes pass for Windows-1252, and a short file may rank it above the UTF-8 that it is.
    decoded = matches.best()
    if decoded is not None and decoded.encoding == "cp1252":
        decoded = next((match for match in matches if match.encoding == "utf_8"), decoded)
    if decoded is None:
        raise InputError("is not text. Save it as CSV, xlsx or Parquet, with that extension.")
    return str(decoded)


def _text(path: Path, score: Score) -> Sheet:
    text = decoded_text(path)
    lines = list(itertools.islice(io.StringIO(text[:HEAD], newline=""), HEADER_WITHIN))
    opening = " ".join("".join(lines).split())[:160]
    if not opening or opening.lower().startswith(("{", "[{", "<!", "<?", "<html")):
        raise InputError(f"holds a message or a page, not a table: {opening!r}. Download it again.")
    worded = [at for at, line in enumerate(lines) if len(re.sub(r"\D+", "", line)) < len(line) / 3]
    points = {(at, mark): score(split_line(lines[at], mark)) for at in worded for mark in SEPARATORS}
    if not any(fit.named for fit in points.values()):
        return Sheet([], _unknown_header(lines) or [opening], pd.DataFrame())
    at, separator = max(points, key=points.__getitem__)
    top = _tidy_rows([split_line(line, separator) for line in lines[: at + 1]])
    data = pa.py_buffer(text.encode())[len("".join(lines[: at + 1]).encode()) :]
    return Sheet(top[:at], top[at], csv_rows(data, separator, len(top[at]), first=at + 2), separator)


def _unknown_header(lines: Sequence[str]) -> list[str]:
    """The first line with the most cells, so that a refusal can list them."""
    rows = (split_line(line, mark) for line in lines for mark in SEPARATORS.strip())
    worded = (row for row in rows if len(row) > 1 and not any(cell[:1].isdigit() for cell in row))
    return [tidy(cell) for cell in max(worded, key=len, default=[])]


def split_line(line: str, separator: str) -> list[str]:
    line = line.strip(" \r\n")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def csv_rows(data: pa.Buffer, separator: str, width: int, first: int) -> pd.DataFrame:
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[first + row.number - 1] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data if data.size else b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False),  # threads lose the row numbers
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    numbers = pd.RangeIndex(first, first + len(table) + len(uneven))
    cells = {position: pd.array(column, dtype="str") for position, column in enumerate(table.columns)}
    body = pd.DataFrame(cells, numbers.difference(list(uneven)) if uneven else numbers, copy=False)
    last = uneven.get(numbers[-1]) or (body.iat[-1, -1] if len(body) else "")
    if "\n" in last.strip() and data.to_pybytes().count(b'"') % 2:
        raise InputError(f"row {numbers[-1]} opens a quote that never closes. Close or remove it.")
    if not uneven:
        return body
    evened = [evened_row(number, split_line(line, separator), width) for number, line in uneven.items()]
    return pd.concat([body, pd.DataFrame(evened, list(uneven), dtype="str")]).sort_index()


def evened_row(number: int, cells: list[str], width: int) -> list[str]:
    if any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"row {number} has {len(cells)} cells, and the header has {width}. "
            + (
                "Put quotes around values that contain the separator."
                if any(re.search(r"\d", cell) for cell in cells)
                else "If another table starts there, remove it."
            )
        )
    return (cells + [""] * width)[:width]
