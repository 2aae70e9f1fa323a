"""Pruning, winsorising and signed logs, learned from training rows and applied to any."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.forecasters.base import Forecaster, Rows
from forwardcheck.specs.schema import ForecasterSpec


class Preparation(TypedDict):
    kept: Integers
    low: Floats
    high: Floats
    logged: Mask


class Prepared(Forecaster):
    def prepare_training(self, rows: Rows) -> Floats:
        x = rows.matrix(self.features)
        self.preparation_ = learn_preparation(x, self.features, self.spec)
        return prepare(x, self.preparation_)

    @property
    def kept_features(self) -> list[str]:
        return [self.features[column] for column in self.preparation_["kept"]]


def learn_preparation(x: Floats, features: Sequence[str], spec: ForecasterSpec) -> Preparation:
    low, high = np.full((2, x.shape[1]), [[-np.inf], [np.inf]], x.dtype)
    if spec.winsorise:
        low, high = np.quantile(x, [spec.winsorise, 1 - spec.winsorise], axis=0).astype(x.dtype)
    kept = np.array(_uncorrelated(x.clip(low, high), spec.prune) if spec.prune else range(x.shape[1]))
    return Preparation(
        kept=kept, low=low[kept], high=high[kept], logged=np.isin(features, spec.signed_log)[kept]
    )


def prepare(x: Floats, preparation: Preparation) -> Floats:
    """Features run along the last axis."""
    x = x[..., preparation["kept"]].clip(preparation["low"], preparation["high"])
    heavy = x[..., preparation["logged"]]
    x[..., preparation["logged"]] = np.sign(heavy) * np.log1p(np.abs(heavy))
    return x


def class_weights(y: Integers, balanced: bool) -> Floats:
    counts = np.bincount(y)
    return len(y) / (np.count_nonzero(counts) * counts[y]) if balanced else np.ones(len(y))


def _uncorrelated(x: Floats, limit: float) -> list[int]:
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant feature correlates with nothing
        correlation = np.abs(np.atleast_2d(np.corrcoef(x, rowvar=False)))
    kept: list[int] = []
    for column in range(x.shape[1]):
        if not (correlation[column, kept] > limit).any():
            kept.append(column)
    return kept
