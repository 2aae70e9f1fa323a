"""The part of a spec that says what is being forecast."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Discriminator, Field, PositiveInt, Tag, model_validator

from forwardcheck.specs.fields import Name, Part, Share
from forwardcheck.specs.measures import ClassMeasure

OWN = "module:function"


class NextDayStateSpec(Part):
    kind: Literal["next_day_state"]
    deviations: float = 2.0
    range_quantile: Share = 0.75
    min_rows: PositiveInt = 30
    flagged_move: float = 0.2

    @property
    def classes(self) -> tuple[str, ...]:
        return "normal", "high_vol", "crash"

    @property
    def horizon(self) -> int:
        return 1

    @property
    def measures(self) -> tuple[str, ...]:
        return get_args(ClassMeasure)


class QuantitySpec(Part):
    """One number for each name and day, cut into `classes`, or with none, forecast as a number.

    A forecast of the number is its value, unless `levels` asks for quantiles or `ranked` for an order alone.
    """

    kind: str
    horizon: PositiveInt
    classes: tuple[Name, ...] = ()
    quantiles: tuple[Share, ...] = ()  # where the classes are cut. Empty: classes of equal size
    levels: tuple[Share, ...] = ()  # of the quantiles to forecast: 0.01 of a return is its 99% value at risk
    shortfall: Annotated[float, Field(gt=0, lt=0.5)] | None = None  # the level of an expected shortfall
    ranked: bool = False

    @model_validator(mode="after")
    def _asks_for_one_thing(self) -> Self:
        if len(self.classes) == 1:
            raise ValueError("give two classes or more, or none to forecast the number itself")
        rising = list(self.quantiles) == sorted(set(self.quantiles))
        if self.quantiles and not (rising and len(self.quantiles) == len(self.classes) - 1):
            raise ValueError("give one rising quantile between each two classes; `levels` asks for quantiles")
        if sum(map(bool, [self.classes, self.levels, self.ranked])) > 1:
            raise ValueError("give one of classes, levels and ranked")
        if len(set(map(_digits, self.levels))) < len(self.levels):
            raise ValueError("give each level once")
        if self.shortfall and not (self.levels and self.kind == "forward_return"):
            raise ValueError("shortfall needs a forward_return label with levels")
        return self

    @property
    def measures(self) -> tuple[str, ...]:
        """Those that can judge its forecasts, the usual one first."""
        if self.classes:
            return get_args(ClassMeasure)
        if self.levels:
            return ("pinball", "tail_loss") if self.shortfall else ("pinball",)
        if self.ranked:
            return ("rank_ic",)
        return (*(["qlike"] if self.kind == "forward_volatility" else []), "squared_error", "rank_ic")

    @property
    def columns(self) -> tuple[str, ...]:
        """Those in which a forecast of the number is given."""
        if not self.levels:
            return ("score",) if self.ranked else ("value",)
        return (*self.quantile_columns.values(), *([self.shortfall_column] if self.shortfall else []))

    @property
    def quantile_columns(self) -> dict[float, str]:
        """By level, such as `q_95`, or `var_99` for a return's 0.01. A shortfall brings its own level."""
        levels = [*self.levels, *([self.shortfall] if self.shortfall else [])]
        of_returns = self.kind == "forward_return"
        return {
            level: f"var_{_digits(1 - level)}" if of_returns and level < 0.5 else f"q_{_digits(level)}"
            for level in levels
        }

    @property
    def shortfall_column(self) -> str:
        return f"es_{_digits(1 - (self.shortfall or 0))}"


class ForwardVolatilitySpec(QuantitySpec):
    kind: Literal["forward_volatility"]
    horizon: int = Field(ge=2)
    log_returns: bool = False


class ForwardReturnSpec(QuantitySpec):
    kind: Literal["forward_return"]


class OwnLabelSpec(QuantitySpec):
    """`kind` names a function of the panel."""


def family(kind: str) -> str:
    return OWN if ":" in kind else kind


def _family_of(label: Any) -> str:
    return family(str(label.get("kind") if isinstance(label, dict) else getattr(label, "kind", "")))


def _digits(level: float) -> str:
    """99 for 0.99, 975 for 0.975, 05 for 0.05 and 50 for 0.5."""
    return f"{level:.8f}"[2:].rstrip("0").ljust(2, "0")


FAMILIES = ("next_day_state", "forward_volatility", "forward_return", OWN)
LabelSpec = Annotated[
    Annotated[NextDayStateSpec, Tag("next_day_state")]
    | Annotated[ForwardVolatilitySpec, Tag("forward_volatility")]
    | Annotated[ForwardReturnSpec, Tag("forward_return")]
    | Annotated[OwnLabelSpec, Tag(OWN)],
    Discriminator(
        _family_of,
        custom_error_type="label_kind",
        custom_error_message=f"its kind must be one of {', '.join(FAMILIES)}",
    ),
]
