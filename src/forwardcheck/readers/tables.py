"""Reads a user's table by the meaning of its columns, however it was saved."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.readers.cells import (
    MISSING,
    Spelling,
    read_numbers,
    read_text,
    refuse_any,
    tidy,
)
from forwardcheck.readers.dates import read_dates, shows_day_first
from forwardcheck.readers.sheets import HeaderFit, Score, Sheet, load_sheet
from forwardcheck.tickers import canonical_ticker

__all__ = ["DATE", "TICKER", "Column", "Spelling", "read_table"]

TOTAL = r"(?i)\s*((grand|account|portfolio) |sub-?)?totals?\b.{0,20}"
HELD_TOTAL = r"(?i)total (cash|return|bond |stock |world|int).*"  # may name a holding
SCALES = {1e3: "'?000'?s?|k|thousands?", 1e6: "mm?|mn|mln|millions?", 1e9: "b|bn|billions?"}
UNIT = r"(?<=.)[(\[].*[)\]]"
UNSETTLED = Spelling()
NARROW = 20  # cells. In a wider row, C and V are tickers rather than close and volume
EDGE = 8  # rows at either end of a table, among which units and footnotes are looked for


@dataclass(frozen=True)
class Column:
    name: str
    type: Literal["date", "number", "text", "ticker"]
    synonyms: tuple[str, ...] = ()  # best first; case, spacing and punctuation do not matter
    required: bool = True  # the header must have it
    key: bool = False  # no row may leave it empty
    percent: bool = False  # its heading may have a % sign


DATE = Column(
    "date",
    "date",
    (
        "trade date",
        "trading date",
        "trading day",
        "as of",
        "as of date",
        "datetime",
        "timestamp",
        "day",
        "datum",
        "dt",
        "exchange date",
        "business date",
        "price date",
        "date1",
        "trad dt",
        "dt yyyymmdd",
        "日期",
        "交易日期",
        "日付",
    ),
    key=True,
)
TICKER = Column(
    "ticker",
    "ticker",
    (
        "symbol",
        "ticker symbol",
        "stock symbol",
        "trading code",
        "code",
        "tic",
        "sym",
        "instrument",
        "stock",
        "scrip",
        "stock code",
        "ts code",
        "tckr symb",
        "ric",
        "股票代码",
        "证券代码",
        "代码",
    ),
    key=True,
)


def read_table(path: Path, columns: Sequence[Column], spelling: Spelling = UNSETTLED) -> pd.DataFrame:
    """The wanted columns that the file has, under their own names, indexed by row number in the file.

    Empty cells are NaN, NaT or "". A percentage is a fraction.
    """
    with naming(path):
        return read_columns(open_sheet(path, columns, spelling), columns, spelling)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def open_sheet(path: Path, columns: Sequence[Column], spelling: Spelling = UNSETTLED) -> Sheet:
    return with_our_names(load_sheet(path, header_score(columns, spelling)), columns, spelling)


def with_our_names(sheet: Sheet, columns: Sequence[Column], spelling: Spelling) -> Sheet:
    """In place of the headings that the `columns` setting maps."""
    header = _renamed(sheet.header, _mapped(columns, spelling))
    return sheet if header == sheet.header else replace(sheet, header=header, written=sheet.header)


def _meant(columns: Sequence[Column]) -> dict[str, Column]:
    return {plain(synonym): column for column in columns for synonym in (column.name, *column.synonyms)}


def _mapped(columns: Sequence[Column], spelling: Spelling) -> dict[str, Column]:
    """One setting serves every kind of table, so names of other tables' columns are passed over."""
    meant = _meant(columns)
    return {plain(heading): meant[plain(name)] for heading, name in spelling.columns if plain(name) in meant}


def header_score(columns: Sequence[Column], spelling: Spelling) -> Score:
    meant = _meant(columns) | _mapped(columns, spelling)
    required = {column for column in columns if column.required and "" not in column.synonyms}
    numbers = {column for column in columns if column.type == "number"}

    def score(row: Sequence[str]) -> HeaderFit:
        shortest = 1 if len(row) <= NARROW else 2
        names = {name for cell in set(row) for name in _meanings(cell) if len(name) >= shortest}
        found = {meant[name] for name in names & meant.keys()}
        # Symbol with no amounts beside it is as likely to be a label among the titles.
        substance = bool(found & numbers) if numbers else len(found) > 1
        return HeaderFit(substance and required <= found, len(found))

    return score


