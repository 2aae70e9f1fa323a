"""The part of a spec that says what is being claimed."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Literal

from pydantic import Field

from forwardcheck.errors import SpecError
from forwardcheck.specs.fields import Part
from forwardcheck.specs.measures import Measure


class ClaimSpec(Part):
    """That `subject` does better than `against`: two forecasters, or two books."""

    text: str
    measure: Measure
    subject: str
    against: str | None = None  # None: better than zero
    source_says: Literal["yes", "no", "untested"] = "untested"
    published: str = ""
    variance: float | None = Field(None, gt=0)  # V0 and g of the long-run verdict, from `study`
    skewness: float = 0.0
    margin: float = Field(0.0, ge=0, allow_inf_nan=False)  # no worse than by this much, in the daily value
    review: date | None = None  # one look on this day settles the claim

    @property
    def of_books(self) -> bool:
        return self.measure in ("return", "variance")

    @property
    def has_finite_constants(self) -> bool:
        """Not checked on parsing, because a store that has frozen such a claim must still open."""
        return math.isfinite(self.variance or 0) and math.isfinite(self.skewness)


def require_freezable(spec: str, claims: Mapping[str, ClaimSpec], cutoff: date, today: date) -> None:
    """What must hold on the day that a spec is registered."""
    for name, claim in claims.items():
        place = f"{spec}: claims.{name}"
        if not claim.has_finite_constants:
            raise SpecError(
                f"{place} has variance {claim.variance} and skewness {claim.skewness}. "
                "Give the finite numbers that `forwardcheck study` prints, or leave both out."
            )
        if claim.review and claim.review <= max(today, cutoff):
            raise SpecError(
                f"{place}.review is {claim.review}, and a review counts only if it is fixed in advance. "
                f"Choose a day after {max(today, cutoff)}, or leave it out."
            )
