"""Models and baselines, behind one protocol."""

import importlib
import importlib.util
from collections.abc import Collection

import pandas as pd
from pydantic import ValidationError

from forwardcheck import plugins
from forwardcheck.errors import InputError, SpecError, describe
from forwardcheck.forecasters.base import Forecaster
from forwardcheck.forecasters.numbers import NumberForecaster
from forwardcheck.specs.labels import family
from forwardcheck.specs.schema import ForecasterSpec, Spec

# Imported on first use, since several bring a slow library with them.
KINDS = {
    "base_rate": "baselines.BaseRate",
    "persistence": "baselines.Persistence",
    "range_rule": "baselines.RangeRule",
    "trailing": "baselines.Trailing",
    "boosting": "estimators.Boosting",
    "logistic": "estimators.Logistic",
    "tree": "estimators.Tree",
    "xgboost": "estimators.XGBoost",
    "forest": "forest.Forest",
    "threshold_logistic": "challengers.ThresholdLogistic",
    "volatility_regression": "challengers.VolatilityRegression",
    "anomaly": "alarms.Anomaly",
    "switch": "alarms.Switch",
    "garch": "garch.Garch",
    "hmm": "hmm.HiddenMarkov",
    "gru": "recurrent.GRU",
    "lstm": "recurrent.LSTM",
}
NUMBER_KINDS = {
    "base_rate": "numbers.Unconditional",
    "trailing": "numbers.Trailing",
    "historical": "recipes.Historical",
    "riskmetrics": "recipes.RiskMetrics",
    "swing_blend": "recipes.SwingBlend",
    "garch": "garch.GarchRisk",
    "boosting": "regressors.Boosting",
    "linear": "regressors.Linear",
    "tree": "regressors.Tree",
}


def kind_of(kind: str, modules: Collection[str] = (), of_numbers: bool = False) -> type[Forecaster]:
    if ":" in kind:
        estimator = plugins.load(kind, modules)
        base = _imported("regressors.Regressor" if of_numbers else "tabular.Estimator")
        return type("Own", (base,), {"create": lambda self: estimator(**self.spec.params)})
    kinds = NUMBER_KINDS if of_numbers else KINDS
    if kind not in kinds:
        raise SpecError(
            f"{kind} is not a forecaster of {'numbers' if of_numbers else 'classes'}. "
            f"Use module:Class, submitted, or one of: {', '.join(kinds)}."
        )
    return _imported(kinds[kind])


def _imported(path: str) -> type[Forecaster]:
    module, name = path.split(".")
    try:
        found: type[Forecaster] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
    except ValueError as error:  # an XGBoostError, whose class cannot be imported while XGBoost does not load
        if "libomp" not in str(error):
            raise
        raise InputError(
            "XGBoost cannot load OpenMP. On macOS run `brew install libomp`; on Linux install libgomp."
        ) from None
    return found


def build(spec: Spec, entry: ForecasterSpec, modules: Collection[str] = ()) -> Forecaster:
    kind = kind_of(entry.kind, modules, of_numbers=spec.number is not None)
    if family(spec.label.kind) not in kind.labels:
        raise SpecError(f"{spec.name}: {entry.kind} cannot forecast a {spec.label.kind} label. Remove it.")
    if spec.number and issubclass(kind, NumberForecaster):
        if lack := kind.lacks(spec.number):
            raise SpecError(f"{spec.name}: {entry.kind} cannot forecast {lack}. Remove it.")
        if entry.calibration:
            raise SpecError(f"{spec.name}: calibration applies to classes, not to a number. Remove it.")
    try:
        forecaster = kind(entry, spec.features if entry.features is None else entry.features, spec.seed)
    except ValidationError as error:
        raise SpecError(f"{spec.name}: the params of {entry.kind} are wrong: {describe(error)}.") from None
    if kind.inputs is None and not forecaster.features:
        raise SpecError(f"{spec.name}: {entry.kind} has no features. List them, there or for the whole spec.")
    if unused := [option for option in kind.ignores if getattr(entry, option)]:
        raise SpecError(f"{spec.name}: {unused[0]} does not apply to {entry.kind}. Remove it.")
    if strays := set(entry.signed_log) - set(forecaster.features):
        raise SpecError(f"{spec.name}: signed_log names {min(strays)}, which {entry.kind} does not read.")
    for name in forecaster.consults:
        other = forecaster.consulted[name] = build(spec, _consulted(spec, entry, name), modules)
        forecaster.features = tuple(dict.fromkeys(forecaster.features + other.features))
    return forecaster


def _consulted(spec: Spec, entry: ForecasterSpec, name: str) -> ForecasterSpec:
    place = f"{spec.name}: {entry.kind} consults {name}"
    if (other := spec.fitted.get(name)) is None:
        raise SpecError(
            f"{place}, which is not a forecaster that it fits. Name one of: {', '.join(spec.fitted)}."
        )
    if other.kind == entry.kind or other.grid or other.calibration:
        raise SpecError(f"{place}, which is tuned, calibrated or itself a {entry.kind}. Name a plain one.")
    if remedy := left_out(spec).get(name):
        raise SpecError(f"{place}, which {remedy}.")
    return other


def is_probabilistic(entry: ForecasterSpec, rows: pd.DataFrame | None = None) -> bool:
    """A submitted forecaster is, once its `rows` hold probabilities of its own."""
    if entry.submitted:
        return rows is not None and "own_chance" in rows and bool(rows["own_chance"].eq(True).any())
    return entry.kind not in KINDS or kind_of(entry.kind).probabilistic


def left_out(spec: Spec) -> dict[str, str]:
    """The forecasters whose libraries are not installed, each with the remedy."""
    needs = {name: kind_of(e.kind).needs_extra for name, e in spec.forecasters.items() if e.kind in KINDS}
    return {
        name: f'needs the {need[0]} extra: pip install ".[{need[0]}]"'
        for name, need in needs.items()
        if need and importlib.util.find_spec(need[1]) is None
    }
