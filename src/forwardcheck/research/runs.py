"""One pass of the engine over a study's folds, and its metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import Fit
from forwardcheck.engine.forecasting import join, with_outcomes
from forwardcheck.engine.model import Model
from forwardcheck.engine.schedule import Fold
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.research.plan import FOLDS
from forwardcheck.research.tables import metric_rows, stacked
from forwardcheck.specs.schema import ForwardVolatilitySpec, Spec


@dataclass(frozen=True)
class Run:
    name: str
    dataset: Dataset
    folds: Sequence[Fold]
    fits: Sequence[Fit]
    assessment: Assessment

    @classmethod
    def of(
        cls, name: str, dataset: Dataset, folds: Sequence[Fold], walked: Sequence[tuple[Fit, pd.DataFrame]]
    ) -> "Run":
        spec, panel, scopes = as_published_for(dataset.spec, name), dataset.panel, {}
        if name == FOLDS:  # books need the forward procedure, with its gates and no embargo
            claims = {key: claim for key, claim in spec.claims.items() if not claim.of_books}
            spec = spec.model_copy(update={"books": {}, "claims": claims})
            scopes = {f"fold_{number}": served_days(dataset, fold) for number, fold in enumerate(folds, 1)}
        forecasts = with_outcomes(spec, panel, join([rows for _, rows in walked]))
        return cls(
            name, dataset, folds, [fit for fit, _ in walked], Assessment(spec, panel, forecasts, scopes)
        )

    def model(self, name: str, fold: Fold) -> Model:
        spec, fit = self.dataset.spec, self.fits[self.folds.index(fold)]
        return Model.load(fit.models[name], spec, spec.forecasters[name], self.dataset.modules)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Under the scopes of a daily run, and for folds also `fold_N`, `fold_mean` and `fold_sd`."""
        table = self.assessment.metrics
        by_fold = table[table["scope"].isin(list(self.assessment.scopes))]
        values = by_fold.groupby(["subject", "metric"], sort=False)["value"]
        summaries = {"fold_mean": values.mean(skipna=False), "fold_sd": values.std(skipna=False)}
        across = [found.reset_index().assign(scope=scope) for scope, found in summaries.items() if len(found)]
        return stacked([table, self._volatility_after_top_decile(), *across])

    def _volatility_after_top_decile(self) -> pd.DataFrame:
        found = {}
        if isinstance(self.dataset.spec.label, ForwardVolatilitySpec):
            for name, tally in self.assessment.tallies.items():
                realised = self.assessment.by_forecaster[name]["realised"].dropna().to_numpy(float)
                if rows := len(realised):
                    # Rows tied at the decile's edge count by their share.
                    ranked, sums = (np.r_[0, np.bincount(tally.rank, w).cumsum()] for w in (None, realised))
                    top = np.interp(rows / 10, ranked, sums)
                    found[name] = {
                        "top_decile_volatility": top / (0.1 * rows),
                        "other_volatility": (sums[-1] - top) / (0.9 * rows),
                    }
        return metric_rows("all", found)


def as_published_for(spec: Spec, scope: str) -> Spec:
    """Without the published figures of other scopes, which a table of this one must not show."""
    return spec.model_copy(
        update={"published": tuple(each for each in spec.published if each.scope == scope)}
    )


def served_days(dataset: Dataset, fold: Fold) -> pd.DatetimeIndex:
    days = dataset.panel.days
    return days[days.slice_indexer(fold.first, fold.last)]
