"""Where bars come from."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from forwardcheck.errors import InputError
from forwardcheck.market.sources.base import Source

if TYPE_CHECKING:
    from forwardcheck.settings import Settings


def open_source(
    location: str, settings: "Settings", borrowed: Mapping[str, str] | None = None, may_switch: bool = False
) -> Source:
    """`yahoo`, `tiingo`, `simulated`, `simulated:N`, a path, or `module:Class`, with its second sources.

    `borrowed` names the second sources that a store has used so far, by ticker. The `borrow` setting adds to
    them, but moves a stored ticker to another source only if `may_switch`.
    """
    source = _open_one(location, settings)
    if not settings.borrow and not borrowed:
        return source
    from forwardcheck.market.sources.borrowing import BorrowingSource

    open_second = partial(_open_one, settings=settings)
    return BorrowingSource(source, location, settings.borrow, borrowed or {}, open_second, may_switch)


def _open_one(location: str, settings: "Settings") -> Source:
    """Each source loads only its own libraries."""
    if location == "yahoo":
        from forwardcheck.market.sources.yahoo import yahoo_source

        return yahoo_source(settings)
    if location == "tiingo":
        from forwardcheck.market.sources.tiingo import tiingo_source

        return tiingo_source(settings)
    if location.partition(":")[0] == "simulated":
        from forwardcheck.market.sources.simulated import SimulatedSource

        if not (size := re.fullmatch(r"simulated(?::([1-9]\d{0,3}))?", location)):
            raise InputError(f"{location}: the number of tickers must be 1 to 9999, as in simulated:50.")
        return SimulatedSource(tickers=int(size[1])) if size[1] else SimulatedSource()
    if location and (path := Path(location).expanduser()).exists():
        from forwardcheck.market.sources.folder import FolderSource
        from forwardcheck.readers.cells import Spelling

        return FolderSource(path, Spelling.of(settings))
    if re.fullmatch(r"[\w.]{2,}:\w+", location):
        from forwardcheck.market.sources.custom import CustomSource

        return CustomSource(location, settings.modules)
    raise InputError(
        f"{location}: no such file or folder. A source is a path, yahoo, tiingo, simulated or module:Class."
    )
