"""What a claim can be measured by."""

from typing import Literal

Measure = Literal["top_hits", "brier", "accuracy", "average_precision", "return", "variance"]
