"""K-Means groups of stocks, learned from a fold's training features without any label."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.schedule import Fold
from forwardcheck.forecasters.numbers import outcomes_of
from forwardcheck.research.tables import metric_rows

GROUPS = "groups"
ROWS = 30_000


@dataclass(frozen=True)
class Groups:
    metrics: pd.DataFrame  # each group's held-out rows, and the classes that followed them
    medians: pd.DataFrame  # features x groups
    members: pd.Series  # each group's tickers on the fold's last day


def find_groups(dataset: Dataset, fold: Fold, count: int) -> Groups:
    """Groups count from the lowest, by the classes or outcomes that followed their training rows."""
    spec, thresholds = dataset.spec, dataset.thresholds(fold.fit_day)
    names = spec.features or dataset.feature_names  # a market-wide one would group days, not stocks
    training, learned = dataset.training_rows(fold.fit_day, thresholds)
    sample = np.random.default_rng(spec.seed).permutation(len(training))[:ROWS]
    # On ranks, or a few wild rows would take a group to themselves.
    model = make_pipeline(
        QuantileTransformer(n_quantiles=min(len(sample), 200), subsample=None),
        KMeans(count, n_init=3, random_state=spec.seed),
    )
    level = outcomes_of(training) if spec.number else learned
    risk = pd.Series(level[sample]).groupby(model.fit_predict(training.take(sample).matrix(names))).mean()
    number = risk.rank(method="first").astype(int)

    rows, y = dataset.held_out_rows(fold, thresholds)
    x = pd.DataFrame(rows.matrix(names), columns=names)
    group = number[model.predict(x.to_numpy())].to_numpy()
    followed = pd.DataFrame({f"{name}_share": y == n for n, name in enumerate(spec.label.classes)})
    if spec.number:
        followed = pd.DataFrame({"mean_outcome": dataset.outcomes[rows.day, rows.column, -1]})
    table = followed.groupby(group).mean()
    table.insert(0, "rows", followed.groupby(group).size())
    last = rows.day == rows.day[-1]
    label = "group {}".format
    return Groups(
        metric_rows(GROUPS, table.rename(label).to_dict("index")),
        x.groupby(group).median().rename(label).T,
        pd.Series(rows.tickers[rows.column[last]]).groupby(group[last]).agg(", ".join).rename(label),
    )
