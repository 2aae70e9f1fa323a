"""What a web service that is asked for one symbol at a time must offer, and the ways in which it says no."""

from typing import Protocol

import pandas as pd

from forwardcheck.market.sources.base import BAR_COLUMNS

HISTORY_COLUMNS = ["date", *BAR_COLUMNS[2:], "adj_close", "dividend", "split"]
TIMEOUT = 30  # seconds
LONGEST_QUOTE = 160  # characters of a reply, in a message


class Failed(Exception):
    """This request failed. The fault may be the symbol's or the whole service's."""


class Limited(Exception):
    """A rate limit, which waiting lifts."""

    def __init__(self, retry_after: str | None = None) -> None:
        super().__init__("its rate limit was reached")
        self.seconds = int(retry_after) if retry_after and retry_after.isdecimal() else 0


class Refused(Exception):
    """No request will succeed today: the key is wrong, or a quota is used up."""


class Vendor(Protocol):
    name: str
    address: str  # where its requests go
    final_hour: float
    as_traded: bool  # whether its prices keep their splits
    keeps_delisted: bool
    has_indices: bool

    def history(self, ticker: str, start: pd.Timestamp) -> pd.DataFrame:
        """HISTORY_COLUMNS from `start` through today, by date. Empty only if the vendor says it has none.

        Raises Failed, Limited or Refused.
        """


def no_history() -> pd.DataFrame:
    return pd.DataFrame(columns=HISTORY_COLUMNS, dtype="float64").astype({"date": "datetime64[us]"})


def last_priced(history: pd.DataFrame) -> pd.Timestamp:
    """NaT if no day has a close."""
    return history["date"][history["close"] > 0].max()


def quoted(text: str) -> str:
    return repr(" ".join(text.split())[:LONGEST_QUOTE])
