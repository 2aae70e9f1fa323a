"""Finds the holdings in a broker's download, and what the rest of the download says of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.portfolio.holdings.headings import COLUMNS, MARKET_VALUES, cells_of, headed
from forwardcheck.portfolio.holdings.kinds import CASH_NAMES
from forwardcheck.portfolio.holdings.trades import sign_of_trades
from forwardcheck.readers.cells import Spelling
from forwardcheck.readers.sections import Section, is_figure, is_marked_header, read_sections
from forwardcheck.readers.sheets import PARQUET, Sheet
from forwardcheck.readers.tables import header_score, open_sheet, plain, with_our_names

WHOLE_VALUE = (
    r"(?i)((total|net) (account |portfolio |market )?value|(account|portfolio) (value|total)"
    r"|net liquidati\w+( value)?)( \(\S+\))?:?"
)
DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|(\d\d?[- ])?[A-Z][a-z]{2,8}[- ](\d\d?, )?20\d\d\b"
# Rows of Interactive Brokers' net asset value that are no positions.
LIKE_CASH = r"(?i).*\b(cash|accruals?|collateral|lent)\b.*"


@dataclass(frozen=True)
class Statement:
    sheets: list[Sheet]  # the tables of holdings
    starts: list[int] = field(default_factory=list)  # the row of each header, repeated ones included
    totals: dict[int, str] = field(default_factory=dict)  # the whole's value as stated outside them, by row
    cash: dict[int, str] = field(default_factory=dict)  # and cash, likewise
    notes: list[str] = field(default_factory=list)


def read_statement(path: Path, spelling: Spelling) -> Statement:
    parquet = path.suffix.lower() in PARQUET
    sections = [] if parquet else read_sections(path, header_score(COLUMNS, spelling))
    if any(is_marked_header(section.header) for section in sections):
        return _activity_statement(sections, spelling)
    if not any(section.wanted for section in sections):
        return _single_table(open_sheet(path, COLUMNS, spelling))
    tables = [each for each in sections if each.wanted and each.has_figures]
    tables = tables or [next(each for each in sections if each.wanted)]
    held = _without_trades(tables)
    if len(tabs := list(dict.fromkeys(each.tab for each in held))) > 1:
        raise InputError(f"sheets {tabs[0]} and {tabs[1]} both hold such a table. Save each as its own file.")
    _require_one_date(sections, held)
    titles, *rest = (each for each in sections if each.tab == tabs[0])
    unknown = [each for each in rest if not each.wanted and each.has_figures]
    trades = [each for each in [*tables, *unknown] if sign_of_trades(each)]
    held += [_funds_by_name(each) for each in unknown if each not in trades]
    return Statement(
        _sheets(held, spelling),
        [each.start for each in held],
        dict(_labelled(titles, WHOLE_VALUE, below=True)),
        dict(_labelled(titles, CASH_NAMES)),
        [f"Left out as trades: the table at row {each.start} {each.tab}".strip() + "." for each in trades],
    )


def _single_table(sheet: Sheet) -> Statement:
    rows = dict(zip(sheet.body.index, sheet.body.to_numpy(object).tolist(), strict=True))
    _without_trades([Section("", "", header=sheet.header, rows=rows)])
    return Statement([sheet])


def _without_trades(tables: Sequence[Section]) -> list[Section]:
    if held := [each for each in tables if not sign_of_trades(each)]:
        return held
    raise InputError(
        f"is a list of trades, not of holdings ({sign_of_trades(tables[0])}). Download your positions "
        "instead. In a list of positions, a short has a minus sign, or Short under Side."
    )


def _require_one_date(sections: Sequence[Section], held: Sequence[Section]) -> None:
    """Tables under titles of different dates are a history, not the parts of one portfolio."""
    dates = {}
    for before, section in pairwise(sections):
        lines = [" ".join(row) for row in before.texts.values() if sum(map(bool, row)) in (1, 2)]
        if section in held and (found := re.search(DATE, " ".join(lines[-1:]))):
            dates[found[0]] = section.start
    if len(dates) > 1:
        (one, first), (other, second), *_ = dates.items()
        raise InputError(
            f"has holdings of {one} at row {first}, and of {other} at row {second}. Keep one day's."
        )


def _funds_by_name(section: Section) -> Section:
    """A pension plan's funds have no symbols. Any other table could hold anything."""
    names = headed(section.header, "fund name")
    if not (names and headed(section.header, MARKET_VALUES)):
        raise InputError(
            f"row {section.start} starts another table, of {', '.join(filter(None, section.header))[:80]!r}. "
            "Move what you hold into the first table, and remove the rest."
        )
    return replace(
        section, header=["ticker" if at in names else name for at, name in enumerate(section.header)]
    )


def _sheets(tables: Sequence[Section], spelling: Spelling) -> list[Sheet]:
    """Tables under one header are one. Under different ones, they may be two views of the same holdings."""
    joined: dict[tuple[str, ...], Section] = {}
    for table in tables:
        first = joined.setdefault(tuple(filter(None, table.header)), replace(table, rows={}))
        first.rows |= table.rows
    sheets = [with_our_names(each.sheet(), COLUMNS, spelling) for each in joined.values()]
    if len(sheets) > 1:
        symbols = pd.concat([cells_of(sheet, "ticker").drop_duplicates() for sheet in sheets])
        repeated = symbols[symbols.str.fullmatch(r"[A-Z.-]{1,6}")].duplicated().any()
        marked = all(is_marked_header(each.header) for each in tables)
        if repeated or not (marked or all(headed(sheet.header, MARKET_VALUES) for sheet in sheets)):
            one, other, *_ = joined.values()
            raise InputError(f"rows {one.start} and {other.start} each head such a table. Keep one.")
    return sheets


def _labelled(titles: Section, label: str, below: bool = False) -> Iterator[tuple[int, str]]:
    """The figures that follow a label: in its own cell, in the next one, or under it."""
    rows = titles.texts
    for number, row in rows.items():
        for at, cell in enumerate(row):
            words, _, rest = cell.partition(":")
            if re.search(r"\w", words) and re.fullmatch(label, words):
                under = rows.get(number + 1, [])[at : at + 1] if below else []
                figures = filter(is_figure, [rest.strip(), *row[at + 1 : at + 2], *under])
                if (figure := next(figures, "%"))[-1] != "%":
                    yield number, figure


def _activity_statement(sections: Sequence[Section], spelling: Spelling) -> Statement:
    """Interactive Brokers keeps cash apart from positions."""

    def named(name: str) -> list[Section]:
        return [each for each in sections if each.header and plain(each.header[0]).endswith(plain(name))]

    def figures(table: str, heading: str, label: str) -> dict[int, str]:
        return {
            number: row[at]
            for section in named(table)
            for at in headed(section.header, heading)
            for number, row in section.texts.items()
            if at < len(row) and re.fullmatch(label, " ".join(row[2:4]))
        }

    if not (held := [each for each in named("open positions") if each.wanted]):
        raise InputError("has no Open Positions. Download an activity statement with that section.")
    totals = figures("net asset value", "current total", r"(?i)total [^a-z]*")
    cash = figures("net asset value", "current total", LIKE_CASH)
    cash = cash or figures("cash report", "total", "(?i)ending cash base currency summary")
    notes = [] if cash else ["The statement gives no cash, so weights are shares of the positions alone."]
    return Statement(_sheets(held, spelling), [each.start for each in held], totals, cash, notes)
