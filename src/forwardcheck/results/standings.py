"""Reads a spec's claims from its rows of the `verdicts` table."""

import math

import pandas as pd

from forwardcheck.books import side_by_side
from forwardcheck.evaluation import ladder
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.market.panel import YEAR
from forwardcheck.results.claims import Claim, Rung
from forwardcheck.results.wording import number, unit_of
from forwardcheck.specs.claims import ClaimSpec
from forwardcheck.specs.schema import Spec


def claims_of(assessment: Assessment, verdicts: pd.DataFrame) -> list[Claim]:
    """`verdicts` are the assessment's, with or without the columns that allow for all claims."""
    rows = {(row["claim"], row["scope"]): row for row in verdicts.to_dict("records")}
    return [
        _claim(assessment, name, rows[name, "all"], rows[name, "live"]) for name in assessment.spec.claims
    ]


def _claim(assessment: Assessment, name: str, row: ladder.Row, live: ladder.Row) -> Claim:
    spec, claim = assessment.spec, assessment.spec.claims[name]
    is_measured = not math.isnan(row["estimate"])
    has_leader = is_measured and row["estimate"] != 0 and claim.source_says != "untested"
    return Claim(
        spec=spec.name,
        claim=name,
        text=claim.text,
        source_says=claim.source_says,
        published=claim.published,
        after_holdout=any(spec.forecasters[each].after_holdout for each in forecasters_of(spec, claim)),
        estimate=row["estimate"],
        values=side_values(claim, row) if is_measured else "",
        exposures=_exposures(assessment, claim) if is_measured else "",
        agrees=(row["estimate"] > 0) == (claim.source_says == "yes") if has_leader else None,
        verdict=row["verdict"] or None,
        live_verdict=live["verdict"] or None,
        days=row["days"],
        days_backfill=row["days_backfill"],
        days_live=row["days_live"],
        days_late=row["days_late"],
        standing=rung(claim, row),
        live_standing=rung(claim, live),
        constants=f"variance {claim.variance:g}, skewness {claim.skewness:g}" if claim.variance else "",
        review=claim.review,
        coverage=_coverage(assessment, claim),
    )


def rung(claim: ClaimSpec, row: ladder.Row) -> Rung:
    now, scale = ladder.standing(row), scale_of(claim, row)
    return Rung(
        words=now.words,
        question=now.question,
        side=now.side,
        measure=claim.measure,
        edge=now.estimate * scale,
        low=now.low * scale,
        high=now.high * scale,
        margin=now.margin * scale,
        scale=scale,
        days=row["days"],
        days_backfill=row["days_backfill"],
        days_late=row["days_late"],
        outlook=ladder.outlook(row),
        survives=None if pd.isna(row.get("survives")) else row["survives"],
        among_all=row.get("standing_among_all", ""),
    )


def scale_of(claim: ClaimSpec, row: ladder.Row) -> float:
    """What turns a daily difference into the unit that readers see."""
    if claim.measure == "variance":
        # A gap in variance, over the sum of the two volatilities, is the gap between those.
        both = _in_unit(claim, row["subject_value"]) + _in_unit(claim, row["against_value"])
        return YEAR / both if both > 0 else 1.0
    return YEAR if claim.measure == "return" else 1.0


def side_values(claim: ClaimSpec, row: ladder.Row) -> str:
    """The subject's comes first, as in the claim's text and in the source's figures."""
    unit = unit_of(claim.measure)
    own, other = (unit.value(_in_unit(claim, row[f"{side}_value"])) for side in ("subject", "against"))
    return f"{unit.name} {own} against {other}" if claim.against else f"{unit.name} {own}"


def _in_unit(claim: ClaimSpec, daily: float) -> float:
    if claim.measure == "variance":
        return math.sqrt(daily * YEAR)
    return daily * YEAR if claim.measure == "return" else daily


def forecasters_of(spec: Spec, claim: ClaimSpec) -> list[str]:
    """Those behind its sides, the subject's first. A yardstick such as equal weight has none."""
    named = [side.split("/")[1] if "/" in side else side for side in (claim.subject, claim.against or "")]
    return [name for name in dict.fromkeys(named) if name in spec.forecasters]


def _coverage(assessment: Assessment, claim: ClaimSpec) -> dict[str, float | None]:
    spec, metrics = assessment.spec, assessment.metrics
    covered = metrics[(metrics["scope"] == "all") & (metrics["metric"] == "coverage")].set_index("subject")
    submitted = [name for name in forecasters_of(spec, claim) if spec.forecasters[name].submitted]
    return {name: covered["value"].get(name) for name in submitted}


def _exposures(assessment: Assessment, claim: ClaimSpec) -> str:
    """A book matched on past days can end up holding more or less, which alone would move a return claim."""
    if claim.measure != "return" or claim.against is None:
        return ""
    held = side_by_side(assessment.books, claim.subject, claim.against, "exposure").mean()
    return "exposure " + " against ".join(number(share, ".0%") for share in held)
