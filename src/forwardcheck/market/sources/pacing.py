"""Spaces requests evenly, and does all of a pull's waiting."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

SLOWEST = 4  # times the stated gap between requests


@dataclass
class Pace:
    per_hour: float
    limit_waits: Sequence[float]  # seconds, after each rate limit in a row
    retry_waits: Sequence[float] = (2, 10, 45)  # seconds, before each new try of what failed
    sleep: Callable[[float], None] = time.sleep
    now: Callable[[], float] = time.monotonic
    _slowed: float = field(default=1, init=False)
    _last_request: float = field(default=float("-inf"), init=False)

    @property
    def gap(self) -> float:
        """Seconds from one request to the next."""
        return self._slowed * 3600 / self.per_hour

    def wait_turn(self) -> None:
        early = self._last_request + self.gap - self.now()
        if early > 0:
            self.sleep(early)
        self._last_request = self.now()

    def slow_down(self) -> None:
        self._slowed = min(self._slowed * 1.5, SLOWEST)
