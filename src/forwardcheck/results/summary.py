"""A record's opening view as data: summary.json, for the page, `status`, Prefect's UI and notifications."""

from collections import Counter
from datetime import date, datetime

from pydantic import BaseModel

from forwardcheck.results.claims import Claim
from forwardcheck.results.fields import Number
from forwardcheck.results.health import Health
from forwardcheck.results.today import Today


class Days(BaseModel, frozen=True):
    """Forecast days, each under the best grade of its rows."""

    live: int = 0
    late: int = 0
    backfill: int = 0
    matured_live: int = 0  # live, and with a known outcome


class Witness(BaseModel, frozen=True):
    tokens: int = 0
    live: int = 0
    proved: int = 0


class SpecRecord(BaseModel, frozen=True):
    name: str
    hash: str
    registered: date
    retired: date | None
    last_forecast: date | None
    stale_after: datetime
    days: Days
    left_out: dict[str, str] = {}  # a forecaster -> the library that it lacks
    rows: int = 0
    pending: int = 0
    unresolved: int = 0
    base_rate: Number = None
    title: str = ""
    cutoff: date | None = None  # None in format 1, where it is the store's
    question: str = ""
    front: list[str] = []  # the claims on its card; the first answers the question


class NegativeSkill(BaseModel, frozen=True):
    spec: str
    forecaster: str
    brier_skill: float
    label: str = ""


class Summary(BaseModel, frozen=True):
    through: date | None = None  # None until there are results
    cutoff: date | None = None  # of the first spec
    simulated: bool = False
    days: Days = Days()
    witness: Witness = Witness()
    specs: list[SpecRecord] = []
    unscored: dict[str, str] = {}  # a spec -> why
    claims: list[Claim] = []
    claims_in_store: int = 0  # of every spec ever registered
    today: Today = Today()
    news: list[str] = []  # what changed since the report before
    worse_than_constant: list[NegativeSkill] = []
    unavailable: dict[str, int] | None = None  # members never served, by year. None: no membership table
    stale_membership: str | None = None
    likely_renames: dict[str, str] = {}  # a ticker -> what to do
    health: Health = Health()

    @property
    def running(self) -> list[SpecRecord]:
        return [spec for spec in self.specs if not spec.retired]

    @property
    def stale_after(self) -> datetime | None:
        return min((spec.stale_after for spec in self.running), default=None)

    @property
    def sides(self) -> Counter[str]:
        """How many claims are better, worse and unclear."""
        return Counter(claim.standing.side for claim in self.claims if claim.standing)

    @property
    def on_cards(self) -> list[Claim]:
        return [claim for spec in self.running for claim in self.claims_of(spec) if claim.claim in spec.front]

    @property
    def decided(self) -> list[Claim]:
        """Those of running specs that are better or worse, but for the one that leads each card."""
        others = [claim for spec in self.running for claim in self.claims_of(spec)[1:]]
        return [claim for claim in others if claim.standing and claim.standing.side != "unclear"]

    def spec(self, name: str) -> SpecRecord:
        return next(spec for spec in self.specs if spec.name == name)

    def claims_of(self, spec: SpecRecord) -> list[Claim]:
        """Those on its card come first."""
        own = {claim.claim: claim for claim in self.claims if claim.spec == spec.name}
        return [own[name] for name in dict.fromkeys([*spec.front, *own]) if name in own]
