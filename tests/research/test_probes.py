from datetime import date

import pytest

from tests.support import tiny_spec

MONTHLY = {"kind": "forward_volatility", "horizon": 21, "classes": ["calm", "wild"]}


def of_metric(study, metric):
    return study.metrics[study.metrics["metric"] == metric].set_index(["subject", "scope"])["value"]


def test_an_ablation_is_the_model_without_those_features_on_the_last_fold(studied):
    entries = {
        "model": {"kind": "logistic", "signed_log": ["volatility_21"]},
        "bare": {"kind": "logistic", "features": ["total_return_5"]},
    }
    probes = {"folds": 3, "probe_folds": 1, "ablate": ["model"], "ablations": {"vol": ["volatility_21"]}}
    study = studied(tiny_spec(forecasters=entries, study=probes))
    score = of_metric(study, "average_precision")
    assert score["model", "without/vol"] == pytest.approx(score["bare", "fold_3"])
    assert score["model", "probed"] == pytest.approx(score["model", "fold_3"])
    change = score["bare", "fold_3"] / score["model", "fold_3"] - 1
    assert of_metric(study, "relative_change")["model", "without/vol"] == pytest.approx(change)


def test_importance_finds_the_feature_that_matters_also_in_a_forecaster_that_reads_history(studied):
    entries = {"rule": {"kind": "trailing"}, "hmm": {"kind": "hmm"}}
    probes = {"folds": 2, "probe_folds": 1, "permute": list(entries)}
    lost = of_metric(studied(tiny_spec(forecasters=entries, study=probes)), "importance")
    assert lost["rule", "permuted/total_return_5"] == pytest.approx(0, abs=1e-12)  # it reads only the first
    assert lost["rule", "permuted/volatility_21"] > 0.05
    assert lost["hmm", "permuted/volatility_21"] > max(0.02, lost["hmm", "permuted/total_return_5"])


def test_a_shuffled_split_flatters_a_model_that_memorises_its_neighbours(studied):
    entries = {"tree": {"kind": "tree", "features": ["sma_63", "sma_126"]}}
    study = studied(tiny_spec(label=MONTHLY, forecasters=entries, study={"folds": 3, "leak": ["tree"]}))
    rows, area = of_metric(study, "rows")["tree"], of_metric(study, "roc_auc")["tree"]
    assert rows["split/shuffled"] == rows["split/unpurged"] == rows["probed"]
    assert area["probed"] + 0.1 < area["split/shuffled"] < 1
    assert area["split/unpurged"] != area["probed"]


def test_a_label_made_from_todays_inputs_scores_high_and_is_only_the_trailing_rule(studied):
    entries = {"tree": {"kind": "tree"}, "rule": {"kind": "trailing", "baseline": True}}
    probes = {"cross_validate": False, "walk_from": date(2024, 5, 1), "folds": 2, "control": ["tree", "rule"]}
    accuracy = of_metric(studied(tiny_spec(label=MONTHLY, forecasters=entries, study=probes)), "accuracy")
    assert accuracy["tree", "control/past"] > 0.99
    assert accuracy["tree", "control/future"] == pytest.approx(accuracy["rule", "control/future"], abs=0.01)
    assert accuracy["tree", "control/future"] < 0.9


def test_groups_run_from_calm_to_wild_and_hold_every_row(studied):
    study = studied(tiny_spec(features=["volatility_21"], study={"folds": 2, "groups": 3}))
    groups, rows = study.probes.groups, of_metric(study, "rows")
    assert groups.medians.loc["volatility_21"].is_monotonic_increasing
    assert rows[:, "groups"].sum() == rows["model", "fold_2"]
    assert len(", ".join(groups.members).split(", ")) == 6
