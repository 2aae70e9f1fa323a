"""What each running spec says of its latest day. Lists stop at ten names; the exports have them all."""

import datetime
from typing import Literal

from pydantic import BaseModel

from forwardcheck.results.fields import Number
from forwardcheck.results.wording import counted, number, readable

ReadsAs = Literal["probability", "score", "amount"]


class Said(BaseModel, frozen=True):
    """Who said it."""

    forecaster: str
    baseline: bool
    reads_as: ReadsAs
    after_holdout: bool
    label: str = ""
    stood_in: int = 0  # the day's rows that are a fallback's, because none was submitted in time

    @property
    def who(self) -> str:
        name = self.label or readable(self.forecaster)
        return f"{name} (its fallback for {counted(self.stood_in, 'name')})" if self.stood_in else name


class Reading(Said, frozen=True):
    """A forecast for a spec's one ticker. Severity is the coming volatility, a year."""

    value: Number
    predicted: str | None = None
    severity: Number = None
    severity_low: Number = None
    severity_high: Number = None


class Named(BaseModel, frozen=True):
    ticker: str
    value: Number


class Alerts(Said, frozen=True):
    count: int
    of: int
    names: list[Named]
    past_alerts: int
    hit_rate: Number
    base_rate: Number


class Extremes(Said, frozen=True):
    """The names at the telling end of a forecast that is a number."""

    what: str  # as `Largest value at risk`
    of: int
    names: list[Named]


class Move(BaseModel, frozen=True):
    ticker: str
    was: str
    now: str


class ClassChanges(Said, frozen=True):
    since: datetime.date | None
    count: int
    riskier: int
    names: list[Move]


class Trade(BaseModel, frozen=True):
    """Shares of the book's value at the last close."""

    ticker: str
    held: float
    weight: float
    trade: float

    @property
    def direction(self) -> str:
        if self.trade > 0:
            return "Cover" if self.held < 0 and self.weight <= 0 else "Buy"
        return "Short" if self.weight < 0 and self.held <= 0 else "Sell"


class Orders(BaseModel, frozen=True):
    book: str
    baseline: bool
    positions: int
    exposure: float
    buys: int
    sells: int
    traded: float
    trades: list[Trade]
    label: str = ""


class Condition(BaseModel, frozen=True):
    who: str
    reads_as: ReadsAs
    least: float
    value: Number


class Switch(BaseModel, frozen=True):
    """Why a switch is on or off, and its record on the days whose outcome is known."""

    forecaster: str
    cases: list[list[Condition]]  # it is risk-off when all the conditions of any case hold
    days: int
    warnings: int
    events: int
    caught: int  # the events that it warned of
    worst_miss: datetime.date | None
    worst_miss_outcome: str  # as `113% volatility`
    all_live: bool = False


class SpecToday(BaseModel, frozen=True):
    name: str
    date: datetime.date
    behind: bool  # the bars go on past it
    ticker: str | None
    event: str | None  # None where the label is a number
    horizon: int
    risk_off: bool | None
    readings: list[Reading]
    alerts: list[Alerts]
    changes: list[ClassChanges]
    books: list[Orders]
    quantity: str = ""  # what is forecast, where the label is a number
    switch: Switch | None = None
    extremes: list[Extremes] = []


class Today(BaseModel, frozen=True):
    risk_off: bool | None = None  # None without a switch, and when its word is older than the bars
    specs: list[SpecToday] = []

    @classmethod
    def of(cls, specs: list[SpecToday]) -> "Today":
        """The market comes first, then its names."""
        said = [spec.risk_off for spec in specs if spec.risk_off is not None and not spec.behind]
        ordered = sorted(specs, key=lambda spec: (not spec.ticker, not spec.alerts))
        return cls(risk_off=any(said) if said else None, specs=ordered)


def reading(value: float | None, reads_as: ReadsAs) -> str:
    return number(value, ".3f" if reads_as == "score" else ".1%")
