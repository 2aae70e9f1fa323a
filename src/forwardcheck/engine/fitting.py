"""Fits a spec on one day. Tuning, calibration and gates all come from folds inside the training rows."""

import hashlib
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from forwardcheck import forecasters
from forwardcheck.arrays import Integers
from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.engine.held_out import HeldOut
from forwardcheck.engine.model import Model, State
from forwardcheck.engine.schedule import expanding_folds
from forwardcheck.errors import ForwardcheckError, SpecError
from forwardcheck.forecasters.base import Rows
from forwardcheck.forecasters.calibration import calibrate, learn_calibration
from forwardcheck.specs.schema import ForecasterSpec
from forwardcheck.threads import on_two_threads


@dataclass(frozen=True)
class Fit:
    """Models are kept as they are stored, so a backfill forecasts from exactly what a later run loads."""

    day: pd.Timestamp
    thresholds: pd.DataFrame
    models: dict[str, bytes]
    trained: Mapping[str, State] = field(default_factory=dict)  # in a study, those that need no loading

    def model(self, name: str, dataset: Dataset) -> Model:
        spec, entry = dataset.spec, dataset.spec.forecasters[name]
        if name in self.trained:
            return Model.of(self.trained[name], spec, entry, dataset.modules)
        return Model.load(self.models[name], spec, entry, dataset.modules)

    def __reduce__(self) -> tuple[Any, ...]:
        """Models come back from a cluster only as they are stored."""
        return Fit, (self.day, self.thresholds, self.models)


def require_training_days(dataset: Dataset, day: pd.Timestamp) -> None:
    spec, usable = dataset.spec, len(dataset.training_days(day))
    if usable < spec.refit.min_dates:
        raise SpecError(
            f"{spec.name}: a fit on {day:%Y-%m-%d} has {usable} usable dates and needs "
            f"{spec.refit.min_dates}. Give the source more history."
        )


def fit(
    dataset: Dataset,
    day: pd.Timestamp,
    cache: Cache,
    gates: bool = True,
    thresholds: pd.DataFrame | None = None,
    keep_trained: bool = False,
) -> Fit:
    """`thresholds` replace those of the training rows, so that a spec learns the events of one it joins.

    `keep_trained` spares loading the built-in models, which can take longer than training them. A user's
    own is loaded all the same, since nothing else shows that it can be.
    """
    require_training_days(dataset, day)
    spec = dataset.spec
    if thresholds is None:
        thresholds = dataset.thresholds(day)
    training, absent = Training(dataset, day, thresholds, cache), forecasters.left_out(spec)
    entries = {name: entry for name, entry in spec.fitted.items() if name not in absent}
    models = on_two_threads(partial(training.finished, gates=gates), entries.values())
    stored = dict(zip(entries, models, strict=True))
    kept = [name for name, entry in entries.items() if keep_trained and ":" not in entry.kind]
    trained = {name: training.dumped[stored[name]] for name in kept if stored[name] in training.dumped}
    return Fit(day, thresholds, stored, trained)


