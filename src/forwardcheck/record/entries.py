"""Each kind of ledger entry. docs/store.md lists the objects that go with them.

A field that was added after format 1 has a default, which is what its absence meant then.
"""

from datetime import date, datetime

from pydantic import BaseModel

from forwardcheck.store.ledger import Details

Code = dict[str, str]  # a package or library -> its hash or version


class Opened(Details, frozen=True):
    """The first entry. Its objects are the validation suites."""

    kind = "open"
    calendar: str
    cutoff: date  # of the first spec
    source_kind: str
    shipped_suites: str = ""  # a hash of those that the package had then
    own_suites: list[str] = []


class Watch(BaseModel, frozen=True):
    """What the specs ask of validation."""

    cutoff: date  # the store's, for good
    required: list[str]  # benchmarks
    named: list[str]


class Delivery(Details, frozen=True):
    """Bars and side tables that a pull added, and the findings on them."""

    kind = "market"
    source: str
    start: date
    end: date
    rows: int
    findings_since: date | None  # its findings replace earlier ones from this day on; None: all of them
    membership_as_of: date | None
    watch: Watch | None = None
    code: Code = {}
    borrowed: dict[str, str] = {}  # a ticker -> its second source
    reason: str | None = None  # why a change of source or a shrunken table was accepted


class Withdrawn(Details, frozen=True):
    """A delivery that no longer counts."""

    kind = "withdraw"
    entry: int
    reason: str


class RulesChanged(Details, frozen=True):
    """The bars are checked by other code or suites from here on. Its objects are the suites."""

    kind = "rules"
    code: Code
    suites: list[str]  # those that changed
    moved: list[str]
    reason: str | None  # why the change was accepted; None if nothing changed but the code
    shipped_suites: str
    own_suites: list[str]


class Registered(Details, frozen=True):
    kind = "register"
    hashes: dict[str, str]


class Retired(Details, frozen=True):
    kind = "retire"
    reason: str


class Issued(Details, frozen=True):
    """Forecasts from one fit, and that fit if it is new."""

    kind = "forecast"
    fit_day: date
    first: date
    last: date
    code: Code


class CodeChanged(Details, frozen=True):
    """A replay under other code, and the fit that it made."""

    kind = "code"
    code: Code
    changed: dict[str, tuple[str | None, str | None]]  # then and now
    moved: list[str]
    reason: str | None  # why what moved was accepted
    fit_day: date


class Failed(Details, frozen=True):
    kind = "failure"
    message: str
    about: list[str] = []  # the faults and files that it tells of, each of which is told once


class Submitted(Details, frozen=True):
    """Forecasts that were made elsewhere."""

    kind = "submission"
    forecaster: str
    file: str  # its name
    first: date
    last: date
    rows: int


class Witnessed(Details, frozen=True):
    kind = "witness"
    time: datetime


class Scored(Details, frozen=True):
    """Metrics, verdicts and the summary. In format 1 they are objects of the report."""

    kind = "results"
    through: date
    code: Code


class Reported(Scored, frozen=True):
    kind = "report"
    news: list[str] = []  # what changed since the report before


class Indexed(Details, frozen=True):
    """The store's index page was written anew, naming this entry."""

    kind = "index"
    page: str  # its hash, with this entry's own left blank
