"""All that one spec's forecasts come to: metrics, books and verdicts. Each is worked out on demand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from forwardcheck.books import REGIMES, book_metrics, defence_test, market_regime, run_books
from forwardcheck.evaluation.metrics import forecast_metrics
from forwardcheck.evaluation.tally import Tally
from forwardcheck.evaluation.verdicts import judge
from forwardcheck.market.panel import Panel
from forwardcheck.specs.schema import Spec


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
        return judge(self.spec, self.forecasts, self.books, self.tallies)

    @property
    def paths(self) -> pd.DataFrame:
        return self._judged[1]

    @property
    def verdicts(self) -> pd.DataFrame:
        return self._judged[0]
