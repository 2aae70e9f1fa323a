"""Joins a pull onto the stored bars, whose basis never changes however the vendor rescales its history."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.market.compact import by_ticker, compact
from forwardcheck.market.findings import FINDING_TYPES, cells_in, findings_at, no_findings, unusable
from forwardcheck.market.sources.base import PRICES
from forwardcheck.market.stored import ACTION_COLUMNS, STORED_COLUMNS, keys_of, normalise

REVISION = "revision"
NO_OVERLAP = "no_overlap"
REJOINED = "rejoined"  # cancels the NO_OVERLAP of its date and ticker
PRICE_NOISE = 1e-5  # vendors keep about seven digits, and recompute them for each request
VOLUME_NOISE = 1e-3  # restated volumes are rounded to shares or lots
ACTION_NOISE = 1e-3
ANCHOR_ROWS = 5
SMALL_RESCALE = np.log(1.02)  # as by a dividend


@dataclass(frozen=True)
class Chained:
    rows: pd.DataFrame  # new or revised, on the stored basis; compact
    revisions: pd.DataFrame  # findings


def standing_revisions(revisions: pd.DataFrame) -> pd.DataFrame:
    """Without the seams that a later pull has spanned."""
    of_seams = revisions["check"].isin([NO_OVERLAP, REJOINED])
    superseded = of_seams & revisions.assign(check=of_seams).duplicated(
        ["date", "ticker", "check"], keep="last"
    )
    return revisions[~superseded & (revisions["check"] != REJOINED)]


def chain(stored: pd.DataFrame, pulled: pd.DataFrame, findings: pd.DataFrame | None = None) -> Chained:
    """`findings` are those on `stored`. A bar out of use is no anchor, and mending it is no revision."""
    findings = no_findings() if findings is None else findings
    parts, found = [], []
    for old, new in by_ticker(stored, pulled):
        chained = _chain(old, normalise(new), findings)
        parts.append(compact([chained.rows]))
        found.append(chained.revisions)
    revisions = pd.concat(found).sort_values(["date", "ticker"], ignore_index=True)
    return Chained(compact(parts), revisions)


def _chain(stored: pd.DataFrame, new: pd.DataFrame, findings: pd.DataFrame) -> Chained:
    """What comes of a ticker depends on no other."""
    if stored.empty or new.empty:
        return Chained(new, no_findings())
    (old_ticker, old_key), (ticker, key) = keys_of(stored, new)
    match = pd.Index(old_key).get_indexer(key)
    known = match >= 0
    was = {name: np.where(known, stored[name].to_numpy(float)[match], np.nan) for name in STORED_COLUMNS[2:]}
    now = {name: new[name].to_numpy(float) for name in STORED_COLUMNS[2:]}
    shared = np.flatnonzero(_usable(was["close"]) & _usable(now["close"]))
    faulty, seams = unusable(stored, findings), findings[findings["check"] == NO_OVERLAP]
    anchors = _anchors(shared, ticker, (faulty | _beyond(stored, seams))[match[shared]])
    price_ratio, volume_ratio = _ratios(was, now, ticker, anchors)
    corrected = _lone_corrections(stored, new, match, anchors, ticker, price_ratio, volume_ratio)
    price_ratio[corrected] = 1.0
    now |= {name: now[name] * price_ratio[ticker] for name in PRICES}
    now["volume"] = now["volume"] * volume_ratio[ticker]
    now["traded_close"] = np.where(np.isnan(now["traded_close"]), was["traded_close"], now["traded_close"])

    changed = ~known | _differs(was["volume"], now["volume"], VOLUME_NOISE)
    for name in (*PRICES, "traded_close", "copies"):
        changed |= _differs(was[name], now[name], PRICE_NOISE)
    opening = _first_priced(now["close"], ticker)  # a pull cannot measure these against the bar before
    for name in ACTION_COLUMNS:
        now[name] = np.where(opening, was[name], now[name])
        changed |= _differs(np.nan_to_num(was[name], nan=1), np.nan_to_num(now[name], nan=1), ACTION_NOISE)
    at = np.flatnonzero(changed & known)
    changed[at] = _completeness(now, at) >= _completeness(was, at)
    rows = new.assign(**now).astype({"copies": "int64"})[changed]

    unanchored = np.setdiff1d(
        np.intersect1d(pd.unique(old_ticker), pd.unique(ticker)), pd.unique(ticker[shared])
    )
    revised = np.union1d(pd.unique(ticker[changed & known]), unanchored)
    seen = np.zeros(len(stored), bool)
    seen[match[shared]] = True
    rejoined = _rejoined(stored, seen, seams)
    if not len(revised):
        return Chained(rows.reset_index(drop=True), rejoined)
    before = stored.assign(seen=seen, faulty=faulty)[np.isin(old_ticker, revised)].sort_values(
        ["ticker", "date"]
    )
    rows = pd.concat([rows, _carried(before, rows)]).drop_duplicates(["ticker", "date"])
    changes = _revisions(before[~before["faulty"]], rows)
    found = pd.concat([changes[~cells_in(changes, rejoined)], _seams(before, rows), rejoined])
    return Chained(rows.sort_values(["ticker", "date"], ignore_index=True), found.astype(FINDING_TYPES))


def _first_priced(close: Floats, ticker: Integers) -> Mask:
    priced = np.flatnonzero(_usable(close))
    first = np.zeros(len(close), bool)
    first[priced[np.diff(ticker[priced], prepend=-1) != 0]] = True
    return first


def _beyond(stored: pd.DataFrame, seams: pd.DataFrame) -> Mask:
    """Bars from a seam on, which may lie on another basis than those before it."""
    beyond = stored["ticker"].isin(seams["ticker"]).to_numpy(copy=True)
    first = seams.groupby("ticker")["date"].min().reindex(stored["ticker"][beyond]).to_numpy()
    beyond[beyond] = stored["date"][beyond] >= first
    return np.asarray(beyond)


def _anchors(shared: Integers, ticker: Integers, doubtful: Mask) -> Integers:
    """The shared rows that set the basis: a ticker's doubtful ones only if it has no other."""
    return shared[~doubtful | ~np.isin(ticker[shared], ticker[shared[~doubtful]])]


