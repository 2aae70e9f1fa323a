"""The shape of a spec. A default, once released, never changes: a spec's hash leaves defaults out."""

import json
from datetime import date, timedelta
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, PositiveInt, ValidationInfo, field_validator, model_validator

from forwardcheck.cache import sha256
from forwardcheck.specs.book_ids import BENCHMARK, MATCHED, book_id, equal_weight_id
from forwardcheck.specs.books import BookSpec, CostSpec
from forwardcheck.specs.claims import ClaimSpec
from forwardcheck.specs.fields import Name, Part, Share, Ticker
from forwardcheck.specs.labels import LabelSpec, QuantitySpec
from forwardcheck.specs.measures import AGAINST_ZERO, ClassMetric, NumberMeasure

SUBMITTED = "submitted"


class UniverseSpec(Part):
    """Fixed `tickers`, or the `top` members of each year, or with neither, every member."""

    tickers: tuple[Ticker, ...] = ()
    top: PositiveInt | None = None
    instrument_type: str | None = None


class RefitSpec(Part):
    every: Literal["never", "year", "quarter", "month"] = "never"
    window: PositiveInt | None = None  # trading days; None: all since the spec's start
    min_dates: PositiveInt = 60


class ForecasterSpec(Part):
    kind: str  # a built-in forecaster, `submitted`, or module:Class of a scikit-learn estimator
    baseline: bool = False
    features: tuple[str, ...] | None = None  # None: the spec's features
    params: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    prune: Share | None = None  # drop a feature this correlated with an earlier one
    winsorise: Annotated[float, Field(gt=0, lt=0.5)] | None = None
    signed_log: tuple[str, ...] = ()
    balanced: bool = False  # inverse-frequency class weights
    smote: bool = False
    calibration: Literal["sigmoid", "isotonic"] | None = None
    after_holdout: bool = False  # designed when holdout results were already known
    fallback: Name | None = None  # stands in for rows that are not submitted. None: the first baseline

    @model_validator(mode="after")
    def _options_suit_the_kind(self) -> Self:
        given = set(self.model_dump(exclude_defaults=True))
        if self.submitted and (unused := given - {"kind", "fallback", "baseline", "after_holdout"}):
            raise ValueError(f"{min(unused)} does not apply to a submitted forecaster, which is never fitted")
        if self.fallback and not self.submitted:
            raise ValueError(f'only kind = "{SUBMITTED}" has a fallback')
        return self

    @property
    def submitted(self) -> bool:
        return self.kind == SUBMITTED


class StudySpec(Part):
    folds: int = Field(5, ge=2)  # expanding folds; also those behind gates, tuning and calibration
    embargo: int = Field(0, ge=0)  # trading days left out besides the purge of the label's horizon
    cross_validate: bool = True
    walk_from: date | None = None  # also rehearse the forward procedure, books included, from this day
    metric: ClassMetric | NumberMeasure = "average_precision"  # for a number: its usual measure
    # Probes. They run on the last `probe_folds` expanding folds, and each list names forecasters.
    probe_folds: PositiveInt | None = None  # None: all
    ablations: dict[Name, Annotated[tuple[str, ...], Field(min_length=1)]] = {}  # the features dropped
    ablate: tuple[Name, ...] = ()
    permute: tuple[Name, ...] = ()  # permutation importance
    leak: tuple[Name, ...] = ()  # refitted on unpurged and on shuffled splits
    control: tuple[Name, ...] = ()  # refitted on a label that has already happened
    groups: int | None = Field(None, ge=2, le=20)  # K-Means clusters of the forecasters' features


class PublishedSpec(Part):
    """The source's figures on one sample, by subject and metric."""

    sample: str
    scope: str  # the scope of ours that they stand beside; `all` is the holdout
    figures: dict[str, dict[str, float]]


