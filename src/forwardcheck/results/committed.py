"""The results as a ledger entry."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from forwardcheck.books.performance import METRIC_TYPES
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.ladder import allow_for_all
from forwardcheck.evaluation.verdicts import VERDICT_TYPES
from forwardcheck.market.market import Market
from forwardcheck.record.entries import Scored
from forwardcheck.results.status import SUMMARY
from forwardcheck.results.summarising import ScoredSpec, summarise
from forwardcheck.results.summary import Summary
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import to_parquet


@dataclass(frozen=True)
class Results:
    market: Market
    assessments: dict[str, Assessment]
    summary: Summary


def commit_results(
    ledger: Ledger,
    market: Market,
    scored: Mapping[str, ScoredSpec],
    unscored: Mapping[str, str],
    modules: Collection[str],
) -> Results:
    assessments = {name: each.assessment for name, each in scored.items() if each.assessment}
    summary = summarise(ledger, market, scored, unscored)
    metrics = [each.metrics for each in assessments.values()]
    verdicts = [each.verdicts for each in scored.values() if each.verdicts is not None]
    objects = {
        SUMMARY: summary.model_dump_json().encode(),
        "metrics.parquet": to_parquet(pd.concat(metrics or [_no_rows({"spec": "str", **METRIC_TYPES})])),
        "verdicts.parquet": to_parquet(pd.concat(verdicts or [allow_for_all(_no_rows(VERDICT_TYPES), 0)])),
    }
    assert summary.through
    details = Scored(through=summary.through, code=fingerprint(modules))
    ledger.commit(details, folder=f"results/{details.through}", objects=objects)
    return Results(market, assessments, summary)


def _no_rows(types: Mapping[str, str]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(types)).astype(types)
