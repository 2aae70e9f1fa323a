"""A claim as one paired difference a day. The day is the unit of evidence, however many names it has."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from forwardcheck.books import at_equal_exposure, side_by_side
from forwardcheck.books.grades import GRADES as GRADES
from forwardcheck.books.grades import LIVE, grade_ranks, shared_grades
from forwardcheck.evaluation.daily import daily_measure
from forwardcheck.evaluation.sequence import Constants, long_run_variance
from forwardcheck.evaluation.sharing import SharedRows, rows_where, without_bookkeeping
from forwardcheck.evaluation.stakes import claim_stakes
from forwardcheck.evaluation.tally import Tally
from forwardcheck.specs.claims import ClaimSpec
from forwardcheck.specs.measures import is_loss
from forwardcheck.specs.schema import Spec

MIN_STUDY_DAYS = 1000


def daily_values(
    spec: Spec,
    claim: ClaimSpec,
    forecasts: pd.DataFrame,
    books: pd.DataFrame,
    live_only: bool = False,
    modules: Collection[str] = (),
) -> pd.DataFrame:
    """By resolved day: `subject` and `against` in the measure's own units, their `difference`, and `grade`.

    Forecasters are measured on the rows that they share, or with `live_only` on those that are live on both
    sides. A day has the grade of its best shared row. The difference is positive when the subject did better.
    A claim with no `against` is against zero. Average precision has no daily value: all NaN.
    `stake` is how far a rare event could move the difference.
    """
    if claim.of_books:
        values, grades = _of_books(claim, books), shared_grades(books, claim.subject, claim.against)
        values["stake"] = 0.0
    else:
        sides = _shared_sides(claim, forecasts, live_only)
        measured = {side: daily_measure(spec, claim.measure, rows, modules) for side, rows in sides.items()}
        values = pd.concat(measured, axis=1, join="inner")
        values["stake"] = claim_stakes(spec, claim.measure, sides).reindex(values.index, fill_value=0.0)
        grades = _best_grades(sides["subject"])
    if claim.against is None:
        values["against"] = 0.0
    better, worse = ("against", "subject") if is_loss(claim.measure) else ("subject", "against")
    values = values.assign(difference=values[better] - values[worse], grade=grades.loc[values.index])
    return values[values["grade"] == "live"] if live_only else values


def shared_tallies(
    spec: Spec, claim: ClaimSpec, forecasts: pd.DataFrame, live_only: bool = False
) -> list[Tally]:
    """The subject's and its rival's, on the same rows. None until one of those is resolved."""
    tallies = [Tally.of(spec, rows) for rows in _shared_sides(claim, forecasts, live_only).values()]
    return tallies if all(len(tally.y) for tally in tallies) else []


def claim_constants(differences: pd.Series) -> Constants | None:
    """What a spec freezes for a claim. None from too few days, or from differences that never vary."""
    if len(differences) < MIN_STUDY_DAYS:
        return None
    variance = float(long_run_variance(differences.to_numpy(float))[-1])
    return Constants(variance, float(differences.skew())) if variance > 0 else None


def _shared_sides(claim: ClaimSpec, forecasts: pd.DataFrame, live_only: bool) -> dict[str, pd.DataFrame]:
    names = {"subject": claim.subject, "against": claim.against}
    if ":" not in claim.measure:
        forecasts = without_bookkeeping(forecasts)
    own = {
        side: rows_where(forecasts, forecasts["forecaster"] == name) for side, name in names.items() if name
    }
    if live_only:
        own = {side: rows_where(rows, grade_ranks(rows) == LIVE) for side, rows in own.items()}
    return dict(SharedRows(own))


def _of_books(claim: ClaimSpec, books: pd.DataFrame) -> pd.DataFrame:
    against = claim.against or claim.subject
    if claim.measure == "variance":
        return at_equal_exposure(books, claim.subject, against) ** 2
    return side_by_side(books, claim.subject, against)


def _best_grades(rows: pd.DataFrame) -> pd.Series:
    best = pd.Series(grade_ranks(rows), rows["date"]).groupby(level=0).min()
    return pd.Series(np.array(GRADES)[best], best.index)
