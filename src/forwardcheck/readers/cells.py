"""Numbers and tickers as people and spreadsheets spell them. A column's index holds its row numbers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forwardcheck.errors import InputError
from forwardcheck.settings import Settings
from forwardcheck.tickers import visible

MISSING = "(?i)(|[-\u2013\u2014.]+|na[nt]?|n[/.][ad][.]?|null|none|<na>|#[a-z/0 ]+[!?]?)"
CURRENCY = r"(?i:(US|CA?|AU?|HK|R)?[$€£¥₹৳₩]|USD|EUR|GB[PX]|CHF|JPY|CAD|AUD|INR|BDT|Tk\.?|Rs\.?)"
MAGNITUDES = {"%": "e-2", "k": "e3", "m": "e6", "mn": "e6", "b": "e9", "bn": "e9", "t": "e12"}
EITHER_MARK = r"[1-9]\d{0,2}[.,]\d{3}"
EMPTY, NULL = pa.scalar("", pa.large_string()), pa.scalar(None, pa.large_string())


@dataclass(frozen=True)
class Spelling:
    """Settles what a file leaves open. What the file itself shows always wins."""

    day_first: bool | None = None
    decimal_comma: bool | None = None
    columns: tuple[tuple[str, str], ...] = ()  # a heading in the user's files, and our name for that column

    @classmethod
    def of(cls, settings: Settings) -> "Spelling":
        return cls(settings.day_first, settings.decimal_comma, tuple(settings.columns.items()))


def tidy(cell: object) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.0f}" if cell.is_integer() else repr(cell)
    if cell is None or cell is pd.NaT or cell is pd.NA:
        return ""
    return visible(str(cell))


def read_text(cells: pd.Series, spell: Callable[[str], str] = str) -> pd.Series:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    spelled = pd.array([spell(tidy(cell)) for cell in distinct.tolist()], dtype="str")
    return pd.Series(spelled.take(codes), cells.index, name=cells.name)


def refuse_any(bad: pd.Series, cells: pd.Series, problem: str) -> None:
    if bad.any():
        row = bad.idxmax()
        raise InputError(f"row {row}, column {cells.name}: {tidy(cells[row])[:60]!r} {problem}")


def read_numbers(columns: Sequence[pd.Series], decimal_comma: bool | None) -> list[pd.Series]:
    """All the number columns of one table, since any of them may show which mark is the decimal one."""
    texts = [_text_cells(cells) for cells in columns]
    comma = _uses_decimal_comma([text for text in texts if len(text)], decimal_comma)
    numbers = []
    for cells, text in zip(columns, texts, strict=True):
        if len(text) == len(cells):
            numbers.append(_parse(text, comma))
        elif len(text):
            typed = cells.drop(text.index).astype(float)
            numbers.append(pd.concat([typed, _parse(text, comma)]).reindex(cells.index))
        else:
            numbers.append(cells.astype(float))
    return numbers


def _text_cells(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return cells.iloc[:0]
    if cells.dtype == object:  # a spreadsheet's column, in which some cells are numbers already
        cells = cells[[type(cell) not in (int, float, Decimal) for cell in cells]]
    return cells if cells.dtype == "str" and not cells.hasnans else cells.astype("str").fillna("")


def _shows_decimal(mark: str, other: str) -> str:
    return (
        rf"[{mark}](\d{{1,2}}|\d{{4,}})($|[^\d.,])|(^|\D)0[{mark}]\d|(\d{{4}}|[{other}]\d{{3}})[{mark}]\d"
        + (rf"|\d[{other}]\d{{2,3}}[{other}]\d{{3}}")
    )


def _uses_decimal_comma(texts: list[pd.Series], setting: bool | None) -> bool:
    for rows in (20, None):  # the first rows nearly always tell
        for text in texts:
            cells = pa.array(text.array[:rows])
            point, comma = (
                pc.sum(pc.match_substring_regex(cells, _shows_decimal(*marks))).as_py()
                for marks in (".,", ",.")
            )
            if point != comma:
                return bool(comma > point)
    for text in texts if setting is None else ():
        refuse_any(
            text.str.contains(EITHER_MARK),
            text,
            "could hold a decimal mark or a thousands mark. Set decimal_comma to true or false.",
        )
    return bool(setting)


def _cast(text: pd.Series) -> pd.Series:
    cells = pa.array(text.array)
    values = pc.cast(pc.if_else(pc.equal(cells, EMPTY), NULL, cells), pa.float64())
    return pd.Series(np.array(values), text.index, name=text.name, copy=False)


def _parse(text: pd.Series, comma: bool) -> pd.Series:
    if not comma:
        with suppress(pa.ArrowInvalid):
            return _cast(text)
    mark, thousands = (",", "[. '\u2019]") if comma else (r"\.", "[, '\u2019]")
    plain = text.copy()
    odd = ~text.str.fullmatch(rf"-?[0-9]+({mark}[0-9]+)?")
    bare = _undecorated(text[odd])
    whole = rf"\d+|\d{{1,3}}({thousands}\d{{2,3}})*{thousands}\d{{3}}"
    number = rf"(?i)[-+]?(({whole})({mark}\d*)?|{mark}\d+)(e[-+]?\d+)?"
    other_script = bare.str.contains("[^ -~\u2019]")  # its digits match \d, and Arrow cannot read them
    refuse_any(
        ~bare.str.fullmatch(rf"{number}|[-+]?inf(inity)?|") | other_script,
        text,
        f"is not a number with a decimal {'comma' if comma else 'point'}. Correct the cell, or empty it.",
    )
    plain[odd] = bare.str.replace(thousands, "", regex=True)
    return _cast(plain.str.replace(",", "."))


def _undecorated(text: pd.Series) -> pd.Series:
    """Without currency signs, and with signs and magnitudes written as in -39.48e6."""
    text = text.str.normalize("NFKC").str.replace("\u2212", "-").str.strip()
    text = text.str.replace(CURRENCY, "", regex=True).str.strip()
    text = text.mask(text.str.fullmatch(MISSING), "")
    text = text.str.replace(r"^\(\s*(.*?)\s*\)$|^(.*\d)-$|^-\s+", r"-\1\2", regex=True)
    if text.str.contains(r"(?i)[%kmbnt]$").any():
        for suffix, exponent in MAGNITUDES.items():
            text = text.str.replace(rf"(?i)(\d) ?{suffix}$", rf"\1{exponent}", regex=True)
    return text
