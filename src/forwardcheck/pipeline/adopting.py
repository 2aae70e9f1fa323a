"""Holds validation and chaining to what they did before, and adopts other suites when told to."""

from forwardcheck.audit.markets import replay_market
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.errors import ForwardcheckError
from forwardcheck.pipeline import log
from forwardcheck.pipeline.failures import Failure, Failures
from forwardcheck.pipeline.plan import Plan, own_suites
from forwardcheck.record.code import changes_since, market_code
from forwardcheck.record.entries import RulesChanged
from forwardcheck.record.rules import commit_suites, older_rules, rules_entry, shipped_suites_hash


def moved_in_market(plan: Plan) -> list[str]:
    """What the running code makes differently of the stored bars."""
    if not changes_since(market_code(plan.ledger), ()):
        return []
    log.info("The code has changed, so the stored bars are being validated again")
    return replay_market(plan.ledger)


def changed_suites(plan: Plan) -> list[str]:
    frozen, wanted = plan.suites, plan.wanted_suites
    return sorted(name for name in frozen | wanted if frozen.get(name) != wanted.get(name))


def keep_or_adopt_rules(plan: Plan, failures: Failures) -> None:
    ledger, accepted = plan.ledger, plan.accept_change
    if not ledger.entries:
        return
    if plan.unread_suites:
        failures.append(Failure(None, plan.unread_suites))
    other_code, moved = changes_since(market_code(ledger), ()), moved_in_market(plan)
    if moved and not accepted:
        raise ForwardcheckError(
            f"Every spec is stopped: {', '.join(other_code)} changed, and the stored bars no longer give the "
            f"stored findings: {'; '.join(moved)}. Restore the earlier code, or go on with "
            '--accept-change "REASON", which every later report will list.'
        )
    changed, held = changed_suites(plan), rules_entry(ledger).details
    adopts = bool(accepted and (changed or older_rules(ledger)))
    if other_code or adopts:
        details = RulesChanged(
            code=fingerprint(),
            suites=changed if adopts else [],
            moved=moved,
            reason=accepted if adopts or moved else None,
            shipped_suites=shipped_suites_hash() if adopts else held.shipped_suites,
            own_suites=own_suites(plan.wanted_suites) if adopts else held.own_suites,
        )
        commit_suites(ledger, details, plan.wanted_suites if adopts else plan.suites)
    if own := [name for name in changed if name in own_suites(plan.wanted_suites) and not adopts]:
        message = (
            f"The suite {', '.join(own)} is not what the store froze. The frozen suite serves. "
            'Restore it, or adopt it with --accept-change "REASON".'
        )
        failures.append(Failure(None, message))
