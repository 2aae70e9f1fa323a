import numpy as np
import pytest

from forwardcheck.forecasters.preparation import class_weights
from forwardcheck.forecasters.recurrent import split_tail
from tests.forecasters import datasets
from tests.forecasters.datasets import HALTED, NEWCOMER, later, spec_of, training, unfitted


def test_no_training_label_reaches_the_tail_that_stops_the_fit():
    rows, _ = training(spec_of("lstm", datasets.VOLATILITY))
    early, late = split_tail(rows, 0.2)
    assert rows.day[early].max() + 5 == rows.day[late].min() - 1
    assert rows.day[late].max() == rows.day.max()
    assert len(late) / len(rows) == pytest.approx(0.2, abs=0.01)
    with pytest.raises(ValueError, match="leaves none"):
        split_tail(rows, 0.999)


def test_a_window_holds_one_tickers_own_past():
    spec = spec_of("lstm", params={"window": 30})
    network, rows = unfitted(spec), later(spec)
    network.learn_scale(training(spec)[0])
    windows = network._windows(rows)(np.arange(len(rows))) * network.spread_ + network.centre_
    np.testing.assert_allclose(windows[:, -1], rows.matrix(network.features), atol=1e-5)

    ticker, ranges = rows.tickers[rows.column], windows[..., network.features.index("range_percent")]
    reopened = np.flatnonzero((ticker == HALTED) & (rows.days[rows.day] > "2024-09-30"))[0]
    history = rows.history["range_percent"][rows.day[reopened] - 29 :, rows.column[reopened]][:30]
    halt = np.flatnonzero(np.isnan(history))
    np.testing.assert_allclose(ranges[reopened, halt], history[halt[0] - 1], atol=1e-5)
    np.testing.assert_allclose(windows[ticker == NEWCOMER][0, 0], network.centre_)


@datasets.needs_keras
def test_it_learns_from_earlier_days_and_keeps_its_best_epoch():
    params = {"window": 3, "units": [8], "rate": 0.05, "epochs": 60, "patience": 1, "dropout": 0}
    spec = spec_of("gru", params=params, balanced=True)
    rows, _ = training(spec)
    fell = rows.history["total_return_1"][rows.day - 1, rows.column] < -0.01
    network = unfitted(spec).fit(rows, 2 * fell)  # class 1 is absent
    proba = network.predict_proba(rows)
    assert (proba.argmax(axis=1) == 2 * fell).mean() > 0.9
    assert not proba[:, 1].any()

    _, late = split_tail(rows, network.params.tail)
    weights = class_weights(fell.astype(int), balanced=True)[late]
    loss = np.average(-np.log(proba[late, 2 * fell[late]]), weights=weights)
    assert loss == pytest.approx(network.losses_[-2], rel=1e-4)
    assert network.losses_[-2] == min(network.losses_) < network.losses_[-1]
