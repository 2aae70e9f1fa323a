"""Asks a vendor for many symbols: waits out rate limits, and tells one symbol's fault from an outage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from forwardcheck.market.sources.pacing import Pace
from forwardcheck.market.sources.progress import Meter
from forwardcheck.market.sources.vendor import Failed, Limited, Refused

SUSPICIOUS = 3  # symbols that fail in a row
LONGEST_WAIT = 3600  # seconds, whatever a reply asks for


@dataclass
class Answers:
    histories: dict[str, pd.DataFrame] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # a ticker -> why it has no history
    stopped: str | None = None  # why the vendor was given up, if it was

    @property
    def lacking(self) -> list[str]:
        return [ticker for ticker in self.failures if ticker not in self.histories]


class Asker:
    def __init__(
        self, ask: Callable[[str], pd.DataFrame], pace: Pace, meter: Meter, limit_waits: Sequence[float]
    ) -> None:
        self._ask, self._pace, self._meter, self._limit_waits = ask, pace, meter, limit_waits
        self._answers = Answers()

    def ask_all(self, tickers: Sequence[str]) -> Answers:
        """Symbols that fail wait until the others are in, and are then tried again."""
        answers = self._answers
        try:
            self._ask_each(tickers)
            for seconds in self._pace.retry_waits:
                if answers.failures:
                    self._meter.wait(seconds, f"{len(answers.failures)} of the symbols failed")
                    for ticker in list(answers.failures):
                        self._try(ticker)
        except Refused as refusal:
            answers.stopped = str(refusal)
            answers.failures = {each: answers.stopped for each in tickers if each not in answers.histories}
        return answers

    def _ask_each(self, tickers: Sequence[str]) -> None:
        answers, in_a_row = self._answers, 0
        for ticker in tickers:
            if ticker in answers.histories:
                continue
            in_a_row = 0 if self._try(ticker) else in_a_row + 1
            if in_a_row == SUSPICIOUS:
                self._require_service(next(reversed(answers.histories), tickers[-1]))
                in_a_row = 0

    def _require_service(self, control: str) -> None:
        """If even the `control` symbol fails, the fault is the service's."""
        for seconds in self._pace.retry_waits:
            if self._try(control):
                return
            self._meter.wait(seconds, self._answers.failures[control])
        if not self._try(control):
            raise Refused(self._answers.failures[control])

    def _try(self, ticker: str) -> bool:
        answers = self._answers
        try:
            history = self._ask_patiently(ticker)
        except Failed as failure:
            answers.failures[ticker] = str(failure)
            return False
        if ticker not in answers.histories:
            self._meter.advance()
        answers.histories[ticker] = history
        answers.failures.pop(ticker, None)
        return True

    def _ask_patiently(self, ticker: str) -> pd.DataFrame:
        waits = list(self._limit_waits)
        while True:
            try:
                return self._ask(ticker)
            except Limited as limit:
                if not waits:
                    raise Refused(str(limit)) from None
                if len(waits) == len(self._limit_waits):
                    self._pace.slow_down()
                self._meter.wait(max(waits.pop(0), min(limit.seconds, LONGEST_WAIT)), str(limit))
