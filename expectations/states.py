"""Names that have gone, come back or never been served. The panel relies on these, so no suite sets them."""

import numpy as np
import pandas as pd

from forwardcheck.arrays import Integers
from forwardcheck.expectations.history import History, following, starts
from forwardcheck.market.findings import (
    GONE,
    GONE_AFTER,
    RELISTED,
    SETTLED_EXIT,
    SUSPENDED,
    UNAVAILABLE,
    findings_at,
    no_findings,
)


def unavailable(history: History) -> pd.DataFrame:
    """A note on the first day of each year on which a member has not been served so far."""
    if history.member is None:
        return no_findings()
    day = np.arange(len(history.days))[:, None]
    first_bar = np.full(len(history.tickers), len(history.days))
    np.minimum.at(first_bar, history.name[history.priced], history.day[history.priced])
    served = day >= first_bar[history.members]
    # Years in which the source has only indices are before its history, not a gap in it.
    begun = np.logical_or.accumulate((history.member & served).any(axis=1))
    days, columns = np.nonzero(history.member & ~served & begun[:, None])
    names = history.members[columns]
    rows = history.table(names, days, year=history.days.year[days]).drop_duplicates(["ticker", "year"])
    return findings_at(
        rows, UNAVAILABLE, "note", "bar", "A member for which the source has given no bar with prices."
    )


def exits(
    history: History, bars: pd.DataFrame, moves: pd.DataFrame, delistings: pd.DataFrame
) -> pd.DataFrame:
    """Who is gone and who came back. A halted bar keeps a name listed; a defective one does not."""
    end = len(history.days)

    def cell(table: pd.DataFrame) -> pd.Series:
        return table["name"] * end + table["day"]

    listed = bars["usable"] | ((bars["priced"] == 1) & (bars["volume"] == 0))
    name, day = bars["name"][listed].to_numpy(), bars["day"][listed].to_numpy()
    resumes = following(name, day, end)
    lapses = resumes > day + GONE_AFTER
    name, day, resumes = name[lapses], day[lapses], resumes[lapses]
    # A member is the same company however long it is suspended, so it is gone only once it has left.
    gone_on = np.maximum(day + GONE_AFTER, _leaving_days(history, name, day))
    lapsed = pd.DataFrame({"name": name, "day": gone_on, "price": np.nan})[gone_on < resumes]
    waiting = gone_on > day + GONE_AFTER
    suspended = findings_at(
        history.table(name[waiting], day[waiting] + GONE_AFTER),
        SUSPENDED,
        "note",
        "bar",
        f"A member without a bar for {GONE_AFTER} sessions. Books keep it. "
        "If it has left, settle a delisting.",
    )
    events = pd.concat([delistings[["name", "day", "price"]], lapsed]).sort_values(["name", "day"])

    # Each event belongs to the last usable bar before it, and only the first after that bar counts.
    last = np.searchsorted(cell(moves), cell(events)) - 1
    usable_name = np.append(moves["name"], -1)
    counts = (usable_name[last] == events["name"].to_numpy()) & starts(last)
    # Only a person can tell a long suspension from another company under the same symbol.
    resumed = (usable_name[last + 1] == usable_name[last]) & np.append(moves["real"], False)[last + 1]
    counts &= ~(resumed & events["price"].isna().to_numpy())
    events, last = events[counts], last[counts]
    payout = events["price"].to_numpy() / history.quoted(moves.index[last].to_numpy())
    detail = np.where(
        np.isnan(payout),
        f"No usable or halted bar for {GONE_AFTER} sessions. Holders get the last usable close; "
        "settle a delisting to give another price.",
        SETTLED_EXIT,
    )
    rows = history.table(events["name"].to_numpy(), events["day"].to_numpy())
    gone = findings_at(rows, GONE, "note", "bar", detail, np.where(np.isnan(payout), 1.0, payout))
    back = moves.iloc[last[usable_name[last + 1] == usable_name[last]] + 1]
    why = (
        "Trades again after it was gone, perhaps as another company. No return is taken across the gap. "
        "If it was only suspended, settle this day as real."
    )
    return pd.concat(
        [
            gone,
            suspended[~_after(suspended, delistings)],
            findings_at(back, RELISTED, "quarantine", "return", why, back["move"]),
        ]
    )


def _leaving_days(history: History, name: Integers, day: Integers) -> Integers:
    """The first day from each `day` on which its name is no member, else the number of days."""
    leaving = day.copy()
    for row in np.flatnonzero(history.is_member(name, day)):
        later = np.arange(day[row], len(history.days))
        outside = later[~history.is_member(np.full(len(later), name[row]), later)]
        leaving[row] = outside[0] if len(outside) else len(history.days)
    return leaving


def _after(findings: pd.DataFrame, delistings: pd.DataFrame) -> pd.Series:
    """Whether each finding's name had been delisted by its date."""
    first = delistings.groupby("ticker")["date"].min()
    return findings["date"] >= first.reindex(findings["ticker"]).to_numpy()
