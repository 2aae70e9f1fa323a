"""What every forecaster of a number owes the engine, and what the labels of numbers mean."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arch import arch_model
from pydantic import ValidationError
from scipy import integrate

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import fit
from forwardcheck.engine.forecasting import forecast, with_outcomes
from forwardcheck.engine.model import Model
from forwardcheck.engine.submitted import submission_columns, submission_faults, submitted_rows
from forwardcheck.errors import SpecError
from forwardcheck.forecasters import NUMBER_KINDS
from forwardcheck.forecasters.garch import Process
from tests.forecasters.datasets import (
    END,
    FIRST,
    FIT_DAY,
    HALTED,
    MODULES,
    NEWCOMER,
    fitted,
    later,
    market,
    spec_of,
    unfitted,
)
from tests.support import tiny_spec

OWN = "sklearn.ensemble:ExtraTreesRegressor"
TAILS = {"kind": "forward_return", "horizon": 1, "levels": [0.01, 0.95], "shortfall": 0.025}
VOLATILITY = {"kind": "forward_volatility", "horizon": 21}
RANKS = {"kind": "forward_return", "horizon": 21, "ranked": True}
SMALL = {"boosting": {"max_iter": 5}, "tree": {"max_depth": 3}, OWN: {"n_estimators": 3, "max_depth": 3}}
CASES = [
    *((kind, VOLATILITY) for kind in [*NUMBER_KINDS, OWN]),
    *((kind, TAILS) for kind in [*NUMBER_KINDS, OWN] if kind not in ("trailing", "boosting", "tree")),
    *((kind, RANKS) for kind in ["trailing", "linear"]),
]


def forecasts(model, rows):
    index = pd.MultiIndex.from_arrays([rows.days[rows.day], rows.tickers[rows.column]])
    return pd.DataFrame(model.predict(rows)[1], index)


def scrambled_after(rows, day):
    """The rows up to `day`, with a history that goes on at random."""
    random, after = np.random.default_rng(0), (rows.days > day)[:, None]
    history = {
        name: np.where(after, random.permutation(values), values) for name, values in rows.history.items()
    }
    return replace(rows, history=history).take(rows.days[rows.day] <= day)


@pytest.mark.parametrize(("kind", "label"), CASES, ids=lambda case: case if isinstance(case, str) else "")
def test_contract(kind, label):
    spec = spec_of(kind, label, params=SMALL.get(kind, {}))
    model, rows = Model(fitted(spec), prior=1), later(spec)
    whole = forecasts(model, rows)
    assert {"score", *spec.label.columns} <= set(whole)
    assert {HALTED, NEWCOMER} <= set(whole.index.get_level_values(1))
    assert whole["score"].nunique() > 1 or not model.forecaster.features
    if label is TAILS:
        assert whole.eval("var_99 <= var_975 < 0 < q_95 and es_975 <= var_975 and score == -var_99").all()
    if label is VOLATILITY:
        assert 0.1 < whole["value"].median() < 1

    def agrees(other, rows):
        part = forecasts(other, rows)
        assert len(part)
        pd.testing.assert_frame_equal(part, whole.loc[part.index], rtol=1e-12, atol=1e-12)

    agrees(Model(fitted(spec, market(until=FIT_DAY)), prior=1), rows)
    loaded = Model.load(model.dump(), spec, spec.forecasters["model"], MODULES)
    day = pd.Timestamp("2024-10-09")  # just after a halt
    agrees(loaded, scrambled_after(rows, day))
    agrees(loaded, later(spec, market(until=day), first=day, last=day))
    agrees(loaded, later(spec, market(without=("SIM0001", "SIM0004"))))


@pytest.mark.parametrize("label", [TAILS, VOLATILITY])
def test_garch_agrees_with_arch(label):
    spec, ticker = spec_of("garch", label), "SIM0001"
    model, rows = fitted(spec), later(spec)
    own = Process(*model.processes_[model.tickers_.index(ticker)])
    returns = pd.Series(rows.history["total_return_1"][:, rows.tickers.get_loc(ticker)]).dropna()
    process = arch_model(returns.to_numpy(float) / own.scale, p=1, o=1, q=1, dist="t", rescale=False)
    params = [own.mean, own.omega, own.after_gain, own.after_loss - own.after_gain, own.beta, own.freedom]
    variance = process.fix(params).forecast(horizon=label["horizon"]).variance.iloc[-1].mean()
    found = forecasts(Model(model, prior=1), rows).loc[END, ticker]

    def quantile(level):
        return own.scale * (own.mean + variance**0.5 * process.distribution.ppf(level, [own.freedom]))

    if label is VOLATILITY:
        assert found["value"] == pytest.approx(own.scale * (variance * 252) ** 0.5, rel=1e-4)
    else:
        expected = [quantile(0.01), quantile(0.95), integrate.quad(quantile, 0, 0.025)[0] / 0.025]
        assert list(found[["var_99", "q_95", "es_975"]]) == pytest.approx(expected, rel=1e-4)


def test_a_new_listing_has_no_value_at_risk_until_it_is_a_month_old():
    rows = later(spec_of("historical", TAILS))
    first = rows.day[rows.tickers[rows.column] == NEWCOMER].min()
    assert first == rows.days.get_loc(FIRST) + 21


def test_a_regressor_that_knows_its_training_rows_by_heart_still_gives_fair_quantiles():
    spec = spec_of(OWN, TAILS | {"levels": [0.1]}, params={"n_estimators": 10})
    dataset = Dataset(spec, market(), MODULES)
    rows = forecast(dataset, fit(dataset, FIT_DAY, Cache()), FIRST, END)
    assert 0.05 < with_outcomes(spec, dataset.panel, rows).eval("realised < var_90").mean() < 0.15


def test_tuning_picks_the_least_loss():
    spec = spec_of("linear", VOLATILITY | {"horizon": 5}, grid={"alpha": [1e9, 1.0, 1e8]})
    chosen = fit(Dataset(spec, market()), FIT_DAY, Cache()).models["model"]
    assert Model.load(chosen, spec, spec.forecasters["model"]).forecaster.spec.params == {"alpha": 1.0}


@pytest.mark.parametrize(
    ("kind", "label", "entry", "message"),
    [
        ("forest", RANKS, {}, "forest is not a forecaster of numbers.*linear"),
        ("trailing", TAILS, {}, "trailing cannot forecast quantiles"),
        ("garch", RANKS, {}, "garch cannot forecast the value or the rank of a return"),
        ("linear", RANKS, {"calibration": "sigmoid"}, "calibration applies to classes"),
        ("linear", RANKS, {"balanced": True}, "balanced does not apply"),
    ],
)
def test_a_forecaster_that_cannot_give_what_is_asked_is_refused(kind, label, entry, message):
    with pytest.raises(SpecError, match=message):
        unfitted(spec_of(kind, label, **entry))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"label": {"kind": "forward_retrun", "horizon": 1}}, "must be one of.*forward_return"),
        ({"label": TAILS | {"ranked": True}}, "one of classes, levels and ranked"),
        ({"label": RANKS | {"quantiles": [0.01]}}, "`levels` asks for quantiles"),
        ({"label": RANKS | {"shortfall": 0.025}}, "shortfall needs"),
        ({"label": RANKS, "study": {"metric": "roc_auc"}}, "roc_auc cannot judge this label.*rank_ic"),
        (
            {"claims": {"a": {"text": "A", "measure": "qlike", "subject": "model", "against": "rule"}}},
            "qlike cannot judge this label",
        ),
        ({"claims": {"a": {"text": "A", "measure": "brier", "subject": "model"}}}, "needs `against`"),
    ],
)
def test_a_spec_whose_parts_ask_for_different_things_is_refused(changes, message):
    with pytest.raises(ValidationError, match=message):
        tiny_spec(**changes)


def test_a_submitted_value_at_risk_is_checked_for_sign_unit_and_order_and_joins_its_fallback():
    entries = {"base": {"kind": "riskmetrics", "baseline": True}, "desk": {"kind": "submitted"}}
    spec = tiny_spec(label=TAILS | {"levels": [0.01]}, forecasters=entries, universe={})
    assert submission_columns(spec, "desk") == [("var_99", "var_975", "es_975"), ("var_99",)]
    given = [
        [-0.05, -0.04, -0.06],
        [0.05, 0.06, 0.04],
        [-5, -4, -6],
        [-0.03, -0.04, -0.06],
        [-0.05, -0.04, -0.03],
    ]
    faults = submission_faults(spec, pd.DataFrame(given, columns=spec.label.columns))
    assert faults.str[:20].to_dict() == {
        1: "var_99 is above zero",
        2: "var_99 loses more th",
        3: "var_99 is above var_",
        4: "es_975 is above var_",
    }
    dataset = Dataset(spec, market())
    base = forecast(dataset, fit(dataset, FIT_DAY, Cache()), FIRST, FIRST)
    desk = submitted_rows(spec, "desk", base, base.loc[[1], ["date", "ticker"]].assign(var_99=-0.5))
    assert list(desk["var_99"]) == list(base["var_99"].mask(base.index == 1, -0.5))
    assert desk["es_975"].equals(base["es_975"])
    assert "volatility" not in desk
