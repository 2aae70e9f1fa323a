"""Turns a fit into row-level forecasts, and later gives them their outcomes."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from forwardcheck.arrays import Mask
from forwardcheck.engine.dataset import Dataset, threshold_columns
from forwardcheck.engine.fitting import Fit
from forwardcheck.engine.model import Model
from forwardcheck.errors import SpecError
from forwardcheck.forecasters.base import Rows
from forwardcheck.labels import build_label
from forwardcheck.market.panel import Grid, Panel
from forwardcheck.specs.schema import Spec


def forecast(
    dataset: Dataset,
    fit: Fit,
    first: pd.Timestamp,
    last: pd.Timestamp,
    tickers: Iterable[str] | None = None,
    due: Mapping[str, Mask] | None = None,
) -> pd.DataFrame:
    """Each forecaster's rows that are ready, in the universe or else among `tickers`.

    `due` narrows them to some cells (days x tickers) for each forecaster. One that it leaves out has none.
    """
    spec, thresholds = dataset.spec, fit.thresholds
    if not dataset.panel.tickers.isin(thresholds.index).all():
        # History that arrived after the fit still gives a name thresholds of its own, as of the fit.
        thresholds = thresholds.combine_first(dataset.thresholds(fit.day))
    wanted = dataset.in_universe if tickers is None else dataset.panel.tickers.isin(list(tickers))
    frames = []
    for name in (name for name in spec.forecasters if name in fit):
        cells = wanted & dataset.ready(name) & (True if due is None else due.get(name, False))
        rows = dataset.forecast_rows(first, last, thresholds, cells)
        model = fit.model(name, dataset) if len(rows) else None
        frames.append(forecast_frame(spec, name, model, rows))
    if not spec.fitted:
        nothing = dataset.forecast_rows(first, last, thresholds, np.zeros_like(dataset.in_universe))
        frames = [forecast_frame(spec, name, None, nothing) for name in spec.forecasters]
    return stack_forecasts([frame.assign(fit_date=fit.day) for frame in frames])


def forecast_frame(spec: Spec, name: str, model: Model | None, rows: Rows) -> pd.DataFrame:
    """No rows need no model."""
    if model:
        proba, columns = model.predict(rows)
    else:
        proba = np.empty((0, rows.classes))
        columns = dict.fromkeys(["score", *(spec.number.columns if spec.number else ())], np.empty(0))
    columns["gate"] = np.full(len(rows), model.gate if model else np.nan)
    classes, of_classes = spec.label.classes, {}
    if classes:
        of_classes = {f"p_{label}": proba[:, n].astype(np.float32) for n, label in enumerate(classes)}
        of_classes["predicted"] = pd.Categorical.from_codes(proba.argmax(axis=1), classes)
        columns["prior"] = np.full(len(rows), model.prior if model else np.nan)
    return pd.DataFrame(
        {
            "forecaster": pd.Categorical.from_codes(np.zeros(len(rows), int), [name]),
            "date": rows.days[rows.day],
            "ticker": pd.Categorical.from_codes(rows.column, rows.tickers.rename(None)),
            "score": columns.pop("score").astype(np.float32),
            **of_classes,
            **{key: values.astype(np.float32) for key, values in columns.items()},
            **dict(zip(threshold_columns(spec), rows.thresholds.T, strict=True)),
        }
    )


def stack_forecasts(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Keeps names as categories: as text they would take most of the memory."""
    if not frames:
        raise SpecError("No forecaster is left to run. Install the extra that the spec's forecasters need.")
    shared = {
        column: pd.CategoricalDtype(
            list(dict.fromkeys(name for f in frames for name in f[column].cat.categories))
        )
        for column in ("forecaster", "ticker")
    }
    return pd.concat([frame.astype(shared) for frame in frames], ignore_index=True)


def with_outcomes(
    spec: Spec, panel: Panel, forecasts: pd.DataFrame, modules: Collection[str] = ()
) -> pd.DataFrame:
    """Judges each forecast by the thresholds that it was issued with, on the bars as now known.

    `realised` is the raw outcome's last part, such as the return or the volatility, and `outcome` is its
    class if the label has classes. Both are empty while `pending`, or if the name had no usable bars.
    """
    label = build_label(spec.label, modules)
    raw = Grid(forecasts, panel.days, panel.tickers).read(label.outcomes(panel), absent=np.nan)
    known = ~np.isnan(raw).any(axis=1)
    if spec.label.classes:
        codes = np.where(known, label.classify(raw, forecasts[threshold_columns(spec)].to_numpy()), -1)
        forecasts = forecasts.assign(outcome=pd.Categorical.from_codes(codes, spec.label.classes))
    return forecasts.assign(
        realised=np.where(known, raw[:, -1], np.nan).astype(np.float32),
        pending=panel.days.get_indexer(forecasts["date"]) + spec.label.horizon >= len(panel.days),
    )
