"""Forecasts made elsewhere: what a submission must hold, and the rows that it becomes."""

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats
from forwardcheck.engine.dataset import threshold_columns
from forwardcheck.specs.schema import Spec

KEYS = ["date", "ticker"]
ROUNDING = 0.015  # how far from one the sum of probabilities may be that were rounded to two places
LARGEST = float(np.finfo(np.float32).max)


def submission_columns(spec: Spec, name: str) -> list[tuple[str, ...]]:
    """The sets of columns that a submission may give beside date and ticker, the fullest first.

    A set is left out if it cannot answer a claim on the forecaster. `score` may come with any of them.
    """
    measures = {claim.measure for claim in spec.claims.values() if name in (claim.subject, claim.against)}
    choices = [_chances(spec)]
    if "accuracy" not in measures or len(spec.label.classes) == 2:
        choices.append(_chances(spec)[-1:])
    if not measures & {"brier", "accuracy"}:
        choices.append(("score",))
    return choices


def submission_faults(spec: Spec, values: pd.DataFrame) -> pd.Series:
    """Why each faulty row cannot be taken, by its index. `values` has one of the `submission_columns`."""
    chances = values.filter(_chances(spec))
    faults = {
        f"{column} is not a finite number": ~(numbers.abs() <= LARGEST)
        for column, numbers in values.filter(["score", *chances]).items()
    }
    for column, numbers in chances.items():
        faults[f"{column} is not between 0 and 1"] = ~numbers.between(0, 1)
    if len(chances.columns) == len(spec.label.classes):
        faults["the probabilities do not add up to 1"] = (chances.sum(axis=1) - 1).abs() > ROUNDING
    found = pd.DataFrame(faults)
    return found[found.any(axis=1)].idxmax(axis=1).astype("str")


def submitted_rows(spec: Spec, name: str, fallback: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """The `fallback`'s rows under `name`, with the submitted `values` in their place where there are any.

    `values` has one row at most for each date and ticker; a column that a row did not give is NaN. Its
    `grade` and `entry`, if it has them, replace the fallback's. `own` marks the submitted rows. `own_chance`
    and `own_class` mark those that gave the event's probability, and enough to name a class: what a row
    leaves out is the fallback's, so that leaving it out gains nothing.
    """
    fallback = fallback.reset_index(drop=True)
    place = _keys(values).get_indexer(_keys(fallback))
    own = place >= 0
    given = values.reset_index(drop=True).reindex(place).reset_index(drop=True)
    forecast = _of_classes(spec, fallback, given.reindex(columns=["score", *_chances(spec)]).astype(float))
    return fallback.filter([*KEYS, "prior", *threshold_columns(spec), "fit_date"]).assign(
        forecaster=pd.Categorical.from_codes(np.zeros(len(fallback), int), [name]),
        **forecast,
        # A gate comes from a forecaster's scores on its training rows, and a submitted one has none.
        gate=fallback["gate"].mask(own, np.inf),
        **{key: _overlaid(fallback[key], given.get(key)) for key in ("entry", "grade") if key in fallback},
        own=own,
    )


def _of_classes(spec: Spec, fallback: pd.DataFrame, given: pd.DataFrame) -> dict[str, pd.Series]:
    columns = list(_chances(spec))
    event, proba = given[columns[-1]], fallback[columns].to_numpy(float, copy=True)
    own_chance, complete = event.notna(), given[columns].notna().all(axis=1)
    proba[own_chance] = _around(event[own_chance].to_numpy(), proba[own_chance])
    proba[complete] = _as_shares(given.loc[complete, columns].to_numpy())
    likeliest = pd.Series(np.array(spec.label.classes)[proba.argmax(axis=1)]).where(own_chance)
    return {
        "score": given["score"].fillna(event).fillna(fallback["score"]).astype(np.float32),
        **{column: pd.Series(proba[:, n], dtype=np.float32) for n, column in enumerate(columns)},
        "predicted": _overlaid(fallback["predicted"], likeliest, spec.label.classes),
        "own_chance": own_chance,
        "own_class": own_chance if len(columns) == 2 else complete,
    }


def _around(event: Floats, fallback: Floats) -> Floats:
    """The event's probability, with the rest shared among the other classes as the fallback shares it."""
    others = _as_shares(fallback[:, :-1].clip(np.finfo(np.float32).tiny))
    return np.column_stack([others * (1 - event[:, None]), event])


def _as_shares(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _overlaid(under: pd.Series, over: pd.Series | None, categories: tuple[str, ...] = ()) -> pd.Series:
    if over is None:
        return under
    dtype = pd.CategoricalDtype(categories) if categories else under.dtype
    return over.astype(object).where(over.notna(), under.astype(object)).astype(dtype)


def _chances(spec: Spec) -> tuple[str, ...]:
    return tuple(f"p_{name}" for name in spec.label.classes)


def _keys(rows: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([rows["date"].astype("datetime64[us]"), rows["ticker"].astype("str")])
