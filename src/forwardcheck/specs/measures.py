"""What a claim can be measured by."""

from typing import Literal

Measure = Literal["top_hits", "brier", "accuracy", "average_precision", "return", "variance"]


def is_loss(measure: str) -> bool:
    """Whether less is better."""
    return measure in ("brier", "variance")
