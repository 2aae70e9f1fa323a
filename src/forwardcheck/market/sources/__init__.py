"""Where bars come from."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from forwardcheck.cache import Cache
from forwardcheck.errors import InputError
from forwardcheck.market.sources.base import Source

if TYPE_CHECKING:
    from forwardcheck.settings import Settings


def open_source(location: str, settings: "Settings") -> Source:
    """`yahoo`, `simulated`, `simulated:N`, a path, or `module:Class`. Each loads only its own libraries."""
    if location == "yahoo":
        from forwardcheck.market.sources.yahoo import YahooSource

        return YahooSource(Cache(settings.cache))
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
        f"{location}: no such file or folder. A source is a path, yahoo, simulated or module:Class."
    )
