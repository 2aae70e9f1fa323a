"""Whether each of a spec's claims is settled, on all days and on live days alone."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from forwardcheck.evaluation.bootstrap import day_weights, interval
from forwardcheck.evaluation.claims import GRADES, daily_differences, daily_values, shared_tallies
from forwardcheck.evaluation.metrics import point_values, resampled_values
from forwardcheck.evaluation.sequence import Constants, confidence_sequence, days_needed
from forwardcheck.specs.claims import ClaimSpec
from forwardcheck.specs.schema import Spec

INTERVAL_TYPES = dict.fromkeys(["estimate", "low", "high"], "float64")
PATH_TYPES = {"claim": "str", "date": "datetime64[us]", **INTERVAL_TYPES}
VERDICT_TYPES = {
    **dict.fromkeys(["spec", "claim", "scope"], "str"),
    "days": "int64",
    **INTERVAL_TYPES,
    "verdict": "str",
    **dict.fromkeys(["days_needed", "subject_value", "against_value"], "float64"),
    **dict.fromkeys(["days_backfill", "days_live", "days_late"], "int64"),
}


def judge(
    spec: Spec, forecasts: pd.DataFrame, books: pd.DataFrame, modules: Collection[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The verdicts as they stand, and each claim's interval over all days as it stood on each of them."""
    verdicts, paths = [], [pd.DataFrame(columns=list(PATH_TYPES)).astype(PATH_TYPES)]
    for name, claim in spec.claims.items():
        values = daily_values(spec, claim, forecasts, books, modules=modules)
        live = daily_values(spec, claim, forecasts, books, live_only=True, modules=modules)
        constants = None
        if claim.variance and claim.measure != "average_precision":
            constants = Constants(claim.variance, claim.skewness)
        for scope, days in {"all": values, "live": live}.items():
            verdicts.append({"spec": spec.name, "claim": name, "scope": scope} | _standing(days, constants))
        differences = values["difference"].dropna()
        intervals = confidence_sequence(differences.to_numpy(float), constants)
        paths.append(pd.DataFrame({"claim": name, "date": differences.index, **intervals._asdict()}))
    table = pd.DataFrame(verdicts, columns=list(VERDICT_TYPES)).astype(VERDICT_TYPES)
    table = table.assign(so_far_low=np.nan, so_far_high=np.nan)
    for row, name in table.loc[table["scope"] == "all", "claim"].items():
        for column, value in _so_far(spec, spec.claims[name], forecasts, books, modules).items():
            table.loc[row, column] = value
    return (
        table,
        pd.concat(paths, ignore_index=True).astype(PATH_TYPES),
    )


def _standing(days: pd.DataFrame, constants: Constants | None) -> dict[str, Any]:
    differences = days["difference"].to_numpy(float)
    estimate, low, high = (
        path[-1] if len(path) else math.nan for path in confidence_sequence(differences, constants)
    )
    verdict = "supported" if low > 0 else "contradicted" if high < 0 else "undecided"
    return {
        "days": len(days),
        "estimate": estimate,
        "low": low,
        "high": high,
        "verdict": verdict if constants else "",
        "days_needed": days_needed(differences, constants) if constants else math.nan,
        "subject_value": days["subject"].mean(),
        "against_value": days["against"].mean(),
    } | {f"days_{grade}": (days["grade"] == grade).sum() for grade in GRADES}


def _so_far(
    spec: Spec, claim: ClaimSpec, forecasts: pd.DataFrame, books: pd.DataFrame, modules: Collection[str]
) -> dict[str, float]:
    found: dict[str, float] = {}
    if claim.measure != "average_precision":
        differences = daily_differences(spec, claim, forecasts, books, modules=modules).to_numpy()
        draws = day_weights(len(differences), spec.label.horizon) @ differences / max(len(differences), 1)
    else:
        shared = [(tally, np.ones(len(tally.days), bool)) for tally in shared_tallies(spec, claim, forecasts)]
        if not shared:
            return found
        own, other = (float(point_values(*side)[claim.measure]) for side in shared)
        found = {"estimate": own - other, "subject_value": own, "against_value": other}
        draws = np.subtract(*(resampled_values(*side, spec.label.horizon)[claim.measure] for side in shared))
    return found | dict(zip(["so_far_low", "so_far_high"], interval(draws), strict=True))
