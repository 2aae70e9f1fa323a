"""Where a claim stands, in plain words: unclear, better so far, likely to last, and the same for worse.

All of it is read from rows of the `verdicts` table, and nothing heavy is imported.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas as pd

ALPHA = 0.05
MONTH = 21  # trading days
LONGEST_WAIT = 120 * MONTH  # an edge that needs more is too small to matter
SO_FAR_CAME_LATER = (
    "The so-far rule was chosen after the backfilled days had happened, on simulations and on days up to "
    "2024-07-01 alone."
)

Row = Mapping[str, Any]
Side = Literal["better", "worse", "unclear"]
Question = Literal["so_far", "long_run", "review", "none"]
VERDICTS: dict[Side, str] = {"better": "supported", "worse": "contradicted", "unclear": "undecided"}
ENDINGS = {"so_far": " so far", "long_run": ", and likely to last", "review": " at its review"}


@dataclass(frozen=True)
class Standing:
    """One question's answer, with the interval that decides it by clearing `-margin`.

    The figures are in the units of the daily difference, and positive when the subject did better. Where the
    question is `none`, as for PR-AUC without a review, the interval only describes the sample.
    """

    question: Question
    side: Side
    estimate: float
    low: float
    high: float
    margin: float
    level: float  # the least error rate at which the interval clears `-margin`

    @property
    def is_decided(self) -> bool:
        return self.side != "unclear"

    @property
    def words(self) -> str:
        if self.question == "none":
            return "not judged"
        if self.question == "so_far" and not self.is_decided:
            return "unclear"
        with_margin = {"better": "no worse than its margin", "worse": "worse than its margin"}
        side = with_margin.get(self.side, self.side) if self.margin else self.side
        return side + ENDINGS[self.question]


def side_of(low: float, high: float, bar: float) -> Side:
    return "better" if low > bar else "worse" if high < bar else "unclear"


def standing(row: Row, claims: int = 1) -> Standing:
    """The highest rung that a row reaches. A review, once held, is the last word.

    With `claims`, the rung that is left when that many claims share the error rate between them.
    """

    margin = float(row["margin"])

    def answer(question: Question, prefix: str, estimate: str = "estimate") -> Standing:
        low, high, level = (float(row[prefix + name]) for name in ("low", "high", "level"))
        survives = claims == 1 or level * claims <= ALPHA
        side = side_of(low, high, -margin) if survives else "unclear"
        return Standing(question, side, float(row[estimate]), low, high, margin, level)

    if row["review"] not in ("", "pending"):
        return answer("review", "review_", "review_estimate")
    if not row["so_far"]:
        low, high = float(row["sample_low"]), float(row["sample_high"])
        return Standing("none", "unclear", float(row["estimate"]), low, high, margin, math.nan)
    lasting = answer("long_run", "")
    return lasting if lasting.is_decided else answer("so_far", "so_far_")


def outlook(row: Row) -> str:
    """What the next rung waits for. Empty at the top, and where the edge is too small to get there."""
    now = standing(row)
    if row["review"] == "pending":
        return f"its review is on {row['review_date']:%Y-%m-%d}"
    if now.question == "none":
        return "it has no daily value, and no review date"
    if now.question != "so_far":
        return ""
    if now.is_decided:
        if not row["verdict"]:
            return "whether it will last needs constants from a study"
        wait = duration(row["days_needed"])
        return wait and f"about {wait} more to tell whether it will last"
    if math.isinf(now.low):
        return f"too early to tell for another {duration(row['so_far_days_needed'])}"
    waits = [row[column] for column in ("so_far_days_needed", "days_needed") if not math.isnan(row[column])]
    wait = duration(min(waits, default=math.nan))
    return wait and f"about {wait} more to tell"


def duration(days: float) -> str:
    """Trading days as `1 month`, `14 months` or `3 years`. Empty beyond ten years, and for NaN."""
    if not 0 < days <= LONGEST_WAIT:
        return ""
    months = math.ceil(days / MONTH)
    if months >= 24:
        return f"{round(months / 12)} years"
    return "1 month" if months == 1 else f"{months} months"


def allow_for_all(verdicts: "pd.DataFrame", claims: int) -> "pd.DataFrame":
    """Adds what is left of each standing among all of a store's `claims`, by Bonferroni's rule.

    Count every claim ever registered, so that retiring a spec does not help the rest. `survives` is missing
    where nothing was decided in the first place.
    """
    rows = verdicts.to_dict("records")
    alone, among_all = [standing(row) for row in rows], [standing(row, claims) for row in rows]
    survives = [left == own if own.is_decided else None for own, left in zip(alone, among_all, strict=True)]
    table = verdicts.assign(
        claims_in_store=claims, standing_among_all=[left.words for left in among_all], survives=survives
    )
    return table.astype({"claims_in_store": "int64", "standing_among_all": "str", "survives": "boolean"})
