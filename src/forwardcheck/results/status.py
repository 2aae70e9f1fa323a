"""Where a store stands, from its ledger and latest summary alone, so that asking is quick."""

from forwardcheck import clock
from forwardcheck.record.entries import (
    Failed,
    Indexed,
    Issued,
    Registered,
    Reported,
    Retired,
    Scored,
    Witnessed,
)
from forwardcheck.record.pointer import cut_end
from forwardcheck.record.rules import older_rules
from forwardcheck.results.health import some
from forwardcheck.results.summary import Summary
from forwardcheck.results.today import Today
from forwardcheck.store.ledger import AnyEntry, Entry, Ledger, typed

SUMMARY = "summary.json"


class Status(Summary, frozen=True):
    store: str
    entries: int
    head: str
    report: str | None  # its address
    cut: str | None  # what to do, if the ledger's end was cut off
    stale: bool
    overdue: list[str]  # running specs with no forecast of a day whose next open has passed
    failures: list[str]  # since the last forecast
    older_rules: str | None

    @property
    def remarks(self) -> list[str]:
        """What a person should know of the data and the store today."""
        renames = [f"Likely renamed: {some(list(self.likely_renames))}."] if self.likely_renames else []
        unscored = [f"Not scored: {some(list(self.unscored))}."] if self.unscored else []
        others = filter(None, [self.stale_membership, self.older_rules])
        lines, waiting = self.health.lines(), len(self.health.waiting)
        awaited = [" ".join(lines[:waiting])] if waiting else []  # one line, which crowds out no other
        return [*unscored, *awaited, *lines[waiting:], *renames, *others]


def results_entries(ledger: Ledger) -> list[Entry[Scored]]:
    """The entries that hold results, whichever their kind."""
    return [typed(entry, Scored) for entry in ledger.holding(SUMMARY)]


def read_summary(ledger: Ledger, entry: AnyEntry) -> Summary:
    return Summary.model_validate_json(ledger.get(entry, SUMMARY))


def latest_summary(ledger: Ledger) -> Summary:
    entries = ledger.holding(SUMMARY)
    return read_summary(ledger, entries[-1]) if entries else Summary()


def needs_report(ledger: Ledger) -> bool:
    news = ledger.kinds_after(ledger.last(Reported)) - {Witnessed.kind, Indexed.kind}
    return bool(news and ledger.find(Registered))


def status(ledger: Ledger) -> Status:
    summary, report = _with_later_retirements(latest_summary(ledger), ledger), ledger.last(Reported)
    overdue = [spec.name for spec in summary.running if spec.stale_after < clock.now()]
    progress = max((entry.number for entry in ledger.find(Issued)), default=0)
    failures = [entry.details.message for entry in ledger.find(Failed) if entry.number > progress]
    return Status(
        **dict(summary),
        store=ledger.store.location,
        entries=len(ledger.entries),
        head=ledger.head,
        report=f"{ledger.store.location}/{report.key('index.html')}" if report else None,
        cut=cut_end(ledger),
        stale=bool(overdue) or report is None,
        overdue=overdue,
        failures=failures,
        older_rules=older_rules(ledger),
    )


def _with_later_retirements(summary: Summary, ledger: Ledger) -> Summary:
    retired = {entry.spec: entry.time.date() for entry in ledger.find(Retired)}
    specs = [spec.model_copy(update={"retired": retired.get(spec.name)}) for spec in summary.specs]
    today = Today.of([spec for spec in summary.today.specs if spec.name not in retired])
    return summary.model_copy(update={"specs": specs, "today": today})
