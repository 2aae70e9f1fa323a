"""Works out a record's Health."""

from collections.abc import Iterator, Mapping

import pandas as pd

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.market.faults import faults_of
from forwardcheck.market.findings import MISSING, UNUSED_SETTLEMENT
from forwardcheck.market.market import Market
from forwardcheck.market.panel import Grid
from forwardcheck.market.settlements import current_tickers
from forwardcheck.record.entries import Delivery, RulesChanged, Withdrawn
from forwardcheck.record.freezing import Registration, registrations
from forwardcheck.record.markets import LISTING_TABLES, delivered_tables, recorded_watch
from forwardcheck.results.health import Amendment, Gap, Health, LostRows, Quarantine
from forwardcheck.store.ledger import Ledger


def health_of(ledger: Ledger, market: Market, assessments: Mapping[str, Assessment]) -> Health:
    known, watch, findings = registrations(ledger), recorded_watch(ledger, market), market.all_findings
    running = {name: each for name, each in assessments.items() if not known[name].retired}
    today = findings[(findings["date"] == market.end) & (findings["ticker"] != "")]
    quarantines = today[today["action"] == "quarantine"].drop_duplicates("ticker")
    idle = findings[findings["check"] == UNUSED_SETTLEMENT]
    return Health(
        late=list(today.loc[today["check"] == MISSING, "ticker"]),
        quarantined=[Quarantine(ticker=row.ticker, check=row.check) for row in quarantines.itertuples()],
        waiting=[str(f) for f in faults_of(market, watch.required, pd.Timestamp(watch.cutoff)) if f.is_open],
        gaps=[
            gap
            for name, each in known.items()
            for gap in gaps_of(each, assessments[name].forecasts if name in assessments else None, market)
        ],
        lost_rows=[lost for each in running.values() for lost in _lost_rows(each)],
        settlements={name: _settlements_touching(each, market) for name, each in assessments.items()},
        idle_settlements=[
            f"{row.date:%Y-%m-%d} {row.ticker}".strip() + f": {row.detail}" for row in idle.itertuples()
        ],
        amendments=amendments_of(ledger),
        has_membership=market.listing.membership is not None,
    )


def gaps_of(registration: Registration, rows: pd.DataFrame | None, market: Market) -> Iterator[Gap]:
    """`rows` have the `date` and `grade` of the spec's forecasts."""
    spec, days = registration.spec, market.days
    grades = pd.Series("missing", days[days > pd.Timestamp(spec.cutoff)])
    if rows is not None:
        grades.update(
            rows["grade"].cat.as_ordered().groupby(rows["date"]).min().astype(str)
        )  # each day's best
    if registration.retired:
        grades = grades[grades.index <= (pd.NaT if rows is None else rows["date"].max())]
    for _, run in grades.groupby((grades != grades.shift()).cumsum()):
        if run.iloc[0] in ("missing", "late"):
            yield Gap(
                spec=spec.name,
                kind=run.iloc[0],
                first=run.index[0].date(),
                last=run.index[-1].date(),
                days=len(run),
            )


def _lost_rows(assessment: Assessment) -> Iterator[LostRows]:
    dates = assessment.forecasts["date"]
    panel = assessment.panel.since(dates.min()).until(dates.max())
    owed = panel.universe & panel.tradable
    for name, rows in assessment.by_forecaster.items():
        lost = owed & ~Grid(rows, panel.days, panel.tickers).mark()
        if name in assessment.spec.fitted and lost.any(axis=None):
            whole = lost.any(axis=1) & (lost == owed).all(axis=1)
            yield LostRows(
                spec=assessment.spec.name,
                forecaster=name,
                rows=int(lost.sum().sum()),
                whole_days=list(panel.days[whole].date),
                today=list(panel.tickers[lost.iloc[-1]]) if dates.max() == assessment.panel.days[-1] else [],
            )


def _settlements_touching(assessment: Assessment, market: Market) -> int:
    scored = market.settlements[market.settlements["date"] > pd.Timestamp(assessment.spec.cutoff)]
    tickers = current_tickers(scored["ticker"], scored["date"], market.settlements)
    own = [*assessment.forecasts["ticker"].unique(), assessment.spec.benchmark]
    return int(((scored["kind"] == "closure") | tickers.isin(own)).sum())


def amendments_of(ledger: Ledger) -> list[Amendment]:
    return sorted(_amendments(ledger), key=lambda each: each.day)


def _amendments(ledger: Ledger) -> Iterator[Amendment]:
    for void in ledger.find(Withdrawn):
        what = f"The delivery of entry {void.details.entry} was withdrawn"
        yield Amendment(day=void.time.date(), what=what, reason=void.details.reason)
    for rules in ledger.find(RulesChanged):
        said = rules.details
        adopted = [f"suites adopted: {', '.join(said.suites)}"] if said.suites else []
        if said.reason:
            what = f"Validation changed ({'; '.join([*adopted, *said.moved]) or 'the shipped suites'})"
            yield Amendment(day=rules.time.date(), what=what, reason=said.reason)
    borrowed: dict[str, str] = {}
    for entry in ledger.find(Delivery):
        changed = [name for name in delivered_tables(entry) if name in LISTING_TABLES]
        changed += [
            f"source of {ticker}"
            for ticker in sorted(dict(entry.details.borrowed.items() ^ borrowed.items()))
        ]
        borrowed = entry.details.borrowed
        if entry.details.reason and changed:
            yield Amendment(
                day=entry.time.date(), what=f"New {', '.join(changed)}", reason=entry.details.reason
            )
