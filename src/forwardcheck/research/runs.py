"""One pass of the engine over a study's folds, and its metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from forwardcheck.books.ranks import top_share
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import Fit
from forwardcheck.engine.forecasting import stack_forecasts, with_outcomes
from forwardcheck.engine.model import Model
from forwardcheck.engine.schedule import Fold
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.research.plan import FOLDS
from forwardcheck.research.tables import metric_rows, stacked
from forwardcheck.specs.schema import Spec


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
        # Books need the forward procedure, with its gates and no embargo.
        spec = _as_studied(spec, with_books=name != FOLDS)
        if name == FOLDS:
            scopes = {f"fold_{number}": served_days(dataset, fold) for number, fold in enumerate(folds, 1)}
        forecasts = with_outcomes(spec, panel, stack_forecasts([rows for _, rows in walked]), dataset.modules)
        return cls(
            name,
            dataset,
            folds,
            [fit for fit, _ in walked],
            Assessment(spec, panel, forecasts, scopes, dataset.modules),
        )

    def model(self, name: str, fold: Fold) -> Model:
        return self.fits[self.folds.index(fold)].model(name, self.dataset)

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
        if self.dataset.spec.label.kind == "forward_volatility":
            for name, tally in self.assessment.tallies.items():
                realised = self.assessment.shared[name].dropna(subset="outcome")["realised"].to_numpy(float)
                if rows := len(realised):
                    top = top_share(tally.score, rows / 10) @ realised
                    found[name] = {
                        "top_decile_volatility": top / (0.1 * rows),
                        "other_volatility": (realised.sum() - top) / (0.9 * rows),
                    }
        return metric_rows("all", found)


def _as_studied(spec: Spec, with_books: bool) -> Spec:
    """Without submitted forecasters, or claims on anything that the study does not run."""
    spec = spec.model_copy(update={"forecasters": spec.fitted, "books": spec.books if with_books else {}})
    known = {*spec.forecasters, *spec.book_ids, None}
    claims = {name: claim for name, claim in spec.claims.items() if {claim.subject, claim.against} <= known}
    return spec.model_copy(update={"claims": claims})


def as_published_for(spec: Spec, scope: str) -> Spec:
    """Without the published figures of other scopes, which a table of this one must not show."""
    return spec.model_copy(
        update={"published": tuple(each for each in spec.published if each.scope == scope)}
    )


def served_days(dataset: Dataset, fold: Fold) -> pd.DatetimeIndex:
    days = dataset.panel.days
    return days[days.slice_indexer(fold.first, fold.last)]
