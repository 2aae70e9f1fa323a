"""What a claim can be measured by."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator

ClassMeasure = Literal["top_hits", "brier", "accuracy", "average_precision"]
NumberMeasure = Literal["qlike", "squared_error", "pinball", "tail_loss", "rank_ic"]
BookMeasure = Literal["return", "variance"]
ClassMetric = Literal["average_precision", "roc_auc", "brier_skill", "macro_f1", "accuracy"]

BUILT_IN = (*get_args(ClassMeasure), *get_args(NumberMeasure), *get_args(BookMeasure))
LOSSES = ("brier", "variance", "qlike", "squared_error", "pinball", "tail_loss")
AGAINST_ZERO = ("rank_ic", "return")  # those for which zero means no skill


def _known(measure: str) -> str:
    if measure not in BUILT_IN and ":" not in measure:
        raise ValueError(f"{measure} is not a measure. Use module:function or one of: {', '.join(BUILT_IN)}")
    return measure


Measure = Annotated[str, AfterValidator(_known)]


def is_loss(measure: str) -> bool:
    """Whether less is better, as it is for every measure of a user's own."""
    return measure in LOSSES or ":" in measure
