"""Claims in plain words: who is ahead, by how much, and whether that is settled."""

import math
from typing import Any

import numpy as np

from forwardcheck.books import side_by_side
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.market.panel import YEAR
from forwardcheck.results.wording import number
from forwardcheck.specs.book_ids import MATCHED
from forwardcheck.specs.claims import ClaimSpec

# What each side's value is called, its format, and the format of a lead.
UNITS = {
    "top_hits": ("hit rate", ".1%", ".1%"),
    "accuracy": ("accuracy", ".1%", ".1%"),
    "brier": ("Brier", ".4f", ".4f"),
    "average_precision": ("PR-AUC", ".3f", ".3f"),
    "return": ("return a year", ".1%", ".1%"),
    "variance": ("volatility", ".1%", ".2%"),
}


def claim_rows(assessment: Assessment) -> list[dict[str, Any]]:
    spec, verdicts = assessment.spec, assessment.verdicts.set_index(["claim", "scope"])
    rows = []
    for name, claim in spec.claims.items():
        found, live = verdicts.loc[name, "all"], verdicts.loc[name, "live"]
        sides = [_forecaster(side) for side in (claim.subject, claim.against)]
        rows.append(
            {
                "spec": spec.name,
                "claim": name,
                "text": claim.text,
                "source_says": claim.source_says,
                "published": claim.published,
                "after_holdout": any(
                    spec.forecasters[s].after_holdout for s in sides if s in spec.forecasters
                ),
                **_lead(claim, found, sides),
                "exposures": _exposures(assessment, claim, found["estimate"]),
                "verdict": found["verdict"] or None,
                "live_verdict": live["verdict"] or None,
                "outlook": _outlook(claim, found),
                **{key: int(found[key]) for key in ("days", "days_backfill", "days_live", "days_late")},
            }
        )
    return rows


def _forecaster(side: str) -> str:
    if side.endswith(MATCHED):
        return "matched equal weight"
    parts = side.split("/")
    return parts[1] if len(parts) == 3 else parts[0]


def _lead(claim: ClaimSpec, found: Any, sides: list[str]) -> dict[str, Any]:
    estimate = float(found["estimate"])
    if math.isnan(estimate):
        return {"estimate": None, "ahead": None, "holds": None, "lead": "", "values": "", "agrees": None}
    values, scale = np.array([found["subject_value"], found["against_value"]]), 1.0
    if claim.measure == "return":
        values, scale = values * YEAR, YEAR
    elif claim.measure == "variance":  # a gap in variance over the sum of the volatilities is their gap
        values = np.sqrt(values * YEAR)
        scale = YEAR / (values.sum() or 1)
    unit, level, gap = UNITS[claim.measure]
    order = 1 if estimate >= 0 else -1
    low, high = (order * scale * np.array([found["so_far_low"], found["so_far_high"]]))[::order]

    def points(value: float) -> str:
        return number(value, gap).removesuffix("%")

    lead = f"by {points(order * scale * estimate)}{' points' if gap.endswith('%') else ''}"
    return {
        "estimate": estimate,
        "ahead": sides[::order][0] if estimate else "level",
        "holds": estimate > 0,
        "lead": lead + (f" ({points(low)} to {points(high)})" if np.isfinite(low) else ""),
        "values": f"{unit} " + " against ".join(number(value, level) for value in values[::order]),
        "agrees": None if claim.source_says == "untested" else (estimate > 0) == (claim.source_says == "yes"),
    }


def _exposures(assessment: Assessment, claim: ClaimSpec, estimate: float) -> str:
    """A book matched on past days can end up holding more or less, which alone would move a return claim."""
    if claim.measure != "return" or math.isnan(estimate):
        return ""
    held = side_by_side(assessment.books, claim.subject, claim.against, "exposure").mean()
    return "exposure " + " against ".join(
        number(share, ".0%") for share in held[:: 1 if estimate >= 0 else -1]
    )


def _outlook(claim: ClaimSpec, found: Any) -> str:
    if not found["verdict"]:
        return (
            "no daily loss to test" if claim.measure == "average_precision" else "the spec has no constants"
        )
    needed = found["days_needed"]
    if found["verdict"] != "undecided" or math.isnan(needed):
        return ""
    return f"about {float(f'{needed:.2g}'):,.0f} more days" if needed <= 100 * YEAR else "over a century more"
