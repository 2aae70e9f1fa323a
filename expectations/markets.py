"""Validates a market as its specs ask."""

from collections.abc import Mapping

import pandas as pd

from forwardcheck.expectations.unused import unused_before_validation
from forwardcheck.expectations.validation import validate
from forwardcheck.market.findings import in_order
from forwardcheck.market.market import Market
from forwardcheck.record.entries import Watch


def findings_of(
    market: Market, suites: Mapping[str, str], watch: Watch | None = None, since: pd.Timestamp | None = None
) -> pd.DataFrame:
    bars, membership, days = market.settled
    findings = validate(
        bars,
        days,
        suites=suites,
        membership=membership,
        required=watch.required if watch else (),
        named=watch.named if watch else (),
        cutoff=watch and pd.Timestamp(watch.cutoff),
        settlements=market.settlements,
        since=since,
        full_days=market.calendar.full_days(),
    )
    if market.settlements.empty:
        return findings
    sessions = market.calendar.sessions(market.bars["date"], market.end)
    unused = unused_before_validation(market.settlements, market.bars, sessions)
    return in_order(pd.concat([findings, unused[unused["date"] >= (since or pd.Timestamp.min)]]))
