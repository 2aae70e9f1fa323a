"""A report's front page as plain data, for the page, `status`, Prefect's UI and notifications."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from forwardcheck import forecasters
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.claims import GRADES
from forwardcheck.market.market import Market
from forwardcheck.record.coverage import coverage, live_days
from forwardcheck.record.freezing import Registration
from forwardcheck.report.claims import claim_rows
from forwardcheck.report.data import stale_membership, unavailable_by_year
from forwardcheck.report.today import today
from forwardcheck.store.ledger import Ledger


def summarise(
    ledger: Ledger, market: Market, known: Mapping[str, Registration], assessments: Mapping[str, Assessment]
) -> dict[str, Any]:
    scored = [each.forecasts for each in assessments.values()]
    days = (
        pd.concat([_days(rows) for rows in scored]) if scored else pd.DataFrame(columns=["grade", "matured"])
    )
    return {
        "through": f"{market.end:%Y-%m-%d}",
        "cutoff": ledger.entries[0].details["cutoff"],
        "simulated": market.simulated,
        "days": _count_days(days),
        "witness": coverage(ledger, live_days(ledger, scored, market.calendar)),
        "specs": [_spec(each, assessments.get(name), market) for name, each in known.items()],
        "claims": [row for each in assessments.values() for row in claim_rows(each)],
        "today": today([each for name, each in assessments.items() if not known[name].retired], market.end),
        "worse_than_constant": [row for each in assessments.values() for row in _negative_skill(each)],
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
        "hash": registration.entry.details["hashes"][spec.name],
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
