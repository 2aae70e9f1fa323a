"""The daily flow's checks without its writes."""

from dataclasses import replace

from forwardcheck.audit.replay import replay_latest
from forwardcheck.market.market import Market
from forwardcheck.pipeline.admitting import admit_specs
from forwardcheck.pipeline.adopting import changed_suites, moved_in_market
from forwardcheck.pipeline.bars import pull_bars, validate_bars
from forwardcheck.pipeline.failures import Failure, Failures, isolated
from forwardcheck.pipeline.faults import failures_of, not_final_yet
from forwardcheck.pipeline.plan import Plan
from forwardcheck.record.code import changed_code
from forwardcheck.record.due import due_folds, unissued
from forwardcheck.record.forecasts import fit_entry, stored_dataset
from forwardcheck.record.rules import older_rules
from forwardcheck.specs.schema import Spec


def dry_run(plan: Plan) -> tuple[list[str], Failures]:
    """What a run would do, and what would fail."""
    failures, adopts = Failures(), bool(plan.accept_change and changed_suites(plan))
    update = pull_bars(plan)
    update = validate_bars(
        replace(update, anew=update.anew or adopts), plan.wanted_suites if adopts else plan.suites
    )
    market, ledger = update.market, plan.ledger
    admitted = admit_specs(plan, market, failures)
    bars, actions = market.bars, market.findings["action"].value_counts()
    lines = [
        f"Store: {ledger.store.location}, {len(ledger.entries)} entries. Nothing is written.",
        f"Source: {plan.location} ({plan.opened.source_kind}), {bars['ticker'].nunique():,} tickers, "
        f"{bars['date'].min():%Y-%m-%d} to {market.end:%Y-%m-%d}, {len(update.rows):,} new or revised bars.",
        f"Findings: {', '.join(f'{count:,} {action}' for action, count in actions.items()) or 'none'}.",
    ]
    moved = [f"Findings: {change}" for change in moved_in_market(plan)]
    for spec in (spec for spec in plan.specs if spec in admitted or spec not in plan.new):
        with isolated(spec.name, failures):
            lines.append(_work(plan, spec, market))
            if changed_code(ledger, spec, plan.settings.modules):
                moved += [
                    f"{spec.name}: {change}"
                    for change in replay_latest(ledger, spec, plan.settings.modules).moved
                ]
    lines += [f"Would move: {change}." for change in moved]
    if moved and not plan.accept_change:
        failures.append(
            Failure(None, 'The code has changed what is stored. A run needs --accept-change "REASON".')
        )
    rules = f"Would adopt the suites {', '.join(changed_suites(plan))}." if adopts else older_rules(ledger)
    return [*lines, *filter(None, [rules, not_final_yet(plan)])], failures + failures_of(plan, update)


def _work(plan: Plan, spec: Spec, market: Market) -> str:
    ledger = plan.ledger
    dataset = stored_dataset(ledger, spec, market, plan.settings.modules)
    folds = due_folds(ledger, dataset, unissued(ledger, dataset, market), plan.until)
    days = sum(len(market.days[market.days.slice_indexer(fold.first, fold.last)]) for fold in folds)
    refits = sum(fit_entry(ledger, spec, fold.fit_day) is None for fold in folds)
    state = f"would be registered as {spec.hash[:12]}" if spec in plan.new else "is registered"
    return f"{spec.name} {state}; days to forecast: {days}; fits: {refits}."
