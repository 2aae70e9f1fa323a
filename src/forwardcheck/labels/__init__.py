"""Labels: what is being forecast."""

from forwardcheck.labels.base import Label
from forwardcheck.labels.forward_volatility import ForwardVolatility
from forwardcheck.labels.next_day_state import NextDayState
from forwardcheck.specs.schema import LabelSpec, NextDayStateSpec


def build_label(spec: LabelSpec) -> Label:
    return NextDayState(spec) if isinstance(spec, NextDayStateSpec) else ForwardVolatility(spec)
