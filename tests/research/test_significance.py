import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from forwardcheck.evaluation.tally import Tally
from forwardcheck.research.significance import fold_scores, mcnemar_tests, rank_forecasters
from tests.support import tiny_spec

PAPER = pd.DataFrame(
    {
        "forest": [0.1851, 0.1830, 0.1620, 0.1555, 0.1629],
        "xgboost": [0.1757, 0.1530, 0.1205, 0.1206, 0.1346],
        "logistic": [0.1655, 0.1366, 0.1054, 0.0914, 0.1037],
        "lstm": [0.1538, 0.1142, 0.1443, 0.1373, 0.1539],
        "gru": [0.1478, 0.1215, 0.1037, 0.1446, 0.1406],
        "hmm": [0.1086, 0.1324, 0.0627, 0.0423, 0.0420],
        "garch": [0.1550, 0.1394, 0.1104, 0.1077, 0.1113],
    }
)


def test_the_papers_fold_scores_give_its_statistics():
    ranking = rank_forecasters(PAPER)
    assert ranking.overall["friedman_chi_square"] == pytest.approx(19.1143, abs=5e-5)
    assert ranking.overall["friedman_p"] == pytest.approx(0.0040, abs=5e-5)
    # The paper took q = 2.949 from a printed table; the distribution itself gives 2.9483.
    assert ranking.overall["critical_difference"] == pytest.approx(4.029, abs=5e-4)
    assert [pair for pair, found in ranking.pairs.items() if found["nemenyi_p"] < 0.05] == ["forest vs hmm"]
    assert [found["holm_p"] for found in ranking.pairs.values()] == [1] * 21
    assert ranking.pairs["forest vs hmm"]["wilcoxon_p"] == ranking.overall["least_attainable_p"] == 0.0625
    assert ranking.mean_ranks["forest"] == 1


def test_scores_that_differ_in_their_last_bits_tie():
    ranking = rank_forecasters(pd.DataFrame({"a": PAPER["gru"], "b": PAPER["gru"] + 1e-16}))
    assert list(ranking.mean_ranks) == [1.5, 1.5]
    assert ranking.pairs["a vs b"]["wilcoxon_p"] == 1
    assert rank_forecasters(PAPER[["forest"]]) is None


@pytest.mark.parametrize(("models", "ranked"), [("ab", ["a", "b", "rule"]), ("abc", ["a", "b", "c"])])
def test_baselines_are_ranked_only_when_models_are_few(studied, models, ranked):
    entries = {name: {"kind": "logistic"} for name in models} | {
        "rule": {"kind": "trailing", "baseline": True}
    }
    assert list(fold_scores(studied(tiny_spec(forecasters=entries, study={"folds": 2})).runs[0])) == ranked


def test_mcnemar_is_sure_of_one_lucky_day_and_the_interval_over_days_is_not():
    dates = pd.bdate_range("2020-01-01", periods=200).repeat(50)
    y = np.zeros(len(dates), int)

    def wrong_on(rows):
        predicted = np.isin(np.arange(len(y)), rows).astype(int)
        return Tally(dates, y, np.eye(2)[predicted], predicted, y, predicted)

    table = mcnemar_tests(tiny_spec(), {"rule": wrong_on(range(50)), "model": wrong_on([9_000, 9_001])})
    found = table.set_index("metric")
    assert set(table["subject"]) == {"model vs rule"}
    assert list(found["value"]) == pytest.approx([0.0048, 50, 2, binomtest(2, 52).pvalue])
    assert found.loc["accuracy_gap", "low"] <= 0 < found.loc["accuracy_gap", "high"]
