"""The daily flow's checks without its writes. It calls the tasks' functions, so no Prefect server starts."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from forwardcheck.pipeline.plan import plan_run
from forwardcheck.record.forecasts import due_folds, fit_entry
from forwardcheck.settings import Settings
from forwardcheck.tasks.forecasting import admit_specs
from forwardcheck.tasks.market import pull_bars, suites_for, validate_bars


def dry_run(
    settings: Settings, specs: Sequence[str], until: date | None, register: bool
) -> tuple[list[str], list[str]]:
    """What a run would do, and what would fail."""
    plan, last = plan_run(settings, specs, register), pd.Timestamp(until) if until else None
    update = validate_bars.fn(pull_bars.fn(plan, last), suites_for(plan), plan.served)
    market, ledger = update.market, plan.ledger
    admitted, refusals = admit_specs.fn(plan, market)
    bars, actions = market.bars, market.findings["action"].value_counts()
    lines = [
        f"Store: {ledger.store.location}, {len(ledger.entries)} entries. Nothing is written.",
        f"Source: {plan.location} ({plan.pins.source_kind}), {bars['ticker'].nunique():,} tickers, "
        f"{bars['date'].min():%Y-%m-%d} to {market.end:%Y-%m-%d}, {len(update.rows):,} new or revised bars.",
        f"Findings: {', '.join(f'{count:,} {action}' for action, count in actions.items()) or 'none'}.",
    ]
    for spec in (spec for spec in plan.specs if spec in admitted or spec not in plan.new):
        folds = due_folds(ledger, spec, market, last)
        days = sum(market.settled[2].to_series().between(fold.first, fold.last).sum() for fold in folds)
        refits = sum(fit_entry(ledger, spec, fold.fit_day) is None for fold in folds)
        state = f"would be registered as {spec.hash[:12]}" if spec in admitted else "is registered"
        lines.append(f"{spec.name} {state}; days to forecast: {days}; fits: {refits}.")
    return lines, [*(message for _, message in refusals), *filter(None, [update.blockage])]
