"""Where a claim stands, always from its subject's side: a positive edge favours the claim."""

from datetime import date
from typing import Literal

from pydantic import BaseModel

from forwardcheck.evaluation.ladder import Question, Side
from forwardcheck.results.fields import Number
from forwardcheck.results.wording import Unit, unit_of

ANSWERS: dict[Side, str] = {"better": "Yes", "worse": "No"}
ENDINGS: dict[Question, str] = {
    "so_far": ", so far",
    "long_run": ", and that is likely to last",
    "review": ", at its review",
}


class Rung(BaseModel, frozen=True):
    """A claim's place on the ladder, on one set of days, with the interval that decides it."""

    words: str
    question: Question
    side: Side
    measure: str
    edge: Number  # in the measure's own unit: a year's return or volatility for books
    low: Number
    high: Number
    margin: float
    scale: float  # what a daily difference was multiplied by to give those
    days: int
    days_backfill: int
    days_late: int = 0
    outlook: str
    survives: bool | None = None  # once all of the store's claims are allowed for; None if undecided
    among_all: str = ""  # the words that are left then

    @property
    def unit(self) -> Unit:
        return unit_of(self.measure)

    @property
    def hindsight(self) -> str:
        """The days behind it that were not written down before their outcome. Empty if all were live."""
        counts = {"backfilled": self.days_backfill, "late": self.days_late}
        grades = " or ".join(grade for grade, count in counts.items() if count)
        return f"partly {grades}" if grades and sum(counts.values()) < self.days else grades

    @property
    def in_full(self) -> str:
        return f"{self.words} ({self.hindsight})" if self.hindsight else self.words

    @property
    def interval(self) -> str:
        """As `+2.4 points (-0.3 to +5.1)`."""
        if self.edge is None:
            return ""
        lead = self.unit.gap(self.edge) + self.unit.suffix
        if self.low is None and self.high is None:
            return f"{lead} (no interval yet)"
        sample = ", in this sample" if self.question == "none" else ""
        return f"{lead} ({self.unit.gap(self.low)} to {self.unit.gap(self.high)}{sample})"


class Claim(BaseModel, frozen=True):
    spec: str
    claim: str
    text: str
    source_says: Literal["yes", "no", "untested"] = "untested"
    published: str = ""
    after_holdout: bool = False
    estimate: Number = None  # the mean daily difference
    values: str = ""  # as `accuracy 57.0% against 53.1%`
    exposures: str = ""
    agrees: bool | None = None  # with the source, on who is ahead
    verdict: str | None = None  # the long-run one
    live_verdict: str | None = None
    days: int = 0
    days_backfill: int = 0
    days_live: int = 0
    days_late: int = 0
    standing: Rung | None = None  # None in format 1, which had the long-run verdict alone
    live_standing: Rung | None = None
    constants: str = ""  # of the long-run verdict, as typed in the spec
    review: date | None = None
    coverage: dict[str, Number] = {}  # of each side that is submitted; the rest is its fallback's

    @property
    def has_hindsight(self) -> bool:
        return bool(self.days_backfill or self.days_late)

    @property
    def answer(self) -> str:
        """One sentence on whether the claim holds."""
        now = self.standing
        if now is None:
            return f"Its long-run verdict: {self.verdict or 'none'}."
        if now.edge is None:
            return "No outcome is known yet."
        if now.side != "unclear":
            opening = ANSWERS[now.side] + ENDINGS[now.question]
        elif now.question == "so_far" and now.low is None:
            opening = "Too early to tell"
        else:
            opening = "Not judged" if now.question == "none" else "Not clear"
        return f"{opening}: {self.values}."
