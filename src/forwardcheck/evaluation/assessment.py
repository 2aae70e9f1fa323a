"""All that one spec's forecasts come to: metrics, books and verdicts. Each is worked out on demand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from forwardcheck.books import REGIMES, book_metrics, defence_test, market_regime, run_books
from forwardcheck.evaluation.bootstrap import day_weights, interval
from forwardcheck.evaluation.claims import daily_differences
from forwardcheck.evaluation.metrics import forecast_metrics, point_values, resampled_values
from forwardcheck.evaluation.tally import Tally
from forwardcheck.evaluation.verdicts import judge
from forwardcheck.market.panel import Panel
from forwardcheck.specs.schema import ClaimSpec, Spec


@dataclass(frozen=True)
class Assessment:
    spec: Spec
    panel: Panel
    forecasts: pd.DataFrame  # with their outcomes
    scopes: Mapping[str, pd.Index] = field(default_factory=dict)  # besides `all` and the regimes

    @cached_property
    def by_forecaster(self) -> dict[str, pd.DataFrame]:
        return {str(name): rows for name, rows in self.forecasts.groupby("forecaster", observed=True)}

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {name: Tally.of(self.spec, rows) for name, rows in self.by_forecaster.items()}

    @cached_property
    def books(self) -> pd.DataFrame:
        return run_books(self.spec, self.panel, self.forecasts)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        regime = market_regime(self.spec, self.panel)
        scopes = {"all": self.panel.days, **self.scopes} | {
            name: regime.index[regime == name] for name in REGIMES
        }
        tables = [
            forecast_metrics(self.spec, name, rows, self.tallies[name], scopes)
            for name, rows in self.by_forecaster.items()
        ]
        table = pd.concat([*tables, book_metrics(self.spec, self.panel, self.books)], ignore_index=True)
        table.insert(0, "spec", self.spec.name)
        return table

    @cached_property
    def defence(self) -> pd.DataFrame:
        return defence_test(self.spec, self.panel, self.books)

    @cached_property
    def _judged(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return judge(self.spec, self.forecasts, self.books)

    @property
    def paths(self) -> pd.DataFrame:
        return self._judged[1]

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """With `so_far_low` and `so_far_high`: a bootstrap interval that describes, and settles nothing."""
        table = self._judged[0].assign(so_far_low=np.nan, so_far_high=np.nan)
        for row, name in table.loc[table["scope"] == "all", "claim"].items():
            for column, value in self._so_far(self.spec.claims[name]).items():
                table.loc[row, column] = value
        return table

    def _so_far(self, claim: ClaimSpec) -> dict[str, float]:
        found: dict[str, float] = {}
        if claim.measure != "average_precision":
            differences = daily_differences(self.spec, claim, self.forecasts, self.books).to_numpy()
            draws = (
                day_weights(len(differences), self.spec.label.horizon)
                @ differences
                / max(len(differences), 1)
            )
        else:
            sides = [self.tallies.get(name) for name in (claim.subject, claim.against)]
            tallies = [tally for tally in sides if tally and len(tally.days)]
            if len(tallies) < 2:
                return found
            shared = [
                (tally, tally.days.isin(tallies[0].days.intersection(tallies[1].days))) for tally in tallies
            ]
            own, other = (float(point_values(*side)[claim.measure]) for side in shared)
            found = {"estimate": own - other, "subject_value": own, "against_value": other}
            draws = np.subtract(
                *(resampled_values(*side, self.spec.label.horizon)[claim.measure] for side in shared)
            )
        return found | dict(zip(["so_far_low", "so_far_high"], interval(draws), strict=True))
