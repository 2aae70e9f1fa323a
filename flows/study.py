"""The research flow: the daily run's engine, on a market that ends at the spec's cutoff."""

from pathlib import Path

import pandas as pd
from prefect import flow

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.forecasting import join, with_outcomes
from forwardcheck.engine.schedule import expanding_folds, forward_folds
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.claims import claim_constants, daily_differences
from forwardcheck.settings import load_settings
from forwardcheck.specs.catalog import load_spec
from forwardcheck.tasks.forecasting import walk
from forwardcheck.tasks.market import market_to_cutoff


@flow(name="forwardcheck-study", persist_result=False)
def study(spec: str, out: str, source: str | None = None) -> None:
    settings, studied = load_settings(source=source), load_spec(spec)
    dataset = Dataset(studied, market_to_cutoff(studied, settings), settings.modules)
    dataset.require_causal_features()
    panel, plans = dataset.panel, {}
    if studied.study.cross_validate:
        plans["folds"] = expanding_folds(studied, panel.days, dataset.training_days(panel.days[-1]))
    if studied.study.walk_from:
        eve = pd.Timestamp(studied.study.walk_from) - pd.Timedelta(days=1)
        plans["walk"] = forward_folds(panel.days, eve, studied.refit)
    tables, constants = [], {}
    for name, folds in plans.items():
        rehearsal = name == "walk"
        forecasts = join([rows for _, rows in walk(dataset, folds, Cache(settings.cache), gates=rehearsal)])
        scopes = {
            f"fold_{n}": panel.days[panel.days.slice_indexer(f.first, f.last)] for n, f in enumerate(folds, 1)
        }
        judged = studied if rehearsal else studied.model_copy(update={"books": {}})
        assessment = Assessment(
            judged, panel, with_outcomes(studied, panel, forecasts), {} if rehearsal else scopes
        )
        Path(out).mkdir(parents=True, exist_ok=True)
        assessment.forecasts.to_parquet(Path(out, f"forecasts-{name}.parquet"))
        scope = assessment.metrics["scope"]
        own = scope.where(scope.isin(scopes), f"{name}/" + scope).replace(f"{name}/all", name)
        tables.append(assessment.metrics.assign(scope=own))
        for claim_name, claim in studied.claims.items():
            differences = daily_differences(studied, claim, assessment.forecasts, assessment.books)
            if found := claim_constants(differences):
                constants[claim_name] = (found.variance, found.skewness, len(differences))
    Path(out).mkdir(parents=True, exist_ok=True)
    pd.concat(tables).to_csv(Path(out, "metrics.csv"), index=False)
    pd.DataFrame(constants, ["variance", "skewness", "days"]).T.to_csv(
        Path(out, "constants.csv"), index_label="claim"
    )
