"""A claim as one paired difference a day. The day is the unit of evidence, however many names it has."""

import math

import numpy as np
import pandas as pd

from forwardcheck.books import at_equal_exposure, is_tradable, side_by_side
from forwardcheck.evaluation.sequence import Constants, long_run_variance
from forwardcheck.specs.claims import ClaimSpec
from forwardcheck.specs.schema import Spec

TOP_SHARE = 0.05
MIN_STUDY_DAYS = 1000
GRADES = ("live", "late", "backfill")  # best first
LOSSES = ("brier", "variance")  # less is better


def daily_values(spec: Spec, claim: ClaimSpec, forecasts: pd.DataFrame, books: pd.DataFrame) -> pd.DataFrame:
    """By resolved day: `subject` and `against` in the measure's own units, and their `difference`.

    The difference is positive when the subject did better. Average precision has no daily value: all NaN.
    """
    if claim.measure == "return":
        values = side_by_side(books, claim.subject, claim.against)
    elif claim.measure == "variance":
        values = at_equal_exposure(books, claim.subject, claim.against) ** 2
    else:
        subject, against = (_score(spec, claim, forecasts, side) for side in (claim.subject, claim.against))
        values = pd.concat({"subject": subject, "against": against}, axis=1, join="inner")
    better, worse = ("against", "subject") if claim.measure in LOSSES else ("subject", "against")
    return values.assign(difference=values[better] - values[worse])


def daily_differences(
    spec: Spec, claim: ClaimSpec, forecasts: pd.DataFrame, books: pd.DataFrame
) -> pd.Series:
    """By resolved day; positive when the subject did better."""
    return daily_values(spec, claim, forecasts, books)["difference"].dropna()


def claim_constants(differences: pd.Series) -> Constants | None:
    """What a spec freezes for a claim. None from too few days, or from differences that never vary."""
    if len(differences) < MIN_STUDY_DAYS:
        return None
    variance = float(long_run_variance(differences.to_numpy(float))[-1])
    return Constants(variance, float(differences.skew())) if variance > 0 else None


def forecast_grades(forecasts: pd.DataFrame) -> pd.Series:
    """Each forecast day's worst grade, as its position in GRADES. A study's are all backfill."""
    codes, names = pd.factorize(forecasts["grade"]) if "grade" in forecasts else (0, ["backfill"])
    rank = np.array([GRADES.index(name) for name in names], np.int8)[codes]
    return pd.Series(rank, forecasts.index).groupby(forecasts["date"]).max()


def claim_grades(claim: ClaimSpec, grades: pd.Series, days: pd.Index) -> pd.Series:
    """The grade of each of a claim's days, given the `forecast_grades`."""
    if claim.of_books:
        # A book day holds the order of two days before until it fills that of the day before.
        behind = np.maximum(grades, grades.shift(fill_value=0))
        rank = behind.to_numpy()[grades.index.searchsorted(days) - 1]
        if not (is_tradable(claim.subject) and is_tradable(claim.against)):
            rank = np.maximum(rank, GRADES.index("late"))
    else:
        rank = grades.loc[days].to_numpy()
    return pd.Series(np.array(GRADES)[rank], days)


def _score(spec: Spec, claim: ClaimSpec, forecasts: pd.DataFrame, forecaster: str) -> pd.Series:
    """One forecaster's mean over the names of each day on which any outcome is known."""
    chance = f"p_{spec.event}"
    columns = ["date", "score", chance, "predicted", "outcome"]
    rows = forecasts.loc[forecasts["forecaster"] == forecaster, columns]
    resolved, happened = rows["outcome"].notna(), rows["outcome"] == spec.event
    if claim.measure == "top_hits":
        values = _top_share(rows) * happened / TOP_SHARE
    elif claim.measure == "brier":
        values = ((rows[chance].astype(float) - happened) ** 2).where(resolved)
    elif claim.measure == "accuracy":
        values = (rows["predicted"] == rows["outcome"]).astype(float).where(resolved)
    else:
        values = pd.Series(np.nan, rows.index)
    by_day = pd.DataFrame({"value": values, "resolved": resolved}).groupby(rows["date"]).mean()
    return by_day.loc[by_day["resolved"] > 0, "value"]


def _top_share(rows: pd.DataFrame) -> pd.Series:
    """How much of each row is in its day's top 5%. Rows tied at the edge share the places that are left."""
    scores, share = rows["score"].fillna(-np.inf).to_numpy(), np.zeros(len(rows))
    for day in rows.groupby("date").indices.values():
        score, places = scores[day], TOP_SHARE * len(day)
        edge = np.sort(score)[-math.ceil(places)]
        above, tied = score > edge, score == edge
        share[day] = above + tied * ((places - np.count_nonzero(above)) / np.count_nonzero(tied))
    return pd.Series(share, rows.index)
