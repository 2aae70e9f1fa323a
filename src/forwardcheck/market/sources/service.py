"""The S&P 500 and named tickers from a web service."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from forwardcheck import clock
from forwardcheck.cache import Cache
from forwardcheck.errors import SourceError
from forwardcheck.market.actions import apply_actions
from forwardcheck.market.findings import no_findings
from forwardcheck.market.sources.asking import Answers, Asker
from forwardcheck.market.sources.base import Listing, Request
from forwardcheck.market.sources.delivery import STALE_MEMBERSHIP, Delivery, notes_on
from forwardcheck.market.sources.histories import LONG_GONE, Histories
from forwardcheck.market.sources.membership import Index, stale_warning
from forwardcheck.market.sources.memory import Ended, Unfinished
from forwardcheck.market.sources.pacing import Pace
from forwardcheck.market.sources.progress import Meter
from forwardcheck.market.sources.silence import lacking_index, silences
from forwardcheck.market.sources.vendor import Vendor, last_priced, no_history
from forwardcheck.readers.cells import Spelling
from forwardcheck.settings import Settings

FEW = 0.02  # of a first pull's symbols may fail, and at least one: universes and fits are frozen on the rest
DAILY_WAITS = 4  # of the waits after a rate limit; the bars in hand are due before the open

log = logging.getLogger("forwardcheck")


@dataclass(frozen=True)
class ServiceSource:
    vendor: Vendor
    pace: Pace
    index: Index
    cache: Cache

    @classmethod
    def of(cls, vendor: Vendor, pace: Pace, settings: Settings) -> "ServiceSource":
        index = Index(settings.membership_changes, Spelling.of(settings))
        return cls(vendor, pace, index, Cache(settings.cache))

    @property
    def kind(self) -> str:
        return self.vendor.name.lower()

    @property
    def final_hour(self) -> float:
        return self.vendor.final_hour

    def listing(self) -> Listing:
        return self.index.listing

    def bars(self, request: Request) -> pd.DataFrame:
        return self.deliver(request).bars

    def deliver(self, request: Request) -> Delivery:
        return Pull(self, request).run()


class Pull:
    """One request to one service."""

    def __init__(self, source: ServiceSource, request: Request) -> None:
        self._source, self._vendor, self._request = source, source.vendor, request
        service = f"{source.kind} {source.vendor.address}"
        self._unfinished = Unfinished(source.cache, service, request)
        self._histories = Histories(source.vendor, request, self._unfinished)
        self._ended = Ended(source.cache, service, request)
        self._named = [ticker for ticker in request.tickers if ticker not in request.skipped]
        left = source.index.left if request.members else pd.Series(dtype="datetime64[us]")
        left = left[~(left <= request.start) & ~left.index.isin(request.skipped)]
        self._members = list(left.index[left.isna()])
        self._former = left.dropna().drop(self._named, errors="ignore")
        self._long_gone = set(self._former.index[self._former < request.end - LONG_GONE])

    def run(self) -> Delivery:
        request = self._request
        stale = self._flag_stale_membership()
        wanted = self._wanted()
        is_first = sum(ticker in request.stored for ticker in wanted) < len(wanted) / 2
        answers = self._ask(wanted, is_first)
        end = self._make_do_with_kept(answers, is_first)
        self._require_enough(answers, is_first)
        histories = {ticker: self._own(ticker, history) for ticker, history in answers.histories.items()}
        last_bars = pd.Series({name: last_priced(bars) for name, bars in histories.items()}, dtype="M8[us]")
        self._require_members(last_bars)

        bars = self._joined(histories, end)
        self._remember_ended(last_bars)
        if not request.for_study:
            self._unfinished.forget(ticker for ticker in wanted if ticker not in request.stored)
        reached = last_bars.clip(upper=end)
        silent = silences(self._vendor, self._source.index, request, reached, answers.failures)
        return Delivery(bars, pd.concat([stale, silent], ignore_index=True))

    def _flag_stale_membership(self) -> pd.DataFrame:
        """Said before the first request, while there is still time to stop the run."""
        request = self._request
        warning = stale_warning(self._source.listing().as_of, request.end) if request.members else None
        if warning is None:
            return no_findings()
        log.warning(warning)
        return notes_on(request.end, STALE_MEMBERSHIP, {"": warning})

    def _wanted(self) -> list[str]:
        """Those that matter most come first, in case the vendor stops answering."""
        stored = self._request.stored
        dead = self._ended.exhausted() & self._long_gone
        if self._request.members and not self._vendor.keeps_delisted:
            dropped_by_now = self._former < pd.Timestamp(clock.now().date()) - LONG_GONE
            dead |= self._source.index.retired & set(self._former.index[dropped_by_now])
        named = []
        for ticker in self._named:
            if ticker.startswith("^") and not self._vendor.has_indices:
                log.warning("%s: %s", ticker, lacking_index(self._vendor, ticker))
            else:
                named.append(ticker)
        furthest_behind = sorted(self._members, key=lambda each: (stored.get(each, pd.Timestamp.min), each))
        former = sorted(set(self._former.index) - dead)
        return list(dict.fromkeys([*named, *furthest_behind, *former]))

    def _ask(self, wanted: Sequence[str], is_first: bool) -> Answers:
        histories, pace = self._histories, self._source.pace
        kept = {ticker: found for ticker in wanted if (found := histories.kept(ticker))}
        enough = {
            ticker: found.history
            for ticker, found in kept.items()
            if histories.is_enough(found, ticker in self._long_gone)
        }
        if kept:
            log.info("%s: going on from %s histories that were kept", self._vendor.name, len(kept))
        # Whole histories come first, so that every run gains ground on the one before.
        lacking = sorted((ticker for ticker in wanted if ticker not in enough), key=kept.__contains__)
        waits = pace.limit_waits if is_first else pace.limit_waits[:DAILY_WAITS]
        with Meter(self._vendor.name, len(lacking), pace) as meter:
            answers = Asker(histories.ask, pace, meter, waits).ask_all(lacking)
        answers.histories.update(enough)
        return answers

    def _make_do_with_kept(self, answers: Answers, is_first: bool) -> pd.Timestamp:
        """Once a pull lacks only the latest days, it ends on the last day that all its histories reach.

        Under a daily quota, the next day's top-ups would otherwise keep a first pull from ever finishing.
        """
        end = self._request.end
        lacking = {ticker: self._histories.kept(ticker) for ticker in answers.lacking}
        older = {ticker: kept for ticker, kept in lacking.items() if kept}
        if self._request.for_study or not older or (answers.stopped and len(older) < len(lacking)):
            return end
        answers.histories.update({ticker: kept.final() for ticker, kept in older.items()})
        if not is_first or len(older) <= FEW * len(answers.histories):
            return end
        reached = min(end, *(kept.end for kept in older.values()))
        log.warning("%s stopped answering, so bars end on %s. Run again", self._vendor.name, reached.date())
        return reached

    def _require_enough(self, answers: Answers, is_first: bool) -> None:
        failed = answers.lacking
        total = len(failed) + len(answers.histories)
        if is_first:
            too_many = answers.stopped or len(failed) > max(1, FEW * total) or not answers.histories
        else:
            too_many = len(failed) > total / 2
        if failed and too_many:
            cause = answers.stopped or f"asked for {_some(failed)}, {answers.failures[failed[0]]}"
            resumes = " The pull will go on from there." if is_first and answers.histories else ""
            raise SourceError(
                f"{self._vendor.name}: {cause}. {len(answers.histories)} of {total} symbols came. "
                f"Run again later.{resumes}"
            )

    def _require_members(self, last_bars: pd.Series) -> None:
        """Most members cannot have lost their symbols at once."""
        members = last_bars[last_bars.index.isin(self._members)]
        if members.isna().sum() > len(members) / 2:
            self._unfinished.forget(last_bars.index[last_bars.isna()])
            raise SourceError(
                f"{self._vendor.name} has no bars for {members.isna().sum()} of {len(members)} members. "
                "Run again later."
            )

    def _own(self, ticker: str, history: pd.DataFrame) -> pd.DataFrame:
        """No bars, if a former member's symbol has passed to another company."""
        if ticker not in self._former or ticker in self._request.stored or history.empty:
            return history
        reused = self._source.index.is_another_company(ticker, history["date"].min(), last_priced(history))
        return no_history() if reused else history

    def _joined(self, histories: dict[str, pd.DataFrame], end: pd.Timestamp) -> pd.DataFrame:
        """Cut last, because as-traded prices need every split up to today."""
        parts = {ticker: histories[ticker] for ticker in sorted(histories) if len(histories[ticker])}
        bars = pd.concat(parts or {"": no_history()}, names=["ticker"]).reset_index("ticker")
        bars = bars.astype({"ticker": "str"}).assign(as_traded=float(self._vendor.as_traded))
        bars = apply_actions(bars.reset_index(drop=True))
        return bars[bars["date"] <= end].reset_index(drop=True)

    def _remember_ended(self, last_bars: pd.Series) -> None:
        stored = pd.Series(self._request.stored, dtype="M8[us]")
        last = last_bars.fillna(stored)[last_bars.index.isin(self._long_gone)]
        self._ended.add(last[~(last > self._request.end - LONG_GONE)].to_dict())


def _some(tickers: Collection[str]) -> str:
    first, *others = tickers
    return f"{first} and {len(others)} more" if others else first
