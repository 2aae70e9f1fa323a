import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer

from forwardcheck.errors import SpecError
from forwardcheck.forecasters.row_by_row import row_by_row

X = np.random.default_rng(0).normal(size=(400, 3)).astype(np.float32)
Y = X[:, 0] + X[:, 1] ** 2 > 1


def smoothed(x):
    return pd.DataFrame(x).rolling(5, center=True, min_periods=1).mean().to_numpy()


def standardised(x):
    return (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9)


def ranked(x):
    return pd.DataFrame(x).rank(pct=True).to_numpy()


def capped_at_the_second_highest(x):
    return x.clip(max=np.sort(x, axis=0)[-2:][0])


def warned_of_a_spike(x):
    return x + (pd.DataFrame(x).shift(-1) > 2.8).to_numpy()


LEAKS = [smoothed, standardised, ranked, capped_at_the_second_highest, warned_of_a_spike]


@pytest.mark.parametrize("step", LEAKS)
def test_a_classifier_that_reads_other_rows_is_refused(step):
    model = make_pipeline(FunctionTransformer(step), LogisticRegression()).fit(X, Y)
    with pytest.raises(SpecError, match="mylab:model can read the future"):
        row_by_row(model.predict_proba, X, "mylab:model")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(QuantileTransformer(n_quantiles=50), LogisticRegression()),
        ExtraTreesClassifier(3, random_state=0),
        KNeighborsClassifier(),
        MLPClassifier(max_iter=5, random_state=0),
    ],
)
def test_an_honest_classifier_gives_its_own_answers(model):
    model.fit(X, Y)
    for rows in (X, X[:2], X[:1]):
        np.testing.assert_array_equal(row_by_row(model.predict_proba, rows, "a:b"), model.predict_proba(rows))
