"""Summaries written by hand, for what no small store happens to show."""

from forwardcheck.results.claims import Claim, Rung
from forwardcheck.results.summary import Days, SpecRecord, Summary
from forwardcheck.results.today import SpecToday, Today


def rung_of(words="better so far", days_backfill=0, **changes):
    side = words.split()[0].rstrip(",")
    low, high = {"better": (0.01, 0.03), "worse": (-0.03, -0.01), "unclear": (-0.01, 0.05)}[side]
    content = {
        "words": words,
        "question": "long_run" if "last" in words else "so_far",
        "side": side,
        "measure": "accuracy",
        "edge": (low + high) / 2,
        "low": low,
        "high": high,
        "margin": 0,
        "scale": 1,
        "days": 100,
        "days_backfill": days_backfill,
        "outlook": "",
    }
    return Rung(**content | changes)


def summary_of(through, words, live_words, risk_off, **changes):
    """One spec with one claim. Without `words` the claim has no standing."""
    claim = Claim(
        spec="a",
        claim="b",
        text="B wins",
        verdict="undecided",
        live_verdict="undecided",
        standing=words and rung_of(words, days_backfill=40),
        live_standing=live_words and rung_of(live_words),
    )
    spec = SpecRecord(
        name="a",
        hash="",
        registered=through,
        retired=None,
        last_forecast=through,
        stale_after="2999-01-01T00:00Z",
        days=Days(),
    )
    lists = {name: [] for name in ("readings", "alerts", "changes", "books")}
    today = SpecToday(
        name="a",
        date=through,
        behind=False,
        ticker="A",
        event="stress",
        horizon=5,
        risk_off=risk_off,
        **lists,
    )
    return Summary(through=through, specs=[spec], claims=[claim], today=Today.of([today]), **changes)
