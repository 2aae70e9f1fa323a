import tomllib
from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import fit
from forwardcheck.engine.model import Model
from forwardcheck.errors import SpecError
from forwardcheck.research.models import choices, tree_rules
from forwardcheck.research.plan import require_studiable, study_folds
from forwardcheck.research.sample import sample_metrics
from forwardcheck.specs.catalog import shipped_specs
from forwardcheck.specs.schema import Spec
from tests.support import market_of, simulated_bars, tiny_spec

RARE = {"kind": "forward_volatility", "horizon": 5, "classes": ["calm", "wild"], "quantiles": [0.9]}
CLAIM = {"text": "It is right more often", "measure": "accuracy", "subject": "model", "against": "rule"}


def values(study):
    return study.metrics.set_index(["subject", "scope", "metric"])["value"].to_dict()


def test_all_is_the_pooled_folds_and_each_scope_matches_its_forecasts(studied):
    study = studied(tiny_spec(study={"folds": 3, "walk_from": date(2024, 5, 1)}))
    found, rows = values(study), study.forecasts.query("forecaster == 'model'").dropna(subset="outcome")
    assert not study.metrics.duplicated(["subject", "scope", "metric"]).any()

    def precision(chosen):
        return average_precision_score(chosen["outcome"] == "wild", chosen["score"])

    folds, walk = rows[rows["scope"] == "folds"], rows[rows["scope"] == "walk"]
    each = [precision(fold) for _, fold in folds.groupby("fit_date")]
    expected = {
        "all": precision(folds),
        "folds": precision(folds),
        "walk": precision(walk),
        "fold_2": each[1],
    }
    for scope, value in (expected | {"fold_mean": np.mean(each), "fold_sd": np.std(each, ddof=1)}).items():
        assert found["model", scope, "average_precision"] == pytest.approx(value)
    realised = folds.sort_values("score", ascending=False)["realised"]
    top = len(realised) // 10
    assert found["model", "all", "top_decile_volatility"] == pytest.approx(realised[:top].mean(), rel=0.01)
    assert found["model", "all", "other_volatility"] == pytest.approx(realised[top:].mean(), rel=0.01)


def test_purge_and_embargo_count_trading_days_across_holidays(market):
    dataset = Dataset(tiny_spec(study={"embargo": 7}), market)
    for fold in study_folds(dataset):
        last_trained = dataset.training_days(fold.fit_day)[-1]
        between = dataset.panel.days[(dataset.panel.days > last_trained) & (dataset.panel.days < fold.first)]
        assert len(between) == 5 + 7


@pytest.mark.parametrize(("metric", "chosen"), [("macro_f1", "balanced"), ("brier_skill", None)])
def test_a_grid_picks_by_the_primary_metric_on_training_rows_alone(metric, chosen):
    # Weights make a model call a rare class at all, and ruin its probabilities.
    entry = {"kind": "logistic", "features": ["volatility_21"], "grid": {"class_weight": [None, "balanced"]}}
    label = RARE | {"quantiles": [0.85]}
    spec = tiny_spec(
        start=date(2021, 1, 4), label=label, forecasters={"m": entry}, study={"metric": metric, "folds": 2}
    )
    bars, day = simulated_bars(end="2024-07-01"), pd.Timestamp("2023-12-29")
    fitted = []
    for known in (bars, bars[bars["date"] <= day]):
        data = fit(Dataset(spec, market_of(known)), day, Cache()).models["m"]
        fitted.append(Model.load(data, spec, spec.forecasters["m"]).forecaster)
    assert [each.spec.params for each in fitted] == [{"class_weight": chosen}] * 2
    assert np.array_equal(*(each.estimator_.coef_ for each in fitted))


def test_calibration_improves_a_balanced_models_brier_score(studied):
    raw = {"kind": "logistic", "balanced": True}
    entries = {"raw": raw, "calibrated": raw | {"calibration": "sigmoid"}}
    found = values(
        studied(tiny_spec(start=date(2021, 1, 4), label=RARE, forecasters=entries, study={"folds": 2}))
    )
    assert found["calibrated", "all", "brier"] < 0.8 * found["raw", "all", "brier"]


