"""A small file that may hold several tables, cut at each row that heads one."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.readers.cells import CURRENCY, MISSING, tidy
from forwardcheck.readers.sheets import (
    SEPARATORS,
    WORKBOOKS,
    Score,
    Sheet,
    decoded_text,
    evened_row,
    reading,
    split_line,
    workbook_tabs,
)

MAX_ROWS = 100_000
HEADERS_TRIED = 300  # lines, to find the separator
FIGURE = re.compile(rf"[-+( ]*({CURRENCY})?[-+( ]*[.,]?\d[\d.,' ]*({CURRENCY}|%)?[-)]?")
FEWEST_HEADINGS = 3  # of a table whose headings are unknown


@dataclass
class Section:
    """A header and the rows below it. What stands above a file's first header has no header."""

    tab: str
    separator: str
    start: int = 0  # the header's row number
    header: list[str] = field(default_factory=list)
    wanted: bool = False  # its header has the columns that were asked for
    rows: dict[int, list[Any]] = field(default_factory=dict)  # by row number

    @property
    def texts(self) -> dict[int, list[str]]:
        return {number: [tidy(cell) for cell in row] for number, row in self.rows.items()}

    @property
    def has_figures(self) -> bool:
        return any(is_figure(tidy(cell)) for row in self.rows.values() for cell in row)

    def sheet(self) -> Sheet:
        width = len(self.header)
        rows = [evened_row(number, row, width) for number, row in self.rows.items()]
        body = pd.DataFrame(rows, list(self.rows), range(width), dtype=object)
        return Sheet([], self.header, body, self.separator)


def is_figure(cell: str) -> bool:
    return bool(FIGURE.fullmatch(cell))


def is_marked_header(cells: Sequence[str]) -> bool:
    """Interactive Brokers starts each row with its table's name, and then Header, Data or Total."""
    return len(cells) > 1 and cells[1].lower() == "header"


def read_sections(path: Path, score: Score) -> list[Section]:
    """Of a workbook, or of delimited text."""
    with reading(path):
        if path.suffix.lower() in WORKBOOKS:
            tabs, separator = workbook_tabs(path), ""
            _require_few(sum(map(len, tabs.values())))
        else:
            rows, separator = _delimited(decoded_text(path), score)
            tabs = {"": rows}
    return [part for tab, rows in tabs.items() for part in _cut(rows, Section(tab, separator), score)]


def _require_few(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"has {rows:,} rows, over the limit of {MAX_ROWS:,}. Keep only the table to be read."
        )


def _delimited(text: str, score: Score) -> tuple[list[list[str]], str]:
    lines = text.splitlines()
    _require_few(len(lines))
    worded = [line for line in lines if len(re.sub(r"\D", "", line)) < len(line) / 10][:HEADERS_TRIED]
    tried = [*lines[:HEADERS_TRIED], *worded] or [""]
    fits = {mark: max(score(split_line(line, mark)) for line in tried) for mark in SEPARATORS}
    # Cut at its spaces, a heading such as Market Value would count twice.
    separator = max(fits, key=lambda mark: (fits[mark].whole, mark != " ", fits[mark].named))
    rows = list(csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True))
    if text.count('"') % 2:
        for number, row in enumerate(rows, 1):
            if any("\n" in cell.strip() for cell in row):
                raise InputError(f"row {number} opens a quote that never closes. Close or remove it.")
    return rows, separator


def _cut(rows: Sequence[list[Any]], section: Section, score: Score) -> Iterator[Section]:
    after_gap = False
    for number, row in enumerate(rows, 1):
        cells = [tidy(cell) for cell in row]
        worded = not any(map(is_figure, cells))
        wanted = worded and score(cells).whole
        if wanted or (worded and _heads_another(cells, section, after_gap)):
            yield section
            section = Section(section.tab, section.separator, number, cells, wanted)
        else:
            section.rows[number] = row
        after_gap = sum(map(bool, cells)) <= 1
    yield section


def _heads_another(cells: list[str], section: Section, after_gap: bool) -> bool:
    """Words where the table above has figures, or beyond its edge."""
    if is_marked_header(cells):
        return True
    worded = {at for at, cell in enumerate(cells) if not re.fullmatch(MISSING, cell)}
    if not (section.header and after_gap and len(worded) >= FEWEST_HEADINGS):
        return False
    figures = {at for row in section.texts.values() for at, cell in enumerate(row) if is_figure(cell)}
    if not figures:  # the table above is empty, or this is its first holding and has no amount
        return not any(re.fullmatch("[A-Z.]{1,5}", cell) for cell in cells)
    return bool(worded & figures) or max(worded) >= len(section.header)
