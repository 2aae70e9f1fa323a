"""What every forecaster owes the engine."""

import numpy as np
import pandas as pd
import pytest

from forwardcheck.engine.model import Model
from forwardcheck.forecasters import KINDS, kind_of
from forwardcheck.specs.schema import ForecasterSpec
from tests.forecasters import datasets
from tests.forecasters.datasets import FIT_DAY, HALTED, MODULES, NEWCOMER, fitted, later, market, spec_of

OWN = "sklearn.ensemble:ExtraTreesClassifier"
NETWORK = {"window": 4, "units": [3], "dense": 8, "epochs": 2, "windows_per_epoch": 512}
SMALL = {
    "anomaly": {"trees": 3},
    "boosting": {"max_iter": 5},
    "forest": {"trees": 12, "depth": 3},
    "gru": NETWORK,
    "hmm": {"iterations": 5},
    "lstm": NETWORK,
    "switch": {"when": [{"other": 0.05}]},
    "tree": {"max_depth": 3, "max_features": 1},
    "xgboost": {"n_estimators": 5, "subsample": 0.5},
    OWN: {"n_estimators": 3, "max_depth": 3},
}
CASES = [
    pytest.param(kind, marks=[datasets.needs_keras] if kind_of(kind, MODULES).needs_extra else [])
    for kind in [*KINDS, OWN]
]


def forecasts(model, rows):
    proba, columns = model.predict(rows)
    index = pd.MultiIndex.from_arrays([rows.days[rows.day], rows.tickers[rows.column]])
    return pd.DataFrame(proba, index).assign(**columns)


@pytest.mark.parametrize("kind", CASES)
def test_contract(kind):
    next_day = "next_day_state" in kind_of(kind, MODULES).labels
    spec = spec_of(kind, datasets.NEXT_DAY if next_day else datasets.VOLATILITY, params=SMALL.get(kind, {}))
    spec.forecasters["other"] = ForecasterSpec(kind="logistic")  # for a kind that consults one
    model = Model(fitted(spec), prior=0.1)
    whole = forecasts(model, later(spec))

    proba = whole[list(range(len(spec.label.classes)))]
    assert (proba >= 0).all(axis=None)
    np.testing.assert_allclose(proba.sum(axis=1), 1, atol=1e-6)
    assert {HALTED, NEWCOMER} <= set(whole.index.get_level_values(1))
    assert whole["score"].nunique() > 1 or not model.forecaster.features

    def agrees(other, rows):
        part = forecasts(other, rows)
        assert len(part)
        pd.testing.assert_frame_equal(part, whole.loc[part.index], rtol=1e-12, atol=1e-12)

    # The seed repeats, on a market that has neither the later days nor the later ticker.
    agrees(Model(fitted(spec, market(until=FIT_DAY)), prior=0.1), later(spec))

    loaded = Model.load(model.dump(), spec, spec.forecasters["model"], MODULES)
    agrees(loaded, later(spec))

    day = pd.Timestamp("2024-10-09")  # just after a halt, which windows and filters have to cross
    agrees(loaded, later(spec, market(until=day), last=day))
    agrees(loaded, later(spec, first=day, last=day))
    agrees(loaded, later(spec, market(without=("SIM0001", "SIM0004"))))