def test_calibration_without_one_held_out_event_is_refused():
    bars = simulated_bars(end="2024-07-01")
    turmoil = bars["date"].between("2023-01-10", "2023-02-28") & (bars["date"].dt.day % 2 == 0)
    bars.loc[turmoil, ["open", "high", "low", "close"]] *= 1.3
    entries = {"m": {"kind": "logistic", "calibration": "sigmoid"}}
    spec = tiny_spec(label=RARE, forecasters=entries, study={"folds": 2})
    with pytest.raises(SpecError, match="no out-of-fold training row is wild"):
        fit(Dataset(spec, market_of(bars)), pd.Timestamp("2024-07-01"), Cache())


def test_what_the_fits_chose_is_named(studied):
    entry = {"kind": "tree", "features": ["sma_5", "sma_6", "volatility_21"], "prune": 0.98}
    study = studied(tiny_spec(forecasters={"t": entry | {"grid": {"max_depth": [1]}}}, study={"folds": 2}))
    days = [fold.fit_day for fold in study.runs[0].folds]
    assert choices(study.runs) == {("t", "pruned", "sma_6"): days, ("t", "tuned", "max_depth = 1"): days}
    rules = tree_rules(study.runs[0])["t"]
    assert "volatility_21 <=" in rules
    assert rules.index("class: calm") < rules.index("class: wild")


@pytest.mark.parametrize(("walk_from", "scope"), [(date(2020, 5, 1), "walk"), (date(2024, 1, 2), "folds")])
def test_constants_come_from_the_walk_if_it_is_long_enough(studied, market, walk_from, scope):
    spec = tiny_spec(
        start=date(2019, 11, 1),
        universe={},
        refit={},
        claims={"right": CLAIM, "ranks": CLAIM | {"measure": "average_precision"}},
        study={"folds": 9, "walk_from": walk_from},
    )
    study = studied(spec)
    right, ranks = study.constants.itertuples()
    assert (right.scope, right.days >= 1000, np.isnan(ranks.variance)) == (scope, True, True)
    pasted = Spec(**spec.content | tomllib.loads(study.claims_toml)).claims
    assert pasted["right"].variance == pytest.approx(right.variance, rel=1e-3)
    assert pasted["ranks"] == spec.claims["ranks"]


def test_a_held_out_figure_gets_none_of_ours_beside_it(studied):
    blocks = [{"sample": s, "scope": s, "figures": {"model": {"roc_auc": 0.5}}} for s in ("folds", "all")]
    study = studied(tiny_spec(published=blocks, study={"folds": 2}))
    before, held_out = study.published.itertuples()
    assert before.difference == values(study)["model", "folds", "roc_auc"] - 0.5
    assert np.isnan(held_out.value)


def test_flagged_and_reopened_rows_are_counted_with_what_followed():
    bars = simulated_bars(end="2024-07-01")
    for day, factor in {"2023-06-01": 0.7, "2023-06-02": 0.85}.items():
        bars.loc[(bars["ticker"] == "SIM0005") & (bars["date"] >= day), ["open", "high", "low", "close"]] *= (
            factor
        )
    bars = bars[(bars["ticker"] != "SIM0006") | ~bars["date"].between("2023-09-05", "2023-09-12")]
    spec = tiny_spec(
        universe={"tickers": ["SIM0005", "SIM0006"]},
        label={"kind": "next_day_state"},
        forecasters={"model": {"kind": "logistic"}},
    )
    found = sample_metrics(Dataset(spec, market_of(bars))).set_index(["subject", "metric"])["value"]
    assert (found["flagged rows", "rows"], found["flagged rows", "crash_share"]) == (1, 1)
    assert found["reopened rows", "rows"] == 1
    assert 0 < found["training rows", "crash_share"] < 0.1


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"cross_validate": False}, "nothing to run"),
        ({"walk_from": date(2024, 7, 2)}, "between start and the cutoff"),
        ({"permute": ["modle"]}, "permute names modle"),
        ({"ablate": ["model"]}, "needs both"),
        ({"ablate": ["model"], "ablations": {"x": ["obv"]}}, "drops obv"),
        (
            {"ablate": ["model"], "ablations": {"x": ["volatility_21", "total_return_5"]}},
            "model cannot do without",
        ),
    ],
)
def test_an_impossible_study_is_refused(study, message):
    with pytest.raises(SpecError, match=message):
        require_studiable(tiny_spec(study=study))


@pytest.mark.parametrize("spec", shipped_specs(), ids=lambda spec: spec.name)
def test_every_shipped_spec_can_be_studied(spec):
    assert require_studiable(spec) is None
