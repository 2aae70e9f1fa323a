"""How far a pull has come, on standard error: a bar in a terminal, and a line now and then in a log."""

import logging
import sys
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from forwardcheck.market.sources.pacing import Pace
from forwardcheck.terminal import for_drawing

LINES = 20  # in a log, for a whole pull
QUIET = 15  # seconds; a log gets no more than one line in this time

log = logging.getLogger("forwardcheck")


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


class Meter:
    def __init__(self, name: str, total: int, pace: Pace) -> None:
        self._name, self._total, self._pace = name, total, pace
        self._done = self._logged = 0
        self._began = self._logged_at = pace.now()
        console = Console(file=for_drawing(sys.stderr))
        columns = TextColumn(name), BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}")
        self._bar = Progress(
            *columns,
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (console.is_terminal or console.is_jupyter),
        )
        self._task = self._bar.add_task("", total=total)

    def __enter__(self) -> Self:
        rate = f"{self._pace.per_hour:,.0f}"
        if self._total > 1:
            log.info(
                "%s: asking for %s symbols at %s an hour, %s", self._name, self._total, rate, self._left()
            )
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def advance(self) -> None:
        self._done += 1
        self._bar.update(self._task, completed=self._done, description=self._left())
        due = self._done - self._logged >= self._total / LINES and self._pace.now() - self._logged_at >= QUIET
        if due and self._bar.disable:
            log.info("%s: %s of %s symbols, %s", self._name, self._done, self._total, self._left())
            self._logged, self._logged_at = self._done, self._pace.now()

    def wait(self, seconds: float, why: str) -> None:
        """Says why nothing moves. The wait does not count towards the time that a symbol takes."""
        self._bar.stop()
        done = f"{self._done} of {self._total}"
        log.warning("%s: %s. Waiting %s, with %s symbols done", self._name, why, duration(seconds), done)
        self._bar.start()
        self._pace.sleep(seconds)
        self._began += seconds

    def _left(self) -> str:
        taken = (self._pace.now() - self._began) / max(self._done, 1)
        each = max(taken, self._pace.gap)
        return f"about {duration(each * (self._total - self._done))} left"
