"""LSTM and GRU networks on each ticker's last days. Keras is optional, so it is imported late."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Self

import bottleneck
import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.base import Rows
from forwardcheck.forecasters.preparation import class_weights
from forwardcheck.forecasters.sequential import Sequential
from forwardcheck.specs.fields import Part, Share

# Always padded to this size: one compilation, and the same arithmetic however many rows are asked for.
FORECAST_BATCH = 512
Windows = Callable[[Integers], Floats]  # row numbers -> rows x days x features


class Recurrent(Sequential):
    class Params(Part):
        window: PositiveInt = 20
        units: tuple[PositiveInt, ...] = Field((64, 32), min_length=1)
        dropout: float = Field(0.2, ge=0, lt=1)
        dense: PositiveInt = 16
        rate: PositiveFloat = 0.001
        batch: PositiveInt = 256
        epochs: PositiveInt = 20
        patience: PositiveInt = 3
        tail: Share = 0.15  # of the training days, held back to stop on
        windows_per_epoch: PositiveInt | None = None  # None: every training row

    layer: ClassVar[str]
    needs_extra = ("deep", "keras")

    def fit(self, rows: Rows, y: Integers) -> Self:
        self.learn_scale(rows)
        self.classes_, y = np.unique(y, return_inverse=True)
        weights, windows = class_weights(y, self.spec.balanced), self._windows(rows)
        random, cap = np.random.default_rng(self.seed), self.params.windows_per_epoch
        early, late = split_tail(rows, self.params.tail)
        late = random.permutation(late)[:cap]
        network = self._network = self._build()
        self.losses_: list[float] = []
        for epoch in range(self.params.epochs):
            drawn = random.permutation(early)[:cap]
            size = min(self.params.batch, len(drawn))
            # A last, shorter batch would be compiled anew. The next epoch draws its rows again.
            for batch in drawn[: len(drawn) // size * size].reshape(-1, size):
                network.train_on_batch(windows(batch), y[batch], sample_weight=weights[batch])
            chance = self._infer(windows, late)[np.arange(len(late)), y[late]]
            self.losses_.append(float(np.average(-np.log(chance.clip(1e-7)), weights=weights[late])))
            best = int(np.argmin(self.losses_))
            if best == epoch:
                self.weights_ = network.get_weights()
            if epoch - best >= self.params.patience:
                break
        return self

    def predict_proba(self, rows: Rows) -> Floats:
        self._network.set_weights(self.weights_)
        proba = np.zeros((len(rows), rows.classes))
        proba[:, self.classes_] = self._infer(self._windows(rows), np.arange(len(rows)))
        return proba

    def _windows(self, rows: Rows) -> Windows:
        """A gap repeats the ticker's last value. Days before its first hold the training mean."""
        x, column = self.standardised(rows)
        x = np.pad(np.nan_to_num(bottleneck.push(x, axis=0)), [(self.params.window - 1, 0), (0, 0), (0, 0)])
        x, steps = np.ascontiguousarray(x), np.arange(self.params.window)
        return lambda which: x[rows.day[which, None] + steps, column[which, None]]

    def _infer(self, windows: Windows, which: Integers) -> Floats:
        padded = np.pad(which, (0, -len(which) % FORECAST_BATCH), mode="edge").reshape(-1, FORECAST_BATCH)
        proba = np.concatenate([self._network.predict_on_batch(windows(batch)) for batch in padded])
        proba = proba[: len(which)].astype(float)
        return np.asarray(proba / proba.sum(axis=1, keepdims=True))

    @cached_property
    def _network(self) -> Any:
        return self._build()

    def _build(self) -> Any:
        os.environ.setdefault("KERAS_BACKEND", "jax")
        import keras

        # Each layer has its own seed: Keras's global one is shared with whatever else is being fitted.
        random = np.random.default_rng(self.seed)

        def seed() -> int:
            return int(random.integers(2**31))

        def start() -> dict[str, Any]:
            return {"kernel_initializer": keras.initializers.GlorotUniform(seed())}

        layers = [keras.Input((self.params.window, len(self.centre_)))]
        for depth, units in enumerate(self.params.units, 1):
            recurrent = getattr(keras.layers, self.layer)(
                units,
                return_sequences=depth < len(self.params.units),
                recurrent_initializer=keras.initializers.Orthogonal(seed=seed()),
                **start(),
            )
            layers += [recurrent, keras.layers.Dropout(self.params.dropout, seed=seed())]
        layers.append(keras.layers.Dense(self.params.dense, "relu", **start()))
        layers.append(keras.layers.Dense(len(self.classes_), "softmax", **start()))
        network = keras.Sequential(layers)
        network.compile(keras.optimizers.Adam(self.params.rate), "sparse_categorical_crossentropy")
        return network


class LSTM(Recurrent):
    layer = "LSTM"


class GRU(Recurrent):
    layer = "GRU"


def split_tail(rows: Rows, share: float) -> tuple[Integers, Integers]:
    """Row numbers to learn from, and those of the last days. No label of the former reaches the latter."""
    days = np.unique(rows.day)
    first = days[int(len(days) * (1 - share))]
    early = np.flatnonzero(rows.day + rows.horizon < first)
    if not len(early):
        raise ValueError(f"a tail of {share} leaves none of its {len(days)} training days to learn from")
    return early, np.flatnonzero(rows.day >= first)