def _renamed(header: list[str], mapped: dict[str, Column]) -> list[str]:
    """A mapped heading keeps its unit, and displaces one that bears our name already."""
    chosen = [next((mapped[each] for each in _meanings(cell) if each in mapped), None) for cell in header]
    claimed = {plain(column.name) for column in chosen if column}
    renamed = []
    for cell, column in zip(header, chosen, strict=True):
        if column:
            renamed.append(" ".join([column.name, *re.findall(UNIT, cell)]))
        else:
            renamed.append(f"unused {cell}" if claimed.intersection(_meanings(cell)) else cell)
    return renamed


@lru_cache(maxsize=10_000)
def plain(name: str) -> str:
    return re.sub(r"^\d\. |[\W_]", "", tidy(name).casefold())


def _meanings(name: str) -> tuple[str, str]:
    """A heading as it stands, and without a unit in brackets."""
    bare = re.sub(UNIT, "", name) if name.endswith((")", "]")) else name
    return plain(name), plain(bare)


def locate(header: Sequence[str], columns: Sequence[Column]) -> dict[str, list[int]]:
    """For each column found, the positions headed by its best synonym."""
    found: dict[str, list[int]] = {}
    free: list[dict[str, list[int]]] = [{}, {}]
    for position, name in enumerate(header):
        for headings, meaning in zip(free, _meanings(name), strict=True):
            headings.setdefault(meaning, []).append(position)
    for column in columns:
        taken = {position for positions in found.values() for position in positions}
        for synonym in map(plain, (column.name, *column.synonyms)):
            positions = free[0].get(synonym) or free[1].get(synonym) or []
            positions = [at for at in positions if column.percent or "%" not in header[at]]
            if positions and taken.isdisjoint(positions):
                found[column.name] = positions if synonym else positions[:1]
                break
    return found


def read_columns(sheet: Sheet, columns: Sequence[Column], spelling: Spelling) -> pd.DataFrame:
    found = locate(sheet.header, columns)
    if absent := [column.name for column in columns if column.required and column.name not in found]:
        raise InputError(_lacking(absent, sheet, found))
    for first, *others in found.values():
        if any(not sheet.body[first].equals(sheet.body[other]) for other in others):
            raise InputError(f"two columns are headed {sheet.header[first]}. Rename or remove one.")
    present = {column: found[column.name][0] for column in columns if column.name in found}
    body = _data_rows(sheet, present)
    cells = {column: body[at].rename(sheet.header[at] or column.name) for column, at in present.items()}
    numeric = [column for column in present if column.type == "number"]
    comma = decimal_comma_in(sheet, spelling)
    values = dict(zip(numeric, read_numbers([cells[column] for column in numeric], comma), strict=True))
    values = {column: _scaled(numbers, cells[column]) for column, numbers in values.items()}
    dated = [raw for column, raw in cells.items() if column.type == "date"]
    shown = shows_day_first(pd.concat(dated).unique().tolist()) if len(dated) > 1 else None
    for column, raw in cells.items():
        if column.type == "date":
            values[column] = read_dates(raw, spelling.day_first if shown is None else shown)
        elif column.type != "number":
            values[column] = read_text(raw, canonical_ticker if column.type == "ticker" else str)
        if column.type == "ticker":
            refuse_any(values[column].str.contains(r"[\t\r\n]"), raw, "is not one ticker. Correct the cell.")
        if column.key:
            empty = values[column] == "" if column.type in ("text", "ticker") else values[column].isna()
            refuse_any(empty, raw, f"gives no {column.name}. Fill it in, or remove the row.")
    return pd.DataFrame({column.name: values[column] for column in present}, copy=False)


def decimal_comma_in(sheet: Sheet, spelling: Spelling) -> bool | None:
    """What settles a number that could have either mark. Where commas separate the cells, it is a point."""
    return False if spelling.decimal_comma is None and sheet.separator == "," else spelling.decimal_comma


def _lacking(absent: list[str], sheet: Sheet, found: dict[str, list[int]]) -> str:
    """The refusal of a table without a required column. It guesses a heading only if one alone is left."""
    headings = sheet.written or sheet.header
    taken = {position for positions in found.values() for position in positions}
    left = [heading for position, heading in enumerate(headings) if heading and position not in taken]
    guesses = (
        left if found and len(left) == len(absent) == 1 else [f"its heading for {name}" for name in absent]
    )
    pairs = (
        f'{json.dumps(guess, ensure_ascii=False)} = "{name}"'
        for guess, name in zip(guesses, absent, strict=True)
    )
    return (
        f"no column for {', '.join(absent)} among {', '.join(headings)[:600]!r}. "
        "Add a header row that names them or, if they go by other headings, add this line to "
        f"forwardcheck.toml: columns = {{ {', '.join(pairs)} }}"
    )


