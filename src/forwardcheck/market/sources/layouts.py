"""Daily bars from files in any vendor's layout."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from forwardcheck.errors import InputError
from forwardcheck.market.actions import apply_actions, require_sound_actions
from forwardcheck.market.sources.base import BAR_COLUMNS, PRICES
from forwardcheck.readers.cells import Spelling, read_numbers, read_text, tidy
from forwardcheck.readers.filenames import partitions, require_own_ticker, ticker_in_path
from forwardcheck.readers.sheets import Sheet
from forwardcheck.readers.stacks import stack
from forwardcheck.readers.tables import (
    DATE,
    TICKER,
    UNSETTLED,
    Column,
    decimal_comma_in,
    locate,
    naming,
    open_sheet,
    plain,
    read_columns,
)
from forwardcheck.tickers import canonical_ticker


def _price(name: str, *synonyms: str) -> Column:
    return Column(name, "number", (f"{name} price", f"px {name}", f"price {name}", *synonyms, name[0]))


def _extra(name: str, *synonyms: str) -> Column:
    return Column(name, "number", synonyms, required=False)


WHEN = replace(
    DATE, synonyms=(*DATE.synonyms, "dates", "window start", "time", "t", "index", "unnamed 0", "")
)
WHO = replace(TICKER, synonyms=(*TICKER.synonyms, "security", "asset", "permno", "name"), required=False)
CLOSES = (
    "close",
    "close price",
    "closing",
    "closing price",
    "closep",
    "close last",
    "last",
    "last price",
    "px last",
    "price",
)
COLUMNS = [
    WHEN,
    WHO,
    _extra(
        "adj_close",
        *(f"{adj} {close}" for close in CLOSES for adj in ("adj", "adjusted")),
        *("close adj", "close adjusted", "adjusted", "adjustment close", "adj c"),
    ),
    _extra("adj_volume", "adjusted volume", "adjustment volume", "adj vo"),
    _extra("traded_close", "unadjusted close", "close unadj", "raw close"),
    _price(
        "open", "opening", "opening price", "openning price", "openp", "opn pric", "开盘", "开盘价", "始値"
    ),
    _price("high", "highest", "highest price", "day high", "max", "hgh pric", "最高", "最高价", "高値"),
    _price("low", "lowest", "lowest price", "day low", "min", "lw pric", "最低", "最低价", "安値"),
    _price("close", *CLOSES, "ltp", "cls pric", "trdprc 1", "收盘", "收盘价", "終値"),
    Column(
        "volume",
        "number",
        (
            "vol",
            "total volume",
            "px volume",
            "shares traded",
            "traded volume",
            "total traded quantity",
            "tottrdqty",
            "no of shares",
            "ttl trd qnty",
            "ttl tradg vol",
            "acvol uns",
            "成交量",
            "出来高",
            "vo",
            "v",
        ),
    ),
    _extra("dividend", "dividends", "div cash", "dividend amount", "cash dividend", "ex dividend", "div"),
    _extra("split", "splits", "stock splits", "split factor", "split coefficient", "split ratio"),
    _extra("adj_factor", "adjustment factor", "adjust factor", "adjusted factor", "cfacpr", "ajexdi"),
    Column("series", "text", ("scty srs",), required=False),
    Column("time", "text", required=False),
    Column("per", "text", ("interval", "timeframe"), required=False),
]
# Columns that only repeat what others say. One that cannot be read is passed over.
REPEATING = [
    _extra(
        "previous_close", "prev close", "pre close", "prvs clsg pric", "ycp", "昨收", "前收盘", "前收盘价"
    ),
    Column(
        "pct_change",
        "number",
        ("pct chg", "change pct", "change percent", "percent change", "p change", "涨跌幅", "change", "chg"),
        required=False,
        percent=True,
    ),
]
# India's exchanges move a company's ordinary shares among these series. Others are warrants or bonds.
EQUITY_SERIES = {"EQ", "BE", "BZ", "SM", "ST", "SZ"}
STACKED = 100  # files that are tried together
NOT_DAILY = re.compile(r"(?i)[WMQY]|\d+ ?(m|min|h|wk?|mo)|weekly|monthly")


def read_bars(paths: Sequence[Path], spelling: Spelling = UNSETTLED) -> pd.DataFrame:
    """The bars of all the files, in the order read and with their defects."""
    parts = []
    for start in range(0, len(paths), STACKED):
        some = paths[start : start + STACKED]
        parts += _read_together(some, spelling) or [bars for path in some for bars in _read(path, spelling)]
        pa.default_memory_pool().release_unused()  # Arrow would keep the room of every file that it has read
    bars = _series_apart(pd.concat(parts, ignore_index=True))
    del parts
    bars = bars.drop(columns=["time", "per", "adj_factor", "series"], errors="ignore")
    require_sound_actions(bars)
    bars = apply_actions(bars)
    return bars[[*BAR_COLUMNS, *bars.columns.difference(BAR_COLUMNS)]]


def _read(path: Path, spelling: Spelling) -> list[pd.DataFrame]:
    with naming(path):
        sheets = _by_ticker(_with_partitions(open_sheet(path, [*COLUMNS, *REPEATING], spelling), path))
        tables = [_bars(sheet, {path: slice(None)}, ticker, spelling) for ticker, sheet in sheets]
        if len(tables) == 1:
            require_own_ticker(path, tables[0]["ticker"])
    return tables


def _read_together(paths: Sequence[Path], spelling: Spelling) -> list[pd.DataFrame]:
    """Nothing, if they have to be read one by one: also so that a refusal names its file and row."""
    if len(paths) == 1 or spelling.decimal_comma:
        return []
    with suppress(InputError):
        if stacked := stack(paths, lambda path: open_sheet(path, [*COLUMNS, *REPEATING], spelling), WHEN):
            sheet, files = stacked[0], dict(zip(paths, stacked[1], strict=True))
            bars = _bars(sheet, files, None, spelling)
            for path, rows in files.items():
                require_own_ticker(path, bars["ticker"].iloc[rows])
            if all(name in bars for name in locate(sheet.header, REPEATING)):
                return [bars]
    return []


def _series_apart(bars: pd.DataFrame) -> pd.DataFrame:
    """Two series under one symbol are two names, as in ACME and ACME-W1. Ordinary shares keep the symbol."""
    if "series" not in bars:
        return bars
    series = read_text(bars["series"], lambda text: plain(text).upper())
    ordinary = series.isin(EQUITY_SERIES)
    if ordinary.any():
        apart = ~ordinary
    else:
        days = bars[["ticker", "date"]].assign(series=series).drop_duplicates()
        apart = bars["ticker"].isin(days["ticker"][days.duplicated(["ticker", "date"])])
    apart &= series != ""
    return bars.assign(ticker=bars["ticker"].mask(apart, bars["ticker"][apart] + "-" + series[apart]))


def _with_partitions(sheet: Sheet, path: Path) -> Sheet:
    """A partitioned dataset keeps a column in its folders' names, and leaves it out of the files."""
    for key, value in partitions(path).items():
        if locate([key], [DATE, TICKER]).keys() - locate(sheet.header, [DATE, TICKER]).keys():
            body = sheet.body.copy(deep=False)
            body[len(sheet.header)] = value
            sheet = replace(sheet, header=[*sheet.header, key], body=body)
    return sheet


