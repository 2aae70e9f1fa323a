"""Fits a spec on one day. Tuning, calibration and gates all come from folds inside the training rows."""

import hashlib
import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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
from forwardcheck.forecasters import storage
from forwardcheck.forecasters.base import Rows
from forwardcheck.forecasters.calibration import calibrate, learn_calibration
from forwardcheck.specs.schema import ForecasterSpec
from forwardcheck.threads import on_two_threads

QUICK_ROWS = 10_000


@dataclass(frozen=True)
class Fit:
    """Models are kept as they are stored, so a backfill forecasts from exactly what a later run loads."""

    day: pd.Timestamp
    thresholds: pd.DataFrame
    models: dict[str, bytes]
    trained: Mapping[str, State] = field(default_factory=dict)  # in a study, those that are not stored

    def __contains__(self, name: str) -> bool:
        return name in self.models or name in self.trained

    def model(self, name: str, dataset: Dataset) -> Model:
        spec, entry = dataset.spec, dataset.spec.forecasters[name]
        if name in self.trained:
            return Model.of(self.trained[name], spec, entry, dataset.modules)
        return Model.load(self.models[name], spec, entry, dataset.modules)

    def __reduce__(self) -> tuple[Any, ...]:
        """Models come back from a cluster only as they are stored."""
        stored = {name: storage.dump(state) for name, state in self.trained.items()}
        return Fit, (self.day, self.thresholds, self.models | stored)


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

    With `keep_trained`, a model that is quicker to train than to store and load is not stored or cached.
    """
    require_training_days(dataset, day)
    spec = dataset.spec
    if thresholds is None:
        thresholds = dataset.thresholds(day)
    training, absent = Training(dataset, day, thresholds, cache), forecasters.left_out(spec)
    entries = {name: entry for name, entry in spec.fitted.items() if name not in absent}
    quick = [name for name, entry in entries.items() if keep_trained and training.is_quick(entry, gates)]
    trained = {name: training.train(entries.pop(name)).state for name in quick}
    storage.library()  # two threads that import scikit-learn at once can lock each other out
    models = on_two_threads(partial(training.finished, gates=gates), entries.values())
    return Fit(day, thresholds, dict(zip(entries, models, strict=True)), trained)


@dataclass(frozen=True)
class Training:
    """What is known at the close of `day`."""

    dataset: Dataset
    day: pd.Timestamp
    thresholds: pd.DataFrame
    cache: Cache

    @cached_property
    def examples(self) -> tuple[Rows, Integers]:
        return self.dataset.training_rows(self.day, self.thresholds)

    def train(self, entry: ForecasterSpec) -> Model:
        """`entry` as it stands: no tuning, calibration or gate."""
        spec, (rows, y) = self.dataset.spec, self.examples
        forecaster = forecasters.build(spec, entry, self.dataset.modules)
        with self._explained(entry):
            return Model(forecaster.fit(rows, y), float(np.mean(y == rows.classes - 1)))

    def untuned(self, entry: ForecasterSpec) -> bytes:
        """What `train` gives, as it is stored."""
        spec, (rows, y) = self.dataset.spec, self.examples
        forecaster = forecasters.build(spec, entry, self.dataset.modules)

        def stored() -> bytes:
            with self._explained(entry):
                return self.train(entry).dump()

        if self.cache.folder is None or (entry.baseline and not forecaster.slow_to_fit):
            return stored()
        code = fingerprint(self.dataset.modules)
        entries = [entry, *(other.spec for other in forecaster.consulted.values())]
        return self.cache.fetch(
            f"{code} {entries!r} {spec.seed} {_digest(rows, y, forecaster.features)}", stored
        )

    def is_quick(self, entry: ForecasterSpec, gates: bool) -> bool:
        """Whether training it again costs less than storing and loading it."""
        forecaster = forecasters.build(self.dataset.spec, entry, self.dataset.modules)
        bulky = any(part.slow_to_store for part in (forecaster, *forecaster.consulted.values()))
        return bulky and len(self.examples[0]) < QUICK_ROWS and not self._needs_folds(entry, gates)

    def finished(self, entry: ForecasterSpec, gates: bool) -> bytes:
        if not self._needs_folds(entry, gates):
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
        if gates and (quantile := self.dataset.spec.gate_quantile):
            # A forecaster without features gives every name one score, and has no alert to raise.
            gate = np.quantile(score.astype(np.float32), quantile) if model.forecaster.features else np.inf
            model = replace(model, gate=float(gate))
        return model.dump()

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

    def _needs_folds(self, entry: ForecasterSpec, gates: bool) -> bool:
        return bool(entry.grid or entry.calibration or (gates and self.dataset.spec.gate_quantile))

    @contextmanager
    def _explained(self, entry: ForecasterSpec) -> Iterator[None]:
        try:
            yield
        except ForwardcheckError:
            raise
        except (ValueError, TypeError) as error:
            place = f"{self.dataset.spec.name}: {entry.kind} cannot be fitted on {self.day:%Y-%m-%d}"
            raise SpecError(f"{place}: {error}. Check its params and features.") from error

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
