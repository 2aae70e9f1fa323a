import numpy as np
import pytest

from forwardcheck.forecasters.calibration import calibrate, learn_calibration
from forwardcheck.forecasters.preparation import class_weights, learn_preparation, prepare
from forwardcheck.specs.schema import ForecasterSpec
from tests.forecasters.datasets import fitted, later, spec_of, training, unfitted


def test_pruning_keeps_the_first_of_a_correlated_pair_and_a_constant():
    first, other = np.random.default_rng(0).standard_normal((2, 500))
    x = np.column_stack([first, other, 0.01 * other - first, np.ones(500), first + other])
    found = learn_preparation(x, list("abcde"), ForecasterSpec(kind="tree", prune=0.98))
    assert list(found["kept"]) == [0, 1, 3, 4]


def test_a_pruned_feature_is_named_and_changes_nothing():
    few = spec_of("logistic", features=["range_percent", "volume_change"])
    more = spec_of("logistic", features=["range_percent", "range_points/close", "volume_change"], prune=0.98)
    pruned = fitted(more)
    assert pruned.kept_features == ["range_percent", "volume_change"]
    np.testing.assert_allclose(pruned.predict_proba(later(more)), fitted(few).predict_proba(later(few)))


def test_new_rows_are_held_to_the_training_bounds_and_then_logged():
    x = np.tile(np.arange(-50.0, 51)[:, None], 2)
    found = learn_preparation(x, ["a", "b"], ForecasterSpec(kind="tree", winsorise=0.1, signed_log=["b"]))
    new = np.array([[1e6, -1e6], [3, 3]])
    np.testing.assert_allclose(prepare(new, found), [[40, -np.log(41)], [3, np.log(4)]])
    assert new[1, 1] == 3


def test_balanced_weights_give_each_present_class_the_same_mass():
    y = np.array([0, 0, 0, 2])
    np.testing.assert_allclose(class_weights(y, balanced=True), [2 / 3, 2 / 3, 2 / 3, 2])
    assert list(class_weights(y, balanced=False)) == [1, 1, 1, 1]


@pytest.mark.parametrize("option", ["balanced", "smote"])
@pytest.mark.parametrize("kind", ["logistic", "forest", "xgboost"])
def test_rebalancing_lifts_a_rare_class_to_about_a_third(kind, option):
    params = {"forest": {"trees": 10, "depth": 2}, "xgboost": {"n_estimators": 10, "max_depth": 1}}.get(
        kind, {}
    )
    plain, lifted = (spec_of(kind, params=params, **{option: on}) for on in (False, True))
    rows, _ = training(plain)
    assert fitted(plain).predict_proba(rows)[:, 2].mean() < 0.1
    assert fitted(lifted).predict_proba(rows)[:, 2].mean() == pytest.approx(1 / 3, abs=0.1)


def test_smote_does_not_depend_on_a_features_unit():
    x, y = np.random.default_rng(0).standard_normal((200, 2)), (np.arange(200) < 20).astype(int)
    model = unfitted(spec_of("tree", smote=True))
    (plain, classes), (stretched, _) = model._oversample(x, y), model._oversample(x * [1, 1e6], y)
    assert list(np.bincount(classes)) == [180, 180]
    np.testing.assert_allclose(stretched / [1, 1e6], plain)


@pytest.mark.parametrize("kind", ["boosting", "forest", "hmm", "logistic", "tree", "xgboost"])
def test_a_class_absent_from_training_gets_no_probability(kind):
    spec = spec_of(kind, params={"boosting": {"max_iter": 3}, "forest": {"trees": 3}}.get(kind, {}))
    rows, y = training(spec)
    kept = y != 1
    proba = unfitted(spec).fit(rows.take(kept), y[kept]).predict_proba(later(spec))
    np.testing.assert_allclose(proba[:, [0, 2]].sum(axis=1), 1, atol=1e-6)


def test_one_class_alone_is_refused():
    spec = spec_of("forest")
    rows, y = training(spec)
    with pytest.raises(ValueError, match="of one class"):
        unfitted(spec).fit(rows, 0 * y)


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_calibration_undoes_inflated_odds(method):
    random = np.random.default_rng(0)
    chance = random.uniform(0.01, 0.3, 20_000)
    inflated = 8 * chance / (8 * chance + 1 - chance)
    proba = np.column_stack([1 - inflated, inflated])
    curves = learn_calibration(method, proba, (random.random(len(chance)) < chance).astype(int))
    assert np.abs(calibrate(curves, proba)[:, 1] - chance).mean() < 0.02