def _lone_corrections(
    stored: pd.DataFrame,
    new: pd.DataFrame,
    match: Integers,
    anchors: Integers,
    ticker: Integers,
    price_ratio: Floats,
    volume_ratio: Floats,
) -> Integers:
    """Tickers whose one shared bar has been corrected, which would otherwise pass for a rescale.

    A split moves the volume too, and a dividend leaves the quote. Otherwise it is a correction if nothing
    else came with it, or if it brings the bar much nearer to the one before.
    """
    name = ticker[anchors]
    lone = anchors[(np.bincount(name)[name] == 1) & (price_ratio[name] != 1) & (volume_ratio[name] == 1)]
    name, bars = ticker[lone], stored.iloc[match[lone]]
    own = stored[stored["ticker"].isin(bars["ticker"]) & (stored["close"] > 0)].sort_values("date")
    previous = own.groupby("ticker")["close"].shift().reindex(bars.index).to_numpy()
    as_stored, as_pulled = (
        np.abs(np.log(rows["close"].to_numpy() / previous)) for rows in (bars, new.iloc[lone])
    )
    alone = np.bincount(ticker)[name] == 1
    same_quote = np.isclose(bars["dollar_volume"], new["dollar_volume"].iloc[lone], PRICE_NOISE, 0)
    return np.asarray(name[~same_quote & (alone | (as_stored - as_pulled > SMALL_RESCALE))])


def _rejoined(stored: pd.DataFrame, seen: Mask, seams: pd.DataFrame) -> pd.DataFrame:
    """The seams that the pull spans."""
    if seams.empty:
        return no_findings()
    spans = stored[seen & stored["ticker"].isin(seams["ticker"])].groupby("ticker")["date"]
    first, last = (ends.reindex(seams["ticker"]).to_numpy() for ends in (spans.min(), spans.max()))
    spanned = seams[(first < seams["date"]) & (seams["date"] <= last)]
    return findings_at(spanned, REJOINED, "note", "return", "a later pull spans this seam")


def _usable(values: Floats) -> Mask:
    return (values > 0) & (values < np.inf)


def _completeness(bars: dict[str, Floats], at: Integers) -> Floats:
    """A bar that has lost values or order never replaces a better one. The close outweighs all the rest."""
    present = [_usable(bars[name][at]) for name in (*PRICES, "volume")]  # a lost volume often comes as 0
    upright = ~(bars["high"][at] < bars["low"][at])
    return np.asarray(np.dot([1.0, 1.0, 1.0, 6.0, 1.0, 0.5], [*present, upright]), float)


def _differs(old: Floats, new: Floats, noise: float) -> Mask:
    differs: Mask = old != new
    at = np.flatnonzero(differs)
    differs[at] = ~np.isclose(new[at], old[at], rtol=noise, atol=0, equal_nan=True)
    return differs


def _agreed(votes: Floats, noise: float) -> tuple[Floats, Mask]:
    """Per row, the first value that another confirms, else the first; and whether one was confirmed."""
    confirmed = np.isclose(votes[:, :, None], votes[:, None, :], rtol=noise, atol=0).sum(axis=2) > 1
    return votes[np.arange(len(votes)), confirmed.argmax(axis=1)], confirmed.any(axis=1)


