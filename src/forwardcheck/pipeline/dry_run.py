"""The daily flow's checks without its writes."""

from forwardcheck.pipeline.admitting import admit_specs
from forwardcheck.pipeline.bars import pull_bars, validate_bars
from forwardcheck.pipeline.failures import Failures
from forwardcheck.pipeline.plan import Plan
from forwardcheck.record.forecasts import due_folds, fit_entry


def dry_run(plan: Plan) -> tuple[list[str], list[str]]:
    """What a run would do, and what would fail."""
    update = validate_bars(pull_bars(plan), plan.suites, plan.served)
    market, ledger, refusals = update.market, plan.ledger, Failures()
    admitted = admit_specs(plan, market, refusals)
    bars, actions = market.bars, market.findings["action"].value_counts()
    lines = [
        f"Store: {ledger.store.location}, {len(ledger.entries)} entries. Nothing is written.",
        f"Source: {plan.location} ({plan.opened.source_kind}), {bars['ticker'].nunique():,} tickers, "
        f"{bars['date'].min():%Y-%m-%d} to {market.end:%Y-%m-%d}, {len(update.rows):,} new or revised bars.",
        f"Findings: {', '.join(f'{count:,} {action}' for action, count in actions.items()) or 'none'}.",
    ]
    for spec in (spec for spec in plan.specs if spec in admitted or spec not in plan.new):
        folds = due_folds(ledger, spec, market, plan.until)
        days = sum(market.days.to_series().between(fold.first, fold.last).sum() for fold in folds)
        refits = sum(fit_entry(ledger, spec, fold.fit_day) is None for fold in folds)
        state = f"would be registered as {spec.hash[:12]}" if spec in admitted else "is registered"
        lines.append(f"{spec.name} {state}; days to forecast: {days}; fits: {refits}.")
    return lines, [*(message for _, message in refusals), *filter(None, [update.blockage])]
