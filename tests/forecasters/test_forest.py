import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from forwardcheck.forecasters.preparation import class_weights
from tests.forecasters.datasets import spec_of, unfitted


def sample(classes, size, seed):
    random = np.random.default_rng(seed)
    x = random.standard_normal((size, 4)).astype(np.float32)
    signal = 1.5 * x[:, 0] + np.abs(x[:, 1]) + 0.7 * random.standard_normal(size)
    return x, np.digitize(signal, [3.0] if classes == 2 else [1.5, 3.0])


def grown(x, y, balanced=False, **params):
    forest = unfitted(spec_of("forest", params=params))
    forest.classes_ = np.unique(y)
    forest.learn(x, y, class_weights(y, balanced))
    return forest


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
def test_agrees_with_scikit_learn(classes, balanced):
    (x, y), (new_x, new_y) = sample(classes, 4000, 0), sample(classes, 4000, 1)
    ours = grown(x, y, balanced, trees=200, depth=5).infer(new_x)
    reference = RandomForestClassifier(
        200, max_depth=5, class_weight="balanced" if balanced else None, random_state=0
    )
    theirs = reference.fit(x, y).predict_proba(new_x)

    def brier(proba):
        return ((proba - np.eye(classes)[new_y]) ** 2).sum(axis=1).mean()

    assert brier(ours) == pytest.approx(brier(theirs), abs=0.01)
    assert (ours.argmax(axis=1) == theirs.argmax(axis=1)).mean() > 0.96
    np.testing.assert_allclose(ours.mean(axis=0), theirs.mean(axis=0), atol=0.01)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_leaf_is_too_large_to_learn_a_handful_of_rows(classes):
    x = np.linspace(0, 1, 2000, dtype=np.float32)[:, None]
    y = np.where(x[:, 0] > 0.97, classes - 1, np.arange(2000) % (classes - 1))  # the last 60 rows
    free, held = (grown(x, y, trees=10, leaf=leaf).infer(x[-1:])[0, -1] for leaf in (1, 200))
    assert free > 0.95
    assert 0.02 < held < 60 / 200
