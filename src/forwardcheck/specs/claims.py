"""The part of a spec that says what is being claimed."""

from typing import Literal

from pydantic import Field

from forwardcheck.specs.fields import Part
from forwardcheck.specs.measures import Measure


class ClaimSpec(Part):
    """That `subject` does better than `against`: two forecasters, or two books."""

    text: str
    measure: Measure
    subject: str
    against: str
    source_says: Literal["yes", "no", "untested"] = "untested"
    published: str = ""
    variance: float | None = Field(None, gt=0)  # V0 and g of the verdict, from `study`
    skewness: float = 0.0

    @property
    def of_books(self) -> bool:
        return self.measure in ("return", "variance")
