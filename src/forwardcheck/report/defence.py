"""The test of whether a model's book is calmer than a baseline's, one row a comparison."""

from dataclasses import dataclass

import pandas as pd

from forwardcheck.results.notes import Note

BASES = {"raw": "as held", "equal_exposure": "equal"}


@dataclass(frozen=True)
class Comparison:
    book: str
    against: str
    basis: str
    figures: list[
        tuple[float, float]
    ]  # each side's volatility, then drawdown; in calm, then volatile markets
    result: str  # passed, failed or open


def comparisons(defence: pd.DataFrame, note: Note) -> list[Comparison]:
    found = []
    for (book, against, basis), regimes in defence.groupby(["book", "against", "basis"], sort=False):
        figures = [
            (row[metric], row[f"against_{metric}"])
            for row in regimes.to_dict("records")
            for metric in ("volatility", "max_drawdown")
        ]
        passed = regimes["passed"].iloc[0]
        result = "open" if pd.isna(passed) else "passed" if passed else "failed"
        rival = note.forecasters[against.split("/")[1]].name
        found.append(Comparison(note.book_name(book), rival, BASES[basis], figures, result))
    return found