def _scaled(numbers: pd.Series, cells: pd.Series) -> pd.Series:
    """By the unit in a heading such as Value ($000). A cell such as 1.5M has its own."""
    for scale, unit in SCALES.items():
        if re.search(rf"(?i)[(\[](in )?(US)?[$€£]? ?(USD )?({unit})( USD| ?[$€£])?[)\]]$", str(cells.name)):
            return numbers.where(read_text(cells).str.contains(r"(?i)\d ?[kmbt]n?$"), numbers * scale)
    return numbers


def _data_rows(sheet: Sheet, present: dict[Column, int]) -> pd.DataFrame:
    """Without empty rows, repeated headers, units, totals and footnotes."""
    body, header = sheet.body, sheet.written or sheet.header
    dates = (body[position] for column, position in present.items() if column.type == "date")
    all_dated = any(cells.dtype == "str" and cells.str.match(r"\d[\d./-]{7}").all() for cells in dates)
    if all_dated and not any(
        re.fullmatch(TOTAL, tidy(cell)) for cell in body.tail(1).to_numpy(object).ravel()
    ):
        return body
    blank = np.arange(len(body))
    for position in present.values():
        if len(blank):
            cells = body[position] if len(blank) == len(body) else body[position].iloc[blank]
            worded = cells.dtype in ("str", object)
            empty = cells.astype("str").str.fullmatch(r"\s*", na=True) if worded else cells.isna()
            blank = blank[empty.to_numpy()]
    rows = np.delete(np.arange(len(body)), blank)
    suspects = {*rows[:EDGE], *rows[-EDGE:]}
    if len(rows) and body[0].dtype in ("str", object):
        labelled = body[0].astype("str").str.contains("otal|OTAL", na=False)
        if header[0]:
            labelled |= body[0] == header[0]
        suspects.update(rows[labelled.to_numpy()[rows]])
    furniture = [
        at
        for at, row in zip(suspects, body.take(list(suspects)).to_numpy(object), strict=True)
        if _is_furniture([tidy(cell) for cell in row], header, present, leading=at in rows[:2])
    ]
    return body.take(np.setdiff1d(rows, furniture, assume_unique=True)) if furniture or len(blank) else body


def _is_furniture(row: list[str], header: list[str], present: dict[Column, int], leading: bool) -> bool:
    dates, numbers, tickers = (
        [row[at] for column, at in present.items() if column.type == kind]
        for kind in ("date", "number", "ticker")
    )
    filled = [cell for cell in row if cell]
    if row == header or (len(filled) == 1 and re.match(r"```|#|\S+\s+\S+\s+\S|\S+: ", filled[0])):
        return True
    if all(set(cell) == {"-"} for cell in filled):
        return True
    if leading and any(re.fullmatch(r"\d\d?:\d\d", date) for date in dates):
        return True  # a time in place of the date: the day was still trading
    if any(re.search(r"\d", date) for date in dates):
        # A spreadsheet sums dates such as 20240131 too. TOTAL in capitals is a ticker.
        labelled = any(re.fullmatch(TOTAL, ticker) and not ticker.isupper() for ticker in tickers)
        return labelled and all(date.isdigit() for date in dates)
    if not dates and re.fullmatch(HELD_TOTAL, filled[0]):
        return False
    if any(re.fullmatch(TOTAL, cell) for cell in [filled[0], *dates] if dates or not any(tickers)):
        return True
    if any(re.fullmatch(TOTAL, ticker) for ticker in tickers):
        return True
    units = [cell for cell in dates + numbers if not re.fullmatch(rf"{MISSING}|present|current", cell)]
    unnamed = all(re.fullmatch(r"|-|[(\[].*|text|string", ticker) for ticker in tickers)
    has_figures = any(re.search(r"\d", unit.replace("000", "", 1)) for unit in units)
    symbol = any(ticker.isupper() for ticker in tickers) and not unnamed
    return leading and not has_figures and not symbol and len(units) >= (1 if unnamed else 2)