class Spec(Part):
    name: Name
    title: str = ""
    source: str = ""
    caveat: str = ""
    parent: Name | None = None
    reason: str = ""
    joins: Name | None = None  # a spec whose rows and events this one shares, and whose forecasters it meets
    calendar: str = "XNYS"
    benchmark: Ticker | None = None
    start: date | None = None  # the first training row
    cutoff: date
    seed: int = Field(0, ge=0)
    features: tuple[str, ...] = ()
    gate_quantile: Share | None = None  # of out-of-fold training scores; a score above it is an alert
    universe: UniverseSpec = UniverseSpec()
    label: LabelSpec
    refit: RefitSpec = RefitSpec()
    study: StudySpec = Field(StudySpec(), validate_default=True)
    forecasters: dict[Name, ForecasterSpec] = Field(min_length=1)
    books: dict[Name, BookSpec] = {}
    costs: CostSpec = CostSpec()
    claims: dict[Name, ClaimSpec] = {}
    published: tuple[PublishedSpec, ...] = ()

    @field_validator("study")
    @classmethod
    def _metric_suits_the_label(cls, study: StudySpec, info: ValidationInfo) -> StudySpec:
        if (label := info.data.get("label")) is None:
            return study
        suited = get_args(ClassMetric) if label.classes else label.measures
        if study.metric == StudySpec().metric:
            return study.model_copy(update={"metric": suited[0]})
        if study.metric not in suited:
            raise ValueError(f"{study.metric} cannot judge this label. Use one of: {', '.join(suited)}")
        return study

    @model_validator(mode="after")
    def _claims_can_be_measured(self) -> Self:
        for name, claim in self.claims.items():
            if not (claim.of_books or ":" in claim.measure or claim.measure in self.label.measures):
                suited = ", ".join(self.label.measures)
                raise ValueError(
                    f"claims.{name}: {claim.measure} cannot judge this label. Use one of: {suited}"
                )
            if claim.against is None and claim.measure not in AGAINST_ZERO:
                raise ValueError(f"claims.{name} needs `against`: {claim.measure} means nothing beside zero")
        return self

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if self.parent and not self.reason:
            raise ValueError("a spec with a parent needs a reason")
        if self.start and self.start >= self.cutoff:
            raise ValueError("start must be before the cutoff")
        for name, book in self.books.items():
            if lack := book.lacks(self.label.classes, self.gate_quantile):
                raise ValueError(f"books.{name} {lack}")
        if self.joins == self.name:
            raise ValueError("a spec cannot join itself")
        if not self.joins:
            self.require_known_names()
        return self

    def require_known_names(self) -> None:
        """Raises a ValueError if a claim or a fallback names what the spec does not have."""
        for name, claim in self.claims.items():
            kind, known = ("books", self.book_ids) if claim.of_books else ("forecasters", self.forecasters)
            for side in (claim.subject, claim.against):
                if side is not None and side not in known:
                    raise ValueError(
                        f"claims.{name}: {side} is not one of the spec's {kind} ({', '.join(known)})"
                    )
        for name, entry in self.forecasters.items():
            if entry.submitted and self.fallback_of(name) not in self.fitted:
                raise ValueError(
                    f"forecasters.{name} needs a fallback for rows that are not submitted. Add a baseline, "
                    f"or set fallback to a fitted forecaster ({', '.join(self.fitted) or 'there is none'})"
                )

    @property
    def fitted(self) -> dict[str, ForecasterSpec]:
        """The forecasters that the engine fits and runs: all but the submitted ones."""
        return {name: entry for name, entry in self.forecasters.items() if not entry.submitted}

    def fallback_of(self, name: str) -> str | None:
        baselines = (other for other, entry in self.fitted.items() if entry.baseline)
        return self.forecasters[name].fallback or next(baselines, None)

    @property
    def book_ids(self) -> list[str]:
        filled = [(name, fill) for name, book in self.books.items() for fill in book.fills]
        own = [book_id(name, forecaster, fill) for name, fill in filled for forecaster in self.forecasters]
        yardsticks = [book + MATCHED for book in own] + sorted({equal_weight_id(fill) for _, fill in filled})
        return own + yardsticks + ([BENCHMARK] if own and self.benchmark else [])

    @property
    def event(self) -> str:
        """The class that scores rank by: the last, which is the riskiest. A number has none."""
        return self.label.classes[-1] if self.label.classes else ""

    @property
    def number(self) -> QuantitySpec | None:
        """The label, if it is forecast as a number and not as classes."""
        return self.label if isinstance(self.label, QuantitySpec) and not self.label.classes else None

    @property
    def holds_a_class(self) -> bool:
        return any(book.rule == "hold_class" for book in self.books.values())

    @property
    def history_start(self) -> date:
        """The first bar that matters: features and universes look back a year."""
        return self.start - timedelta(days=400) if self.start else date(1970, 1, 2)

    @property
    def named_tickers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, [*self.universe.tickers, self.benchmark])))

    @property
    def content(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    @property
    def hash(self) -> str:
        return sha256(json.dumps(self.content, sort_keys=True, default=str).encode())
