"""Forecasts made elsewhere: what a submission must hold, and the rows that it becomes."""

from itertools import pairwise

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats
from forwardcheck.engine.dataset import threshold_columns
from forwardcheck.forecasters.numbers import score_of
from forwardcheck.specs.labels import QuantitySpec
from forwardcheck.specs.schema import Spec

KEYS = ["date", "ticker"]
ROUNDING = 0.015  # how far from one the sum of probabilities may be that were rounded to two places
MOST_VOLATILITY = 10.0  # 1,000% a year: more is a percentage
FAR_TAIL = 0.1  # a return's quantile at this level or below is a loss
LARGEST = float(np.finfo(np.float32).max)


def submission_columns(spec: Spec, name: str) -> list[tuple[str, ...]]:
    """The sets of columns that a submission may give beside date and ticker, the fullest first.

    A set is left out if it cannot answer a claim on the forecaster. `score` may come with any of them.
    """
    measures = {claim.measure for claim in spec.claims.values() if name in (claim.subject, claim.against)}
    if label := spec.number:
        without_shortfall = label.shortfall and measures <= {"pinball"}
        return [label.columns, *([label.columns[: len(label.levels)]] if without_shortfall else [])]
    choices = [_chances(spec)]
    if "accuracy" not in measures or len(spec.label.classes) == 2:
        choices.append(_chances(spec)[-1:])
    if not measures & {"brier", "accuracy"}:
        choices.append(("score",))
    return choices


def submission_faults(spec: Spec, values: pd.DataFrame) -> pd.Series:
    """Why each faulty row cannot be taken, by its index. `values` has one of the `submission_columns`."""
    judged = values.filter(
        dict.fromkeys(["score", *_chances(spec), *(spec.number.columns if spec.number else ())])
    )
    faults = {
        f"{column} is not a finite number": ~(given.abs() <= LARGEST) for column, given in judged.items()
    }
    faults |= _number_faults(spec.number, judged) if spec.number else _class_faults(spec, judged)
    found = pd.DataFrame(faults)
    return found[found.any(axis=1)].idxmax(axis=1).astype("str")


def _class_faults(spec: Spec, values: pd.DataFrame) -> dict[str, pd.Series]:
    chances = values.filter(_chances(spec))
    faults = {f"{column} is not between 0 and 1": ~given.between(0, 1) for column, given in chances.items()}
    if len(chances.columns) == len(spec.label.classes):
        faults["the probabilities do not add up to 1"] = (chances.sum(axis=1) - 1).abs() > ROUNDING
    return faults


def _number_faults(label: QuantitySpec, values: pd.DataFrame) -> dict[str, pd.Series]:
    """Most of them are a unit or a sign other than the label's."""
    faults = {}
    for column, given in values.filter(label.columns).drop(columns="score", errors="ignore").items():
        if label.kind == "forward_volatility":
            fault = f"{column} is not an annual volatility as a fraction, such as 0.25"
            faults[fault] = (given <= 0) | (given > MOST_VOLATILITY)
        elif label.kind == "forward_return":
            faults[f"{column} loses more than everything: give a fraction, such as -0.04"] = given < -1
    quantiles = {
        level: column for level, column in sorted(label.quantile_columns.items()) if column in values
    }
    losses = [column for level, column in quantiles.items() if level <= FAR_TAIL]
    for column in losses if label.kind == "forward_return" else ():
        faults[f"{column} is above zero: give a loss as a negative return, such as -0.04"] = (
            values[column] > 0
        )
    for lower, upper in pairwise(quantiles.values()):
        faults[f"{lower} is above {upper}"] = values[lower] > values[upper]
    if label.shortfall and label.shortfall_column in values:
        beyond, edge = label.shortfall_column, quantiles[label.shortfall]
        faults[f"{beyond} is above {edge}"] = values[beyond] > values[edge]
    return faults


def submitted_rows(spec: Spec, name: str, fallback: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """The `fallback`'s rows under `name`, with the submitted `values` in their place where there are any.

    `values` has one row at most for each date and ticker; a column that a row did not give is NaN. Its
    `grade` and `entry`, if it has them, replace the fallback's. `own` marks the submitted rows. `own_chance`,
    `own_class` and `own_shortfall` mark those that gave the event's probability, enough to name a class, and
    a shortfall: what a row leaves out is the fallback's, so that leaving it out gains nothing.
    """
    fallback = fallback.reset_index(drop=True)
    place = _keys(values).get_indexer(_keys(fallback))
    own = place >= 0
    given = values.reset_index(drop=True).reindex(place).reset_index(drop=True)
    forecast = _of_number(spec.number, fallback, given) if spec.number else _of_classes(spec, fallback, given)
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
    given = given.reindex(columns=["score", *columns]).astype(float)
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


def _of_number(label: QuantitySpec, fallback: pd.DataFrame, given: pd.DataFrame) -> dict[str, pd.Series]:
    given = given.reindex(columns=list(label.columns)).astype(np.float32)
    numbers = {column: given[column].fillna(fallback[column]) for column in label.columns}
    marks = {"own_shortfall": given[label.shortfall_column].notna()} if label.shortfall else {}
    return {"score": score_of(label, numbers), **numbers, **marks}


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
