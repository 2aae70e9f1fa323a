"""Which faults of the bars fail a run, and what is merely waited for."""

import pandas as pd

from forwardcheck import clock
from forwardcheck.market.calendar import OBSERVED, Calendar
from forwardcheck.market.faults import faults_of
from forwardcheck.pipeline.failures import Failure, Failures, told
from forwardcheck.pipeline.plan import Plan
from forwardcheck.pipeline.update import Update
from forwardcheck.record.rules import older_rules
from forwardcheck.results.status import latest_summary
from forwardcheck.store.ledger import Ledger

MOST_TOLD = 5


def failures_of(plan: Plan, update: Update) -> Failures:
    """A gap fails only the run that first meets it. A fault of the latest day fails each try."""
    assert update.watch is not None
    faults = faults_of(update.market, update.watch.required, pd.Timestamp(update.watch.cutoff))
    known = told(plan.ledger)
    new = [f for f in faults if not f.is_only_unfinished and (f.is_open or f.key not in known)]
    failures = [Failure(None, refusal) for refusal in update.refusals]
    if len(new) > MOST_TOLD:
        earlier, new = new[:-MOST_TOLD], new[-MOST_TOLD:]
        message = (
            f"{len(earlier)} earlier gaps, from {earlier[0].key} on, are listed by `forwardcheck verify`."
        )
        failures.append(Failure(None, message, tuple(fault.key for fault in earlier)))
    return failures + [Failure(None, str(fault), (fault.key,)) for fault in new]


def not_final_yet(plan: Plan) -> str | None:
    """When a day that has been traded will be ready, if it is not yet."""
    calendar, now = Calendar(plan.opened.calendar), clock.now()
    day = calendar.last_closed(now)
    if calendar.name == OBSERVED or (plan.until and plan.until < day):
        return None
    ready = calendar.final_at(day, plan.final_hour)
    if ready <= now:
        return None
    deadline = calendar.next_open(pd.DatetimeIndex([day]))[0].tz_convert(calendar.zone)
    return (
        f"The bars of {day:%Y-%m-%d} are not final yet. They will be ready at {ready:%H:%M on %Y-%m-%d} "
        f"({calendar.zone}); a run from then until {deadline:%H:%M on %Y-%m-%d} makes live forecasts."
    )


def remarks(ledger: Ledger, plan: Plan) -> list[str]:
    """A run's last lines."""
    health = latest_summary(ledger).health
    return [*health.lines(), *filter(None, [older_rules(ledger), not_final_yet(plan)])]
