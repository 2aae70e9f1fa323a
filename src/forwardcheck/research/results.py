"""A finished study, as the tables that it writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import tomli_w

from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.forecasting import stack_forecasts
from forwardcheck.engine.schedule import Fold
from forwardcheck.evaluation.claims import claim_constants, daily_values
from forwardcheck.research.groups import Groups
from forwardcheck.research.runs import Run
from forwardcheck.research.sample import sample_metrics
from forwardcheck.research.significance import Ranking, fold_scores, mcnemar_tests, rank_forecasters
from forwardcheck.research.tables import stacked
from forwardcheck.specs.measures import is_loss

HELD_OUT = "all"  # the scope of the published figures that only the daily run can test
CONSTANT_TYPES = {
    "claim": "str",
    "scope": "str",
    "days": "int64",
    "variance": "float64",
    "skewness": "float64",
}
PUBLISHED_COLUMNS = ["sample", "subject", "scope", "metric", "published"]


@dataclass(frozen=True)
class Probes:
    folds: Sequence[Fold]
    metrics: pd.DataFrame
    groups: Groups | None = None


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    runs: Sequence[Run]  # the main one first
    probes: Probes | None

    @cached_property
    def ranking(self) -> Ranking | None:
        scores = fold_scores(self.runs[0])
        return rank_forecasters(-scores if is_loss(self.dataset.spec.study.metric) else scores)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """`all` and the regimes hold each subject's main result. Each run's `all` is also under its name."""
        spec, (main, *others) = self.dataset.spec, self.runs
        tests = [self.ranking.metrics("all")] if self.ranking else []
        first = stacked([main.metrics, *tests, mcnemar_tests(spec, main.assessment.tallies)])
        tables = [first, first[first["scope"] == "all"].assign(scope=main.name)]
        for run in others:
            table = run.metrics
            scopes = (f"{run.name}/" + table["scope"]).replace(f"{run.name}/all", run.name)
            tables += [table[table["subject"].isin(spec.book_ids)], table.assign(scope=scopes)]
        table = stacked(
            [*tables, sample_metrics(self.dataset), *([self.probes.metrics] if self.probes else [])]
        )
        table.insert(0, "spec", spec.name)
        return table

    @property
    def forecasts(self) -> pd.DataFrame:
        names = [run.name for run in self.runs]
        parts = [run.assessment.forecasts for run in self.runs]
        codes = np.repeat(np.arange(len(parts), dtype=np.int8), list(map(len, parts)))
        table = stack_forecasts(parts).assign(scope=pd.Categorical.from_codes(codes, names))
        table.insert(0, "spec", pd.Series(self.dataset.spec.name, table.index, "category"))
        return table

    @cached_property
    def constants(self) -> pd.DataFrame:
        """From the walk, which is the forward procedure itself, if it is long enough; else the folds."""
        spec, rows = self.dataset.spec, []
        for name, claim in spec.claims.items():
            row = (name, "", 0, np.nan, np.nan)
            for run in self.runs:
                found = run.assessment
                if name in found.spec.claims:
                    daily = daily_values(spec, claim, found.forecasts, found.books, modules=found.modules)
                    differences = daily["difference"].dropna()
                    constants = claim_constants(differences)
                    if constants or (np.isnan(row[3]) and len(differences) > row[2]):
                        row = (name, run.name, len(differences), *(constants or (np.nan, np.nan)))
            rows.append(row)
        table = pd.DataFrame(rows, columns=list(CONSTANT_TYPES)).astype(CONSTANT_TYPES)
        table.insert(0, "spec", spec.name)
        return table

    @property
    def claims_toml(self) -> str:
        """The spec's claims, each with the constants that this study gave it. Empty if it gave none."""
        found = self.constants.set_index("claim")[["variance", "skewness"]].dropna()
        rounded = found.map(lambda value: float(f"{value:.4g}")).to_dict("index")
        claims = self.dataset.spec.content.get("claims", {})
        filled = {name: claim | rounded.get(name, {}) for name, claim in claims.items()}
        return tomli_w.dumps({"claims": filled}) if rounded else ""

    @cached_property
    def published(self) -> pd.DataFrame:
        """Every published figure. Those from before the cutoff have ours beside them, where we have one."""
        theirs = pd.DataFrame(
            [
                (block.sample, subject, block.scope, metric, value)
                for block in self.dataset.spec.published
                for subject, values in block.figures.items()
                for metric, value in values.items()
            ],
            columns=PUBLISHED_COLUMNS,
        ).astype(dict.fromkeys(PUBLISHED_COLUMNS, "str") | {"published": "float64"})
        ours = self.metrics[self.metrics["scope"] != HELD_OUT].drop(columns="spec")
        table = theirs.merge(ours, how="left", on=["subject", "scope", "metric"])
        return table.assign(difference=table["value"] - table["published"])
