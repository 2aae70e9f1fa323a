"""The state of the data behind the results. It imports little, so that `status` stays quick."""

from datetime import date
from typing import Literal

from pydantic import BaseModel

MOST_NAMED = 10


class Gap(BaseModel, frozen=True):
    """Trading days in a row on which a spec has no forecast, or only late ones."""

    spec: str
    kind: Literal["missing", "late"]
    first: date
    last: date
    days: int

    def __str__(self) -> str:
        return f"{self.days} {self.kind}, {self.first} to {self.last}"


class Quarantine(BaseModel, frozen=True):
    ticker: str
    check: str


class LostRows(BaseModel, frozen=True):
    """Names with a usable bar that a forecaster could not forecast, for want of an input."""

    spec: str
    forecaster: str
    rows: int
    whole_days: list[date]  # on which it lost every name
    today: list[str]


class Amendment(BaseModel, frozen=True):
    """A withdrawal, or a change of rules, source or side table that someone accepted."""

    day: date
    what: str
    reason: str


class Health(BaseModel, frozen=True):
    late: list[str] = []  # names that owe a bar on the latest day
    quarantined: list[Quarantine] = []  # on the latest day
    waiting: list[str] = []  # a sentence for each fault of the latest day, or of the one after it
    gaps: list[Gap] = []
    lost_rows: list[LostRows] = []
    settlements: dict[str, int] = {}  # by spec, how many touch its scored days
    idle_settlements: list[str] = []  # a sentence for each that changes nothing
    amendments: list[Amendment] = []
    has_membership: bool | None = None  # without a table, survivorship is unknown

    def lines(self) -> list[str]:
        """What a person should know today."""
        gaps = sorted(
            (gap for gap in self.gaps if gap.kind == "missing"), key=lambda gap: gap.last, reverse=True
        )
        lists = {
            "Late, without a bar": self.late,
            "Quarantined today": [f"{each.ticker} ({each.check})" for each in self.quarantined],
            "Gaps": [f"{gap.spec} {gap.first}" + (f" to {gap.last}" if gap.days > 1 else "") for gap in gaps],
            "No forecast today, for want of an input": [
                f"{lost.spec} {lost.forecaster} ({some(lost.today, 3)})"
                for lost in self.lost_rows
                if lost.today
            ],
        }
        named = [f"{title}: {some(items)}." for title, items in lists.items() if items]
        return [*self.waiting, *named, *self.idle_settlements]


def some(items: list[str], most: int = MOST_NAMED) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
