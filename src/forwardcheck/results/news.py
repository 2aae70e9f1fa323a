"""What changed from one summary to a later one."""

from collections.abc import Iterator

from forwardcheck.results.claims import Claim, Rung
from forwardcheck.results.summary import Summary
from forwardcheck.results.wording import counted


def news(before: Summary, now: Summary) -> list[str]:
    """The most important first. A first report has none."""
    if before.through is None:
        return []
    return [*_risk(before, now), *changed_standings(before, now), *_specs(before, now), *_days(before, now)]


def changed_standings(before: Summary, now: Summary) -> Iterator[str]:
    known = {(claim.spec, claim.claim): claim for claim in before.claims}
    for claim in now.claims:
        was = known.get((claim.spec, claim.claim), claim)
        on_all = _change(was.standing, claim.standing, was.verdict, claim.verdict)
        on_live = _change(was.live_standing, claim.live_standing, was.live_verdict, claim.live_verdict)
        if on_all:
            yield f'{claim.spec}: "{claim.text}" {on_all}.'
        if on_live and not _all_live(claim):
            yield f'{claim.spec}: on live days alone, "{claim.text}" {on_live}.'


def _all_live(claim: Claim) -> bool:
    return claim.standing is not None and claim.standing == claim.live_standing


def _change(was: Rung | None, now: Rung | None, old_verdict: str | None, verdict: str | None) -> str:
    """A format 1 summary has no standing, so only its long-run verdict can have changed."""
    if now is None or (was.words == now.words if was else old_verdict == verdict):
        return ""
    edge = f": {now.interval}" if now.interval else ""
    return f"went from {was.words if was else old_verdict} to {now.in_full}{edge}"


def _risk(before: Summary, now: Summary) -> Iterator[str]:
    if {before.today.risk_off, now.today.risk_off} == {True, False}:
        yield "Risk-on turned to risk-off." if now.today.risk_off else "Risk-off turned to risk-on."


def _specs(before: Summary, now: Summary) -> Iterator[str]:
    known = {spec.name: spec for spec in before.specs}
    for spec in now.specs:
        if spec.name in known and spec.retired and not known[spec.name].retired:
            yield f"{spec.name} was retired."
        elif spec.name not in known and spec.name not in before.unscored:
            yield f"{spec.name} was registered."


def _days(before: Summary, now: Summary) -> Iterator[str]:
    added = {
        "live": now.days.live - before.days.live,
        "late": now.days.late - before.days.late,
        "backfilled": now.days.backfill - before.days.backfill,
    }
    if parts := [counted(count, f"{grade} day") for grade, count in added.items() if count > 0]:
        yield f"Added {' and '.join(parts)}."