def _by_ticker(sheet: Sheet) -> Iterator[tuple[str | None, Sheet]]:
    """Splits a table whose header has a row of tickers, or takes the ticker from a line above it."""
    below = [[tidy(cell) for cell in row] for row in sheet.body.iloc[:2].to_numpy(object)]
    dated = [bool(row) and plain(row[0]) in ("date", "datetime") and not any(row[1:3]) for row in below]
    labels = ("ticker", "symbol", "symbols", *[""] * any(dated))
    for skipped, row in [(1, row) for row in below[:1]] + [(0, row) for row in sheet.above[-1:]]:
        header = sheet.header
        if any(dated):
            header, row = _unmerged(header, row), _unmerged(row, header)
        named = [at for at, cell in enumerate(row[: len(header)]) if at and cell]
        if (
            len(named) > len(PRICES)
            and len(set(row)) < len(named)
            and plain(row[0]) in labels
            and row != sheet.header
        ):
            body = sheet.body.iloc[skipped + any(dated) :]
            for ticker in dict.fromkeys(row[at] for at in named):
                own = [at for at in named if row[at] == ticker]
                if len(own) == 1:  # a column of the user's own remarks
                    continue
                cells = body[[0, *own]].set_axis(range(len(own) + 1), axis=1)
                if len(own) < len(named):  # side by side, every name has a row for every date
                    cells = cells[(cells.iloc[:, 1:].notna() & (cells.iloc[:, 1:] != "")).any(axis=1)]
                yield ticker, replace(sheet, header=["Date", *(header[at] for at in own)], body=cells)
            return
    titles = (
        re.fullmatch(
            r"(?i)(?:ticker|symbol|security(?=.* equity))[:\s]+(\S+(?: \w\w equity)?)\s*", " ".join(row)
        )
        for row in sheet.above
    )
    yield next((title[1] for title in titles if title), None), sheet


