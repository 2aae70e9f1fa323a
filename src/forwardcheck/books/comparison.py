"""One book against another, so that holding cash does not pass for skill."""

from itertools import product
from typing import Any

import pandas as pd

from forwardcheck.books.measures import max_drawdown, volatility
from forwardcheck.books.regimes import REGIMES, earning_regime
from forwardcheck.market.panel import Panel
from forwardcheck.specs.book_ids import book_id
from forwardcheck.specs.schema import Spec

MIN_REGIME_DAYS = 21
DEFENCE_TYPES = {
    **dict.fromkeys(["book", "against", "basis", "scope"], "str"),
    "days": "int64",
    **dict.fromkeys(["volatility", "against_volatility", "max_drawdown", "against_max_drawdown"], "float64"),
    **dict.fromkeys(["lower", "passed"], "boolean"),
}


def side_by_side(books: pd.DataFrame, subject: str, against: str, column: str = "return") -> pd.DataFrame:
    """Columns `subject` and `against`, by date."""
    sides = {"subject": subject, "against": against}
    return (
        pd.DataFrame(
            {side: books[books["book"] == book].set_index("date")[column] for side, book in sides.items()}
        )
        .sort_index()
        .dropna()
    )


def at_equal_exposure(books: pd.DataFrame, subject: str, against: str) -> pd.DataFrame:
    """Net returns, with the book more exposed on past days scaled down to the other's mean exposure."""
    past = side_by_side(books, subject, against, "exposure").expanding().mean().shift()
    past = past.where(past > 0)
    return (side_by_side(books, subject, against) * past.rdiv(past.min(axis=1), axis=0)).dropna()


def defence_test(spec: Spec, panel: Panel, books: pd.DataFrame) -> pd.DataFrame:
    """Whether a model's `hold_class` book has lower volatility and drawdown than a baseline's.

    `lower` answers for one regime, and `passed` for both. They are NA until there are days enough to say.
    """
    regime, present, rows = earning_regime(spec, panel), set(books["book"].unique()), []
    for book, against in _pairs(spec):
        if not {book, against} <= present:
            continue
        for basis, pair in {"raw": side_by_side, "equal_exposure": at_equal_exposure}.items():
            returns = pair(books, book, against)
            found = [_compare(returns[regime.loc[returns.index] == scope]) for scope in REGIMES]
            passed = pd.array([row["lower"] for row in found], "boolean").all(skipna=False)
            for scope, row in zip(REGIMES, found, strict=True):
                keys = {"book": book, "against": against, "basis": basis, "scope": scope}
                rows.append(keys | row | {"passed": passed})
    return pd.DataFrame(rows, columns=list(DEFENCE_TYPES)).astype(DEFENCE_TYPES)


def _pairs(spec: Spec) -> list[tuple[str, str]]:
    baselines = [name for name, forecaster in spec.forecasters.items() if forecaster.baseline]
    models = [name for name in spec.forecasters if name not in baselines]
    return [
        (book_id(name, model, fill), book_id(name, baseline, fill))
        for name, book in spec.books.items()
        if book.rule == "hold_class"
        for fill, model, baseline in product(book.fills, models, baselines)
    ]


def _compare(returns: pd.DataFrame) -> dict[str, Any]:
    own, other = returns["subject"].to_numpy(), returns["against"].to_numpy()
    lower = volatility(own) < volatility(other) and max_drawdown(own) > max_drawdown(other)
    return {
        "days": len(returns),
        "volatility": volatility(own),
        "against_volatility": volatility(other),
        "max_drawdown": max_drawdown(own),
        "against_max_drawdown": max_drawdown(other),
        "lower": lower if len(returns) >= MIN_REGIME_DAYS else pd.NA,
    }
