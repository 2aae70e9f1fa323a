"""The results as a ledger entry."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.metrics import METRIC_COLUMNS
from forwardcheck.evaluation.verdicts import VERDICT_TYPES
from forwardcheck.market.market import Market
from forwardcheck.record.entries import Scored
from forwardcheck.results.status import SUMMARY
from forwardcheck.results.summary import ScoredSpec, summarise
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import to_parquet


@dataclass(frozen=True)
class Results:
    market: Market
    assessments: dict[str, Assessment]
    summary: dict[str, Any]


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
    verdicts = [each.verdicts for each in assessments.values()]
    objects = {
        SUMMARY: json.dumps(summary).encode(),
        "metrics.parquet": to_parquet(
            pd.concat(metrics or [pd.DataFrame(columns=["spec", *METRIC_COLUMNS])])
        ),
        "verdicts.parquet": to_parquet(pd.concat(verdicts or [pd.DataFrame(columns=list(VERDICT_TYPES))])),
    }
    details = Scored(through=summary["through"], code=fingerprint(modules))
    ledger.commit(details, folder=f"results/{details.through}", objects=objects)
    return Results(market, assessments, summary)
