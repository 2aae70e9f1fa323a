import inspect

import numpy as np
import pytest

from forwardcheck import features
from forwardcheck.engine import history
from tests.support import market_of, simulated_bars

BUILT_IN = [
    stem + "".join(["_10", "_3"][: len(inspect.signature(function).parameters) - 1])
    for stem, function in features.BUILT_IN.items()
]


def place(panel):
    return panel.close.rank(axis=1)


@pytest.mark.parametrize("benchmark", ["SPY", None])
def test_features_are_the_same_in_blocks_of_names_as_on_the_whole_panel(benchmark, monkeypatch):
    monkeypatch.setattr(history, "BLOCK", 3)
    bars = simulated_bars(start="2023-01-03").sample(frac=0.98, random_state=0).sort_index()
    panel, names = market_of(bars).panel(benchmark), [*BUILT_IN, f"{__name__}:place"]
    found = history.feature_history(names, panel, [__name__])
    for name in names:
        np.testing.assert_array_equal(found[name], features.compute(name, panel, [__name__]), name)
