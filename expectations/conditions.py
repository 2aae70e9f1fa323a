"""A rule's conditions, such as `gap_size > 6`, as the expectations that a row breaks by meeting them."""

import ast
from itertools import pairwise
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

FORMS = "range > 4, 0.05 < turnover <= 4, ticker in ['A', 'B'] or activity is empty"
LONGEST = 100_000  # characters
MIRRORED: dict[type[ast.cmpop], ast.cmpop] = {
    ast.Lt: ast.Gt(),
    ast.LtE: ast.GtE(),
    ast.Gt: ast.Lt(),
    ast.GtE: ast.LtE(),
}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Between(Strict):
    type: Literal["expect_column_values_to_be_between"]
    column: str
    min_value: float | None = None
    max_value: float | None = None
    strict_min: bool = False
    strict_max: bool = False

    @model_validator(mode="after")
    def _has_bounds(self) -> Self:
        if self.min_value is None and self.max_value is None:
            raise ValueError("give min_value, max_value or both")
        if self.min_value is not None and self.max_value is not None and self.min_value > self.max_value:
            raise ValueError("min_value is above max_value")
        return self


class InSet(Strict):
    type: Literal["expect_column_values_to_be_in_set", "expect_column_values_to_not_be_in_set"]
    column: str
    value_set: list[float] | list[str]


class Null(Strict):
    type: Literal["expect_column_values_to_be_null", "expect_column_values_to_not_be_null"]
    column: str


# Only expectations that test a row by itself: one over a whole column would see the future. Their
# arguments are listed because Great Expectations evaluates others, such as row_condition, as code.
Expectation = Between | InSet | Null


def broken_by(condition: str) -> list[Expectation]:
    """One expectation for each comparison in the condition, which is parsed and never run."""
    try:
        match ast.parse(condition.strip(), mode="eval").body if len(condition) <= LONGEST else None:
            case ast.Compare(first, operators, others):
                sides = pairwise([first, *others])
                return [
                    _opposite(left, op, right) for op, (left, right) in zip(operators, sides, strict=True)
                ]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise ValueError(f"{condition[:80]!r} is no condition. Write one as in {FORMS}")


def _opposite(left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Expectation:
    match left, operator, right:
        case ast.Name(column), ast.Is(), ast.Name("empty"):
            return Null(type="expect_column_values_to_not_be_null", column=column)
        case ast.Name(column), ast.IsNot(), ast.Name("empty"):
            return Null(type="expect_column_values_to_be_null", column=column)
        case ast.Name(column), ast.In() | ast.Eq(), _:
            values = ast.literal_eval(right if isinstance(operator, ast.In) else ast.List([right]))
            return InSet(type="expect_column_values_to_not_be_in_set", column=column, value_set=values)
        case ast.Name(column), ast.NotIn() | ast.NotEq(), _:
            values = ast.literal_eval(right if isinstance(operator, ast.NotIn) else ast.List([right]))
            return InSet(type="expect_column_values_to_be_in_set", column=column, value_set=values)
        case ast.Name(column), ast.Gt() | ast.GtE(), _:
            return Between(
                type="expect_column_values_to_be_between",
                column=column,
                max_value=ast.literal_eval(right),
                strict_max=isinstance(operator, ast.GtE),
            )
        case ast.Name(column), ast.Lt() | ast.LtE(), _:
            return Between(
                type="expect_column_values_to_be_between",
                column=column,
                min_value=ast.literal_eval(right),
                strict_min=isinstance(operator, ast.LtE),
            )
        case _, _, ast.Name() if type(operator) in MIRRORED:
            return _opposite(right, MIRRORED[type(operator)], left)
    raise ValueError