@dataclass(frozen=True)
class Training:
    """What is known at the close of `day`."""

    dataset: Dataset
    day: pd.Timestamp
    thresholds: pd.DataFrame
    cache: Cache
    dumped: dict[bytes, State] = field(default_factory=dict)  # the models made here, by their stored form

    @cached_property
    def examples(self) -> tuple[Rows, Integers]:
        return self.dataset.training_rows(self.day, self.thresholds)

    def untuned(self, entry: ForecasterSpec) -> bytes:
        """`entry` as it stands: no tuning, calibration or gate."""
        spec, (rows, y) = self.dataset.spec, self.examples
        forecaster = forecasters.build(spec, entry, self.dataset.modules)

        def train() -> bytes:
            try:
                return self._dump(Model(forecaster.fit(rows, y), float(np.mean(y == rows.classes - 1))))
            except ForwardcheckError:
                raise
            except (ValueError, TypeError) as error:
                place = f"{spec.name}: {entry.kind} cannot be fitted on {self.day:%Y-%m-%d}"
                raise SpecError(f"{place}: {error}. Check its params and features.") from error

        if self.cache.folder is None or (entry.baseline and not forecaster.slow_to_fit):
            return train()
        code = fingerprint(self.dataset.modules)
        entries = [entry, *(other.spec for other in forecaster.consulted.values())]
        return self.cache.fetch(
            f"{code} {entries!r} {spec.seed} {_digest(rows, y, forecaster.features)}", train
        )

    def finished(self, entry: ForecasterSpec, gates: bool) -> bytes:
        quantile = self.dataset.spec.gate_quantile if gates else None
        if not (entry.grid or entry.calibration or quantile):
            return self.untuned(entry)
        candidates = [
            entry.model_copy(update={"params": entry.params | dict(zip(entry.grid, values, strict=True))})
            for values in itertools.product(*entry.grid.values())
        ]
        trials = [(candidate, self._out_of_fold(candidate)) for candidate in candidates]
        if entry.grid or entry.calibration:
            self._require_every_class(entry, trials[0][1].y)
        best, held_out = trials[0]
        if entry.grid:
            best, held_out = max(trials, key=lambda trial: trial[1].merit(self.dataset.spec))
        model, score = self._load(self.untuned(best), best), held_out.score
        if entry.calibration:
            model = replace(
                model, calibration=learn_calibration(entry.calibration, held_out.proba, held_out.y)
            )
            if np.array_equal(score, held_out.proba[:, -1]):
                score = calibrate(model.calibration, held_out.proba)[:, -1]
        if quantile:
            # A forecaster without features gives every name one score, and has no alert to raise.
            gate = np.quantile(score.astype(np.float32), quantile) if model.forecaster.features else np.inf
            model = replace(model, gate=float(gate))
        return self._dump(model)

    @cached_property
    def _inner(self) -> list[tuple["Training", Rows, Integers]]:
        dataset, inner = self.dataset, []
        for fold in expanding_folds(dataset.spec, dataset.panel.days, dataset.training_days(self.day)):
            earlier = Training(dataset, fold.fit_day, dataset.thresholds(fold.fit_day), self.cache)
            inner.append((earlier, *dataset.held_out_rows(fold, earlier.thresholds)))
        return inner

    def _out_of_fold(self, entry: ForecasterSpec) -> HeldOut:
        parts = [
            HeldOut.of(self.dataset, self._load(earlier.untuned(entry), entry), rows, y)
            for earlier, rows, y in self._inner
        ]
        return HeldOut.stacked(parts)

    def _require_every_class(self, entry: ForecasterSpec, y: Integers) -> None:
        spec = self.dataset.spec
        if absent := [name for number, name in enumerate(spec.label.classes) if number not in y]:
            raise SpecError(
                f"{spec.name}: {entry.kind} cannot be tuned or calibrated on {self.day:%Y-%m-%d}, because no "
                f"out-of-fold training row is {absent[0]}. Use more history, or a commoner class."
            )

    def _dump(self, model: Model) -> bytes:
        data = model.dump()
        self.dumped[data] = model.state
        return data

    def _load(self, data: bytes, entry: ForecasterSpec) -> Model:
        return Model.load(data, self.dataset.spec, entry, self.dataset.modules)


def _digest(rows: Rows, y: Integers, features: tuple[str, ...]) -> str:
    """Covers all that a forecaster can read, and no ticker that it cannot: those may come from later days."""
    used, column = np.unique(rows.column, return_inverse=True)
    digest = hashlib.sha256(repr((features, list(rows.tickers[used]), rows.label)).encode())
    histories = (rows.history[feature][:, used] for feature in features)
    for part in itertools.chain(
        [rows.days.asi8, rows.day, column, y, rows.thresholds, rows.outcomes], histories
    ):
        digest.update(np.ascontiguousarray(part).data)
    return digest.hexdigest()
