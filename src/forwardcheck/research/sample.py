"""What the rows before the cutoff are like: their class mix, and what follows the unusual ones."""

import numpy as np
import pandas as pd

from forwardcheck.engine.dataset import Dataset
from forwardcheck.research.tables import metric_rows
from forwardcheck.specs.labels import NextDayStateSpec

TRAINING = "training"


def sample_metrics(dataset: Dataset) -> pd.DataFrame:
    """On the rows and thresholds of a fit at the cutoff."""
    spec, panel = dataset.spec, dataset.panel
    span, thresholds = dataset.training_span(panel.days[-1]), dataset.thresholds(panel.days[-1])
    kinds = {"training rows": dataset.labelled(span)}
    if isinstance(spec.label, NextDayStateSpec):
        # Whether or not they have every feature, which the first bar after a halt may not.
        resolved = dataset.in_universe & ~np.isnan(dataset.outcomes).any(axis=-1)
        before = panel.last_close.shift()
        flagged = (panel.close / before - 1).abs() > spec.label.flagged_move
        reopened = panel.tradable & before.notna() & panel.close.shift().isna()
        kinds["flagged rows"] = (flagged.to_numpy() & resolved)[span]
        kinds["reopened rows"] = (reopened.to_numpy() & resolved)[span]
    found = {}
    for kind, cells in kinds.items():
        rows = dataset.rows(span, cells, thresholds)
        y = dataset.label.classify(dataset.outcomes[rows.day, rows.column], rows.thresholds)
        found[kind] = {"rows": len(y), "names": len(np.unique(rows.column))} | {
            f"{name}_share": np.sum(y == number) / (len(y) or np.nan)
            for number, name in enumerate(spec.label.classes)
        }
    return metric_rows(TRAINING, found)
