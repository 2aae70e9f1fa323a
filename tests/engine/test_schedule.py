import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

from forwardcheck.engine.schedule import expanding_folds, forward_folds
from forwardcheck.market.calendar import Calendar
from forwardcheck.specs.schema import RefitSpec
from tests.support import tiny_spec

DAYS = Calendar("XNYS").sessions([pd.Timestamp("2023-01-03")], pd.Timestamp("2024-09-06"))


def planned(cutoff, every, done=None):
    folds = forward_folds(DAYS, pd.Timestamp(cutoff), RefitSpec(every=every), done and pd.Timestamp(done))
    return [" ".join(f"{day:%m-%d}" for day in vars(fold).values()) for fold in folds]


def test_a_refit_serves_from_its_own_day_and_the_cutoff_is_never_scored():
    assert planned("2024-07-01", "month") == ["07-01 07-02 07-31", "08-01 08-01 08-30", "09-03 09-03 09-06"]
    assert planned("2024-07-01", "never") == ["07-01 07-02 09-06"]
    assert planned("2024-06-15", "quarter") == ["06-14 06-17 06-28", "07-01 07-01 09-06"]


def test_catching_up_keeps_the_fit_that_was_due():
    assert planned("2024-07-01", "month", done="2024-08-27") == ["08-01 08-28 08-30", "09-03 09-03 09-06"]
    assert planned("2024-07-01", "month", done="2024-09-06") == planned("2025-01-01", "month") == []


@pytest.mark.parametrize("embargo", [0, 3])
def test_expanding_folds_are_scikit_learns_with_a_gap_of_horizon_and_embargo(embargo):
    folds = expanding_folds(tiny_spec(study={"embargo": embargo}), DAYS, DAYS)
    for fold, (train, test) in zip(folds, TimeSeriesSplit(5, gap=5 + embargo).split(DAYS), strict=True):
        assert (fold.fit_day, fold.first, fold.last) == (DAYS[train[-1] + 5], DAYS[test[0]], DAYS[test[-1]])
