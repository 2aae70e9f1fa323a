"""A report's front page as plain data, for the page, `status`, Prefect's UI and notifications."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from forwardcheck import forecasters
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.claims import GRADES
from forwardcheck.market.market import Market
from forwardcheck.record.coverage import coverage, live_days
from forwardcheck.record.freezing import Registration
from forwardcheck.record.opening import opening
from forwardcheck.results.assessing import assess
from forwardcheck.results.claims import claim_rows
from forwardcheck.results.survivorship import stale_membership, unavailable_by_year
from forwardcheck.results.today import spec_today, today
from forwardcheck.store.ledger import Ledger


@dataclass(frozen=True)
class ScoredSpec:
    """All that is committed of one spec. It is worked out at once, so that it can fail alone."""

    assessment: Assessment | None  # None until the spec has a forecast
    standing: dict[str, Any]
    claims: list[dict[str, Any]]
    today: dict[str, Any] | None


def score_spec(
    ledger: Ledger, registration: Registration, market: Market, modules: Collection[str]
) -> ScoredSpec:
    assessment = assess(ledger, registration, market)
    return ScoredSpec(
        assessment,
        _spec(registration, assessment, market),
        claim_rows(assessment) if assessment else [],
        spec_today(assessment, market.end) if assessment and not registration.retired else None,
    )


def summarise(
    ledger: Ledger, market: Market, scored: Mapping[str, ScoredSpec], unscored: Mapping[str, str]
) -> dict[str, Any]:
    assessments = [each.assessment for each in scored.values() if each.assessment]
    forecasts = [each.forecasts for each in assessments]
    days = pd.concat(map(_days, forecasts)) if forecasts else pd.DataFrame(columns=["grade", "matured"])
    return {
        "through": f"{market.end:%Y-%m-%d}",
        "cutoff": str(opening(ledger).cutoff),
        "simulated": market.simulated,
        "days": _count_days(days),
        "witness": coverage(ledger, live_days(ledger, forecasts, market.calendar)),
        "specs": [each.standing for each in scored.values()],
        "unscored": dict(unscored),
        "claims": [row for each in scored.values() for row in each.claims],
        "today": today([each.today for each in scored.values() if each.today]),
        "worse_than_constant": [row for each in assessments for row in _negative_skill(each)],
        "unavailable": unavailable_by_year(market),
        "stale_membership": stale_membership(market),
    }


def _days(forecasts: pd.DataFrame) -> pd.DataFrame:
    first = forecasts.drop_duplicates("date").set_index("date")
    return pd.DataFrame({"grade": first["grade"], "matured": ~first["pending"]})


def _count_days(days: pd.DataFrame) -> dict[str, int]:
    live = days["grade"] == "live"
    counts = {grade: days.index[days["grade"] == grade].nunique() for grade in GRADES}
    return counts | {"matured_live": days.index[live & days["matured"].astype(bool)].nunique()}


def _spec(registration: Registration, assessment: Assessment | None, market: Market) -> dict[str, Any]:
    spec = registration.spec
    last = assessment.forecasts["date"].max() if assessment else pd.Timestamp(spec.cutoff)
    found = {
        "name": spec.name,
        "hash": registration.entry.details.hashes[spec.name],
        "registered": f"{registration.entry.time:%Y-%m-%d}",
        "retired": registration.retired and f"{registration.retired.time:%Y-%m-%d}",
        "last_forecast": assessment and f"{last:%Y-%m-%d}",
        "stale_after": market.calendar.overdue_at(last).isoformat(),
        "left_out": forecasters.left_out(spec),
    }
    if assessment is None:
        return found | {"days": dict.fromkeys([*GRADES, "matured_live"], 0)}
    first = next(iter(assessment.by_forecaster))
    overall = assessment.metrics[assessment.metrics["scope"] == "all"]
    own = overall[overall["subject"] == first].set_index("metric")["value"]
    counts = {name: int(own[name]) for name in ("rows", "pending", "unresolved")}
    return (
        found | counts | {"days": _count_days(_days(assessment.forecasts)), "base_rate": own.get("base_rate")}
    )


def _negative_skill(assessment: Assessment) -> list[dict[str, Any]]:
    skill = assessment.metrics.query("scope == 'all' and metric == 'brier_skill' and value < -0.0005")
    return [
        {"spec": row.spec, "forecaster": row.subject, "brier_skill": row.value} for row in skill.itertuples()
    ]
