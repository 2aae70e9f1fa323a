"""Labels: what is being forecast."""

from collections.abc import Collection

from forwardcheck import plugins
from forwardcheck.labels.base import Label
from forwardcheck.labels.next_day_state import NextDayState
from forwardcheck.labels.quantities import ForwardReturn, ForwardVolatility, OwnLabel
from forwardcheck.specs.labels import ForwardReturnSpec, ForwardVolatilitySpec, LabelSpec, NextDayStateSpec


def build_label(spec: LabelSpec, modules: Collection[str] = ()) -> Label:
    if isinstance(spec, NextDayStateSpec):
        return NextDayState(spec)
    if isinstance(spec, ForwardVolatilitySpec):
        return ForwardVolatility(spec)
    if isinstance(spec, ForwardReturnSpec):
        return ForwardReturn(spec)
    return OwnLabel(spec, plugins.load(spec.kind, modules))
