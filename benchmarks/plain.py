"""Our forest beside scikit-learn's, and our simulator beside bt: python -m benchmarks.plain SOURCE"""

import sys
import time
from collections.abc import Callable

import bt
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from forwardcheck import forecasters
from forwardcheck.books import run_books
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.schedule import Fold
from forwardcheck.pipeline.bars import market_to_cutoff
from forwardcheck.settings import load_settings
from forwardcheck.specs.catalog import load_spec
from tests.books.markets import make_spec, random_market


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def forest(source: str) -> None:
    spec = load_spec("risk-class")
    dataset = Dataset(spec, market_to_cutoff(spec, load_settings(source=source)))
    fold = Fold(*pd.to_datetime(["2023-07-03", "2023-07-05", "2024-07-01"]))
    thresholds = dataset.thresholds(fold.fit_day)
    (rows, y), (later, truth) = (
        dataset.training_rows(fold.fit_day, thresholds),
        dataset.held_out_rows(fold, thresholds),
    )
    ours = forecasters.build(spec, spec.forecasters["forest"])
    size = ours.params
    theirs = RandomForestClassifier(
        size.trees, max_depth=size.depth, min_samples_leaf=size.leaf, n_jobs=-1, random_state=0
    )
    fast, slow = (
        seconds(lambda: ours.fit(rows, y)),
        seconds(lambda: theirs.fit(rows.matrix(spec.features), y)),
    )
    own, other = ours.predict_proba(later), theirs.predict_proba(later.matrix(spec.features))
    briers = [((proba - np.eye(rows.classes)[truth]) ** 2).sum(axis=1).mean() for proba in (own, other)]
    print(f"forest on {len(rows):,} rows: {fast:.1f} s, scikit-learn {slow:.1f} s, {slow / fast:.1f}x")
    print(f"  Brier over all classes {briers[0]:.4f} and {briers[1]:.4f}")
    print(f"  the same class on {np.mean(own.argmax(axis=1) == other.argmax(axis=1)):.1%} of later rows")


def book() -> None:
    panel, forecasts = random_market(days=2520, names=500)
    forecasts = forecasts[forecasts["forecaster"] == "model"].astype(
        {"ticker": "category", "forecaster": "category"}
    )
    spec = make_spec({"gate": {"rule": "gate", "fills": ["same_close"]}})
    weights = (forecasts.pivot(index="date", columns="ticker", values="score") <= 0.8) / 500
    weights.columns = weights.columns.astype(str)
    strategy = bt.Strategy("gate", [bt.algos.WeighTarget(weights), bt.algos.Rebalance()])
    test = bt.Backtest(strategy, panel.close[weights.columns], integer_positions=False)
    fast, slow = seconds(lambda: run_books(spec, panel, forecasts)), seconds(test.run)
    print(
        f"a book of 500 names over 10 years, with its yardsticks: {fast:.2f} s, bt {slow:.1f} s, "
        f"{slow / fast:.0f}x"
    )


if __name__ == "__main__":
    book()
    forest(sys.argv[1])
