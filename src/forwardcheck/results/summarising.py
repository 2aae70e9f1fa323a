"""Scores each spec by itself, and then puts the summary together."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from forwardcheck import forecasters
from forwardcheck.books.grades import GRADES, grade_ranks
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.ladder import allow_for_all
from forwardcheck.market.market import Market
from forwardcheck.market.sources.delivery import LIKELY_RENAME
from forwardcheck.market.sources.membership import stale_warning
from forwardcheck.record.coverage import coverage, live_days
from forwardcheck.record.entries import Reported
from forwardcheck.record.freezing import Registration, registrations
from forwardcheck.record.opening import opening
from forwardcheck.results.assessing import assess
from forwardcheck.results.checkup import health_of
from forwardcheck.results.claims import Claim
from forwardcheck.results.latest_day import LatestDay
from forwardcheck.results.news import news
from forwardcheck.results.notes import note_on
from forwardcheck.results.standings import claims_of
from forwardcheck.results.status import latest_summary
from forwardcheck.results.summary import Days, NegativeSkill, SpecRecord, Summary, Witness
from forwardcheck.results.survivorship import unavailable_by_year
from forwardcheck.results.today import SpecToday, Today
from forwardcheck.store.ledger import Ledger

LEAST_SKILL = -0.0005  # above it, a Brier skill is written as zero


@dataclass(frozen=True)
class ScoredSpec:
    """All that is committed of one spec. It is worked out at once, so that it can fail alone."""

    record: SpecRecord
    assessment: Assessment | None = None  # None until the spec has a forecast, as is all below
    verdicts: pd.DataFrame | None = None
    days: pd.DataFrame | None = None
    claims: list[Claim] = field(default_factory=list)
    today: SpecToday | None = None
    negative_skill: list[NegativeSkill] = field(default_factory=list)


def score_spec(
    ledger: Ledger, registration: Registration, market: Market, modules: Collection[str]
) -> ScoredSpec:
    assessment, own = assess(ledger, registration, market, modules), registration.spec.forecasters
    if assessment is None:
        return ScoredSpec(_record(registration, market))
    verdicts = allow_for_all(assessment.verdicts, claims_in_store(ledger))
    days = _graded_days(assessment.forecasts, own)
    record = _record(registration, market, days.index.max() if len(days) else None)
    return ScoredSpec(
        record.model_copy(update={"days": _count([days]), **_row_counts(assessment)}),
        assessment,
        verdicts,
        days,
        claims_of(assessment, verdicts),
        None if registration.retired else LatestDay(assessment).said(market.end, own),
        _negative_skill(assessment, own),
    )


def summarise(
    ledger: Ledger, market: Market, scored: Mapping[str, ScoredSpec], unscored: Mapping[str, str]
) -> Summary:
    assert market.end
    assessments = {name: each.assessment for name, each in scored.items() if each.assessment}
    forecasts = [each.forecasts for each in assessments.values()]
    renames = market.all_findings[market.all_findings["check"] == LIKELY_RENAME]
    summary = Summary(
        through=market.end.date(),
        cutoff=opening(ledger).cutoff,
        simulated=market.simulated,
        days=_count(each.days for each in scored.values() if each.days is not None),
        witness=Witness(**coverage(ledger, live_days(ledger, forecasts, market.calendar))),
        specs=[each.record for each in scored.values()],
        unscored=dict(unscored),
        claims=[claim for each in scored.values() for claim in each.claims],
        claims_in_store=claims_in_store(ledger),
        today=Today.of([each.today for each in scored.values() if each.today]),
        worse_than_constant=[row for each in scored.values() for row in each.negative_skill],
        unavailable=unavailable_by_year(market),
        stale_membership=stale_warning(market.listing.as_of, market.end),
        likely_renames=dict(zip(renames["ticker"], renames["detail"], strict=True)),
        health=health_of(ledger, market, assessments),
    )
    reported = ledger.last(Reported)
    before = latest_summary(ledger.as_of(reported)) if reported else Summary()
    return summary.model_copy(update={"news": news(before, summary)})


def claims_in_store(ledger: Ledger) -> int:
    """Retired specs count, so that retiring one does not help the rest."""
    return sum(len(each.spec.claims) for each in registrations(ledger).values())


def _graded_days(forecasts: pd.DataFrame, own: Collection[str]) -> pd.DataFrame:
    """By date, the `grade` of the best row of the `own` forecasters, and whether the day is `pending`."""
    forecasts = forecasts.loc[forecasts["forecaster"].isin(list(own)), ["date", "grade", "pending"]]
    rows = pd.DataFrame({"rank": grade_ranks(forecasts), "pending": forecasts["pending"].to_numpy()})
    days = rows.groupby(forecasts["date"].to_numpy()).min()
    return days.assign(grade=[GRADES[rank] for rank in days["rank"]])


def _count(graded: Iterable[pd.DataFrame]) -> Days:
    if not (parts := [days for days in graded if len(days)]):
        return Days()
    days = pd.concat(parts)
    counts = {grade: days.index[days["grade"] == grade].nunique() for grade in GRADES}
    matured = (days["grade"] == "live") & ~days["pending"]
    return Days(**counts, matured_live=days.index[matured].nunique())


def _record(registration: Registration, market: Market, last: pd.Timestamp | None = None) -> SpecRecord:
    spec, note = registration.spec, note_on(registration.spec)
    return SpecRecord(
        name=spec.name,
        title=spec.title,
        hash=registration.entry.details.hashes[spec.name],
        cutoff=spec.cutoff,
        registered=registration.entry.time.date(),
        retired=registration.retired.time.date() if registration.retired else None,
        last_forecast=last.date() if last else None,
        stale_after=market.calendar.overdue_at(last or pd.Timestamp(spec.cutoff)).to_pydatetime(),
        days=Days(),
        left_out=forecasters.left_out(spec),
        question=note.question,
        front=note.front,
    )


def _row_counts(assessment: Assessment) -> dict[str, float | None]:
    """Of the rows that the forecasters share."""
    metrics, first = assessment.metrics, next(iter(assessment.by_forecaster))
    own = metrics[(metrics["scope"] == "all") & (metrics["subject"] == first)].set_index("metric")["value"]
    counts = {name: int(own[name]) for name in ("rows", "pending", "unresolved")}
    return {**counts, "base_rate": float(own["base_rate"]) if "base_rate" in own else None}


def _negative_skill(assessment: Assessment, own: Collection[str]) -> list[NegativeSkill]:
    metrics, names = assessment.metrics, note_on(assessment.spec).forecasters
    skill = metrics[(metrics["scope"] == "all") & (metrics["metric"] == "brier_skill")]
    return [
        NegativeSkill(
            spec=row.spec, forecaster=row.subject, label=names[row.subject].name, brier_skill=row.value
        )
        for row in skill.itertuples()
        if row.value < LEAST_SKILL and row.subject in own
    ]
