"""Which forecasts a store still owes. They are due by forecaster, name and day."""

import numpy as np
import pandas as pd

from forwardcheck import forecasters
from forwardcheck.arrays import Mask
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.schedule import Fold, forward_folds
from forwardcheck.market.market import Market
from forwardcheck.market.panel import Grid
from forwardcheck.record.code import recorded_code
from forwardcheck.record.forecasts import fit_entry, issued_rows, latest_issue
from forwardcheck.store.ledger import Ledger


def unissued(ledger: Ledger, dataset: Dataset, market: Market) -> dict[str, Mask]:
    """For each forecaster, the universe's cells (days x tickers) with a usable bar and no forecast."""
    spec, panel = dataset.spec, dataset.panel
    owed = dataset.in_universe & panel.tradable.to_numpy()
    owed[panel.days <= pd.Timestamp(spec.cutoff)] = False
    left = {name: owed for name in spec.fitted if name not in forecasters.left_out(spec)}
    if (rows := issued_rows(ledger, spec, market, ["forecaster", "date", "ticker"])) is not None:
        for name, own in rows[["date", "ticker"]].groupby(rows["forecaster"], observed=True):
            if name in left:
                left[str(name)] = owed & ~Grid(own, panel.days, panel.tickers).mark()
    return left


def due_folds(
    ledger: Ledger, dataset: Dataset, owed: dict[str, Mask], until: pd.Timestamp | None
) -> list[Fold]:
    """The folds in which some forecaster has the inputs for a forecast that it owes."""
    spec, days = dataset.spec, dataset.panel.days
    due = np.zeros(len(days), bool)
    for name, cells in owed.items():
        if cells.any():
            due |= (cells & dataset.ready(name)).any(axis=1)
    wanted = days[due][days[due].slice_indexer(end=until)]
    if spec.joins:  # its thresholds and its year's names come from there
        ahead = latest_issue(ledger, spec.joins)
        wanted = wanted[wanted <= pd.Timestamp(ahead.details.last)] if ahead else wanted[:0]
    folds = []
    for fold in forward_folds(days, pd.Timestamp(spec.cutoff), spec.refit):
        within = wanted[wanted.slice_indexer(fold.first, fold.last)]
        stored = fit_entry(ledger, spec, fold.fit_day) if len(within) else None
        # No replay has shown what this code makes of a model that other code stored.
        if len(within) and (stored is None or stored.details.code == recorded_code(ledger, spec)):
            folds.append(Fold(fold.fit_day, within[0], within[-1]))
    return folds
