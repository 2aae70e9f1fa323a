"""What the path of a file of bars says of its contents."""

import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.readers.sheets import table_name
from forwardcheck.tickers import canonical_ticker

FILLER = re.compile(
    r"(?i)(?<![^\s_-])(historical|history|(stock )?prices?|data|daily|eod|ohlcv?|bars|quotes|export|copy"
    r"|1d|adjusted|(19|20)\d\d(-?\d\d-?\d\d)?|\d\d-\d\d-\d{4}|us_d|us equity|part-\d+)(?![^\s_-])"
    r"|\(\d+\)|^(BATS|NASDAQ|NYSE|AMEX)_(?=.*, )|,(?= 1d)|STOCK_US_X[A-Z]{3}_"
)
MARKETS = {"US", "USA", "UK", "EU", "DSE", "NYSE", "NSE", "LSE", "CRSP", "WRDS", "CSV", "ALL"}


def partitions(path: Path) -> dict[str, str]:
    """The keys and values of folders such as ticker=AAPL."""
    pairs = (folder.partition("=") for folder in path.parent.parts)
    return {key: unquote(value) for key, _, value in pairs if value}


def ticker_in_path(path: Path, days: np.ndarray) -> str:
    """The file's name, or its folder's where the file is one such as AAPL/daily.csv or AAPL/2024.csv."""
    name = table_name(path)
    # DATA and 2002 are tickers too.
    own = name.isupper() or (name.isdigit() and (days.astype("datetime64[Y]").astype(str) != name[:4]).any())
    folder = path.parent.name
    return _ticker_in(name) or (folder if _looks_like_one(folder) and not own else name)


def require_own_ticker(path: Path, tickers: pd.Series) -> None:
    name = table_name(path)
    claimed = canonical_ticker(_ticker_in(name))
    as_written = re.split(r"[-.]", claimed)[0] in name or name.lower().endswith(".us")
    if as_written and _looks_like_one(claimed) and claimed not in MARKETS:
        held = tickers.unique()
        numbered = len(held) == 1 and held[0][:1].isdigit()  # SONY.csv may well hold 6758
        if len(held) == 1 and not numbered and held[0].split(".")[0] != claimed.split(".")[0]:
            raise InputError(
                f"is named for {claimed} but holds bars of {held[0]}. Download it again, or rename it."
            )


def _ticker_in(name: str) -> str:
    words = [word.strip("-") for word in re.split(r"[\s_]+", FILLER.sub("", name)) if word.strip("-")]
    return "_".join([word for word in words if word.isupper()] or words)


def _looks_like_one(name: str) -> bool:
    return bool(re.fullmatch(r"\^?[A-Z]{1,5}([-.][A-Z]{1,2})?", name))