def _unmerged(row: list[str], other: list[str]) -> list[str]:
    """A workbook's merged heading is in its first cell only."""
    filled = row[:1]
    for cell, beside in zip(row[1:], other[1:], strict=False):
        filled.append(filled[-1] if beside and not cell else cell)
    return filled


def _bars(sheet: Sheet, files: Mapping[Path, slice], ticker: str | None, spelling: Spelling) -> pd.DataFrame:
    """`files` gives the rows that each file has in the sheet."""
    bars = read_columns(sheet, COLUMNS, spelling)
    bars = bars.assign(**_repeating(sheet, bars.index, spelling))
    found = {name: positions[0] for name, positions in locate(sheet.header, COLUMNS).items()}
    names, sizes, stamps = [], [], sheet.body[found["date"]]
    for path, rows in files.items():
        own = bars.iloc[rows]
        days = np.unique(pd.unique(own["date"].to_numpy()))
        sizes.append(len(own))
        if "ticker" not in bars:
            names.append(canonical_ticker(ticker or ticker_in_path(path, days)))
        _require_daily(own, days, stamps.iloc[rows])
        if "ticker" not in bars and ticker is None:
            _require_one_name(own, days)
        if "adj_factor" in bars and "adj_close" not in bars and own["adj_factor"].nunique() > 1:
            raise InputError(
                f"has {sheet.header[found['adj_factor']]}, by which some vendors multiply and others divide. "
                "Add an adj_close column with the factor applied."
            )
    file = np.repeat(np.arange(len(files)), sizes)
    if names:
        bars["ticker"] = pd.array(names, dtype="str").take(file)
    if "split" in bars:
        if "adj_close" not in bars and plain(sheet.header[found["split"]]) == "stocksplits":
            # yfinance drops Adj Close when it has put the dividends into all four prices.
            listed_split = bars["split"].where((bars["split"] > 0) & (bars["split"] != 1))
            bars = bars.drop(columns=["dividend", "split"], errors="ignore").assign(listed_split=listed_split)
        else:
            # Vendors of as-traded prices write 1 on a day without a split; Yahoo writes 0.
            bars["as_traded"] = np.isin(file, file[bars["split"] == 1]).astype(float)
    return bars


def _require_one_name(bars: pd.DataFrame, days: np.ndarray) -> None:
    crowd = 1.5 * len(days) + 1
    if "series" not in bars and len(bars) > crowd and len(bars.drop_duplicates(["date", "close"])) > crowd:
        raise InputError("has several bars a day and no ticker column. Add one headed ticker.")


def _repeating(sheet: Sheet, rows: pd.Index, spelling: Spelling) -> dict[str, pd.Series]:
    columns = {}
    for name, positions in locate(sheet.header, REPEATING).items():
        in_percent = [at for at in positions if "%" in sheet.header[at]]  # of Change and Change %
        with suppress(InputError):
            cells = sheet.body[(in_percent or positions)[0]].loc[rows]
            [columns[name]] = read_numbers([cells], decimal_comma_in(sheet, spelling))
    return columns


def _require_daily(bars: pd.DataFrame, days: np.ndarray, stamps: pd.Series) -> None:
    if "per" in bars and (other := [per for per in bars["per"].unique() if NOT_DAILY.fullmatch(per)]):
        raise InputError(f"holds bars of period {other[0]}, not daily bars. Export daily bars.")
    if len(bars) > 1.5 * len(days) and ("time" in bars or stamps.nunique() > 1.5 * len(days)):
        moments = bars.filter(["ticker", "date", "time"]).assign(stamp=stamps).drop_duplicates()
        if len(moments) > 1.5 * len(moments.filter(["ticker", "date"]).drop_duplicates()):
            raise InputError("holds minute or hourly bars, not daily bars. Export daily bars.")
    gaps = np.diff(days) / np.timedelta64(1, "D")
    if len(gaps) >= 4 and np.mean(gaps > 4) >= 0.9 and np.median(gaps) in (7, 28, 29, 30, 30.5, 31, 31.5, 32):
        period = "weekly" if np.median(gaps) == 7 else "monthly"
        raise InputError(f"holds {period} bars, not daily bars. Export daily bars.")
