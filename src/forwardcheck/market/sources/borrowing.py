"""A source that takes named tickers from second sources, and from those alone."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from forwardcheck.errors import ForwardcheckError, InputError, StoreError
from forwardcheck.market.sources.base import Listing, Request, Source
from forwardcheck.market.sources.delivery import BORROWED, UNANSWERED, Delivery, delivery_of, notes_on
from forwardcheck.redaction import message_of
from forwardcheck.tickers import canonical_ticker

NOT_A_PATH = r"|yahoo|tiingo|simulated|[\w.]{2,}:\w+"


class BorrowingSource:
    def __init__(
        self,
        main: Source,
        location: str,
        wanted: Mapping[str, str],
        recorded: Mapping[str, str],
        open_second: Callable[[str], Source],
        may_switch: bool,
    ) -> None:
        """`wanted` is the setting, and `recorded` what the store has used. Both map tickers to locations."""
        self._main, self._location = main, _lasting(location)
        self._recorded, self._may_switch = recorded, may_switch
        chosen = {**recorded, **{canonical_ticker(name): _lasting(place) for name, place in wanted.items()}}
        self._borrowed = {name: place for name, place in sorted(chosen.items()) if place != self._location}
        self._seconds: dict[str, Source] = {}
        self._unopened: dict[str, str] = {}
        for place in set(self._borrowed.values()):
            try:
                self._seconds[place] = open_second(place)
            except ForwardcheckError as error:
                if place not in recorded.values():
                    raise InputError(f"Settings: borrow: {error}") from error
                self._unopened[place] = message_of(error)  # it worked before, and costs only its tickers
        if main.kind != "simulated" and any(each.kind == "simulated" for each in self._seconds.values()):
            raise InputError(
                "Settings: borrow: a real market cannot take simulated bars. Name a real source."
            )

    @property
    def kind(self) -> str:
        return self._main.kind

    @property
    def final_hour(self) -> float | None:
        hours = [getattr(source, "final_hour", None) for source in (self._main, *self._seconds.values())]
        return max((hour for hour in hours if hour is not None), default=None)

    def listing(self) -> Listing:
        return self._main.listing()

    def bars(self, request: Request) -> pd.DataFrame:
        return self.deliver(request).bars

    def deliver(self, request: Request) -> Delivery:
        self._require_no_switch(request.stored)
        # These are short, and go first so that no wait for them puts a long pull at risk.
        lent = [self._lent(place, request) for place in sorted(set(self._borrowed.values()))]
        own_tickers = tuple(ticker for ticker in request.tickers if ticker not in self._borrowed)
        skipped = request.skipped | set(self._borrowed)
        own = delivery_of(self._main, replace(request, tickers=own_tickers, skipped=skipped))

        own_bars = own.bars[~own.bars["ticker"].isin(list(self._borrowed))]
        lent_bars = [each.bars for each in lent if len(each.bars)]
        if self.kind == "files":  # they end where they end, and a later day would lack all their names
            lent_bars = [bars[bars["date"] <= own.bars["date"].max()] for bars in lent_bars]
        origins = {ticker: f"Its bars come from {place}." for ticker, place in self._borrowed.items()}
        notes = [own.notes, *(each.notes for each in lent), notes_on(request.end, BORROWED, origins)]
        bars = pd.concat([own_bars, *lent_bars], ignore_index=True)
        return Delivery(bars, pd.concat(notes, ignore_index=True), self._borrowed)

    def _require_no_switch(self, stored: Collection[str]) -> None:
        for ticker in sorted({*self._recorded, *(self._borrowed.keys() & set(stored))}):
            was, now = (places.get(ticker, self._location) for places in (self._recorded, self._borrowed))
            if was != now and not self._may_switch:
                raise StoreError(
                    f"The store takes {ticker} from {was}, and the borrow setting names {now}. "
                    "Restore the setting, or run once with --accept-change REASON to record the switch."
                )

    def _lent(self, place: str, request: Request) -> Delivery:
        """A second source's fault costs its own tickers. They are never taken from anywhere else."""
        tickers = tuple(ticker for ticker, each in self._borrowed.items() if each == place)

        def unanswered(lacking: Collection[str], cause: str) -> pd.DataFrame:
            detail = f"Its second source, {place}, gave no bars. {cause}"
            return notes_on(request.end, UNANSWERED, dict.fromkeys(lacking, detail))

        if place in self._unopened:
            return Delivery(pd.DataFrame(), unanswered(tickers, self._unopened[place]))
        stored = {ticker: day for ticker, day in request.stored.items() if ticker in tickers}
        try:
            given = delivery_of(
                self._seconds[place], replace(request, tickers=tickers, members=False, stored=stored)
            )
        except ForwardcheckError as error:
            return Delivery(pd.DataFrame(), unanswered(tickers, message_of(error)))
        bars = given.bars[given.bars["ticker"].isin(tickers)]
        absent = sorted(set(tickers) - set(bars["ticker"].unique()) - set(given.notes["ticker"]))
        return Delivery(bars, pd.concat([given.notes, unanswered(absent, "Check its spelling there.")]))


def _lasting(location: str) -> str:
    """A path that means the same from any working folder."""
    return location if re.fullmatch(NOT_A_PATH, location) else str(Path(location).expanduser().resolve())
