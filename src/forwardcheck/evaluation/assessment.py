"""All that one spec's forecasts come to: metrics, books and verdicts. Each is worked out on demand."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from forwardcheck.books import REGIMES, Books, book_metrics, defence_test, market_regime, simulate_books
from forwardcheck.books.grades import GRADES
from forwardcheck.evaluation.bootstrap import Figure
from forwardcheck.evaluation.scoring import coverage, forecast_metrics, given_rows, metric_table
from forwardcheck.evaluation.sharing import SharedRows, rows_where, without_bookkeeping
from forwardcheck.evaluation.tally import Tally
from forwardcheck.evaluation.verdicts import weigh_claims
from forwardcheck.market.panel import Panel
from forwardcheck.specs.schema import Spec

EVERY_ROW = "every_row"  # the scope of a forecaster that has more rows than it shares with the others


@dataclass(frozen=True)
class Assessment:
    spec: Spec  # it lists every forecaster that has rows
    panel: Panel
    forecasts: pd.DataFrame  # with their outcomes, and in a record with their grades
    scopes: Mapping[str, pd.Index] = field(default_factory=dict)  # days, besides `all`, grades and regimes
    modules: Collection[str] = ()  # where users' own measures and book rules may come from

    @cached_property
    def by_forecaster(self) -> dict[str, pd.DataFrame]:
        names = self.forecasts["forecaster"]
        return {
            name: rows_where(self.forecasts, names == name) for name in names.drop_duplicates().sort_values()
        }

    @cached_property
    def shared(self) -> Mapping[str, pd.DataFrame]:
        """The rows that every forecaster has. Whatever shows forecasters side by side uses these."""
        return SharedRows({name: without_bookkeeping(rows) for name, rows in self.by_forecaster.items()})

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        """Of the shared rows. A number has no classes to tally."""
        if self.spec.number:
            return {}
        return {name: Tally.of(self.spec, rows) for name, rows in self.shared.items()}

    @cached_property
    def _simulated(self) -> Books:
        return simulate_books(self.spec, self.panel, self.forecasts, self.modules)

    @property
    def books(self) -> pd.DataFrame:
        return self._simulated.daily

    @property
    def targets(self) -> pd.DataFrame:
        return self._simulated.targets

    @cached_property
    def metrics(self) -> pd.DataFrame:
        tables = [table for name in self.by_forecaster for table in self._metrics_of(name)]
        tables.append(book_metrics(self.spec, self.panel, self.books, by_grade="grade" in self.forecasts))
        table = pd.concat(tables, ignore_index=True)
        table.insert(0, "spec", self.spec.name)
        return table

    def _metrics_of(self, name: str) -> Iterator[pd.DataFrame]:
        rows, shared = self.by_forecaster[name], self.shared[name]
        day, days = pd.factorize(shared["date"])
        scopes = {scope: days.isin(chosen)[day] for scope, chosen in self._days.items()}
        scopes |= {grade: (shared["grade"] == grade).to_numpy() for grade in self._grade_days}
        given = given_rows(self._due, rows)
        covered = {scope: coverage(self._due, given, days) for scope, days in self._days.items()}
        for grade, days in self._grade_days.items():
            covered[grade] = coverage(self._due, given[given["grade"] == grade], days)
        yield forecast_metrics(self.spec, name, shared, scopes, self.tallies.get(name))
        yield metric_table(name, {scope: [Figure("coverage", share)] for scope, share in covered.items()})
        if len(rows) > len(shared):
            yield forecast_metrics(self.spec, name, rows, {EVERY_ROW: np.ones(len(rows), bool)})

    @cached_property
    def _days(self) -> dict[str, pd.Index]:
        """The scopes that are sets of days, from the first forecast to the last."""
        dates, regime = self.forecasts["date"], market_regime(self.spec, self.panel)
        served = self.panel.days[self.panel.days.slice_indexer(dates.min(), dates.max())]
        regimes = {name: regime.index[regime == name] for name in REGIMES}
        scopes = {"all": served, **self.scopes, **regimes}
        return {scope: served.intersection(days) for scope, days in scopes.items()}

    @cached_property
    def _grade_days(self) -> dict[str, pd.Index]:
        """The grades that there are, each with the days on which some row has it."""
        if "grade" not in self.forecasts:
            return {}
        days = {grade: self.forecasts["date"][self.forecasts["grade"] == grade].unique() for grade in GRADES}
        return {grade: pd.DatetimeIndex(own) for grade, own in days.items() if len(own)}

    @cached_property
    def _due(self) -> pd.DataFrame:
        return self.panel.universe & self.panel.tradable

    @cached_property
    def defence(self) -> pd.DataFrame:
        return defence_test(self.spec, self.panel, self.books)

    @cached_property
    def _weighed(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return weigh_claims(self.spec, self.panel.days, self.forecasts, self.books, self.modules)

    @property
    def paths(self) -> pd.DataFrame:
        return self._weighed[1]

    @property
    def verdicts(self) -> pd.DataFrame:
        return self._weighed[0]