def _ratios(
    was: dict[str, Floats], now: dict[str, Floats], ticker: Integers, shared: Integers
) -> tuple[Floats, Floats]:
    """Per ticker, what takes the pull's prices and volumes to the stored basis."""

    def anchor(rows: Integers, names: list[str], noise: float) -> tuple[Floats, Mask]:
        owners = ticker[rows]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        rank = np.arange(len(rows)) - np.repeat(starts, np.diff(starts, append=len(rows)))
        first = rank < ANCHOR_ROWS
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.column_stack([was[name][rows[first]] / now[name][rows[first]] for name in names])
        votes = np.full((ticker.max() + 1, ANCHOR_ROWS), np.nan)
        votes[owners[first], rank[first]] = _agreed(np.where(_usable(ratios), ratios, np.nan), noise)[0]
        ratio, confirmed = _agreed(votes, noise)
        return np.where(np.abs(ratio - 1) > noise / 5, ratio, 1.0), confirmed

    price, _ = anchor(shared, ["close", "open", "high", "low"], PRICE_NOISE)
    traded = shared[_usable(was["volume"][shared]) & _usable(now["volume"][shared])]
    volume, confirmed = anchor(traded, ["volume"], VOLUME_NOISE)
    # One changed volume is a correction, unless it mirrors the prices as a split does.
    mirrors = (price != 1) & (np.abs(np.log(price * volume)) < 0.1) & (np.abs(np.log(volume)) > 0.1)
    return price, np.where(confirmed | mirrors, volume, 1.0)


def _beside(before: pd.DataFrame, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stored bars that have a close, and their prices once `rows` are stored."""
    old = before[_usable(before["close"].to_numpy())].reset_index(drop=True)
    new = old[["ticker", "date"]].merge(rows, how="left", on=["ticker", "date"])[PRICES]
    return old, new.where(new["close"].notna(), old[PRICES], axis=0)


def _carried(before: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """A revised return moves all later prices. Bars absent from the pull move too, and keep their returns."""
    old, new = _beside(before, rows)
    shift = (new["close"] / old["close"])[old["seen"]]
    by_ticker = shift.groupby(old["ticker"])
    lasting = np.isclose(shift, by_ticker.shift(1), PRICE_NOISE) | np.isclose(
        shift, by_ticker.shift(-1), PRICE_NOISE
    )
    carried = shift.where(lasting, 1.0).reindex(old.index).groupby(old["ticker"]).ffill()
    moved = ~old["seen"] & ((carried - 1).abs() > PRICE_NOISE)
    return old.assign(**{name: old[name] * carried for name in PRICES}).loc[moved, STORED_COLUMNS]


def _revisions(before: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    old, new = _beside(before, rows)
    was, now = (bars["close"] / bars["close"].groupby(old["ticker"]).shift() - 1 for bars in (old, new))
    moved = (now - was).abs() > 2 * PRICE_NOISE * (1 + was)
    level = new["close"] / old["close"]
    within = (new / old[PRICES]).div(level.where(was.notna(), 1.0), axis=0).sub(1).fillna(0.0).to_numpy()
    largest = pd.Series(within[np.arange(len(old)), np.abs(within).argmax(axis=1)])
    found = moved | (largest.abs() > 2 * PRICE_NOISE)
    details = [
        f"the return was {then:+.3%} and is now {since:+.3%}"
        if is_return
        else f"a price changed by {size:+.3%}"
        for then, since, is_return, size in zip(
            was[found], now[found], moved[found], largest[found], strict=True
        )
    ]
    size = (now - was).where(moved, largest)[found]
    return old.loc[found, ["date", "ticker"]].assign(
        check=REVISION, action="note", detail=details, scope="return", value=size
    )


def _seams(before: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Without a shared day the two bases cannot be compared, so the return between them is unknown."""
    apart = before[~before.groupby("ticker")["seen"].transform("any")]
    both = pd.concat(
        [apart.assign(pulled=0), rows[rows["ticker"].isin(apart["ticker"].unique())].assign(pulled=1)]
    )
    both = both[_usable(both["close"].to_numpy())].sort_values(["ticker", "date"], ignore_index=True)
    by_ticker = both.groupby("ticker")
    seam = by_ticker["pulled"].diff().abs() == 1
    return both.loc[seam, ["date", "ticker"]].assign(
        check=NO_OVERLAP,
        action="quarantine",
        detail="the return is unknown: the pull shares no day with the stored bars; deliver those too",
        scope="return",
        value=(both["close"] / by_ticker["close"].shift() - 1)[seam],
    )
