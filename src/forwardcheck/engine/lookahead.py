"""The look-ahead checks of a spec's own features and label. The package's are held to them by its tests."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

import numpy as np

from forwardcheck import features
from forwardcheck.arrays import Floats
from forwardcheck.features.lookahead import LookAheadCheck
from forwardcheck.labels import build_label
from forwardcheck.market.panel import Panel
from forwardcheck.specs.schema import Spec


def look_ahead_checks(
    spec: Spec, panel: Panel, feature_names: Iterable[str], modules: Collection[str]
) -> Iterator[LookAheadCheck]:
    def feature(name: str, known: Panel) -> Floats:
        return np.asarray(features.compute(name, known, modules))

    def outcome(known: Panel) -> Floats:
        return build_label(spec.label, modules).outcomes(known)[..., -1]

    for name in filter(features.is_own, feature_names):
        yield LookAheadCheck(f"Feature {name}", partial(feature, name), panel)
    if ":" in spec.label.kind:
        yield LookAheadCheck(f"Label {spec.label.kind}", outcome, panel, spec.label.horizon)
