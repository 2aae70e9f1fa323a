"""Maps a model's probabilities to observed frequencies, learned from out-of-fold forecasts."""

from typing import Any

import numpy as np

from forwardcheck.arrays import Floats, Integers

EDGE = 1e-6


def learn_calibration(method: str, proba: Floats, y: Integers) -> list[Any]:
    """One curve a class, against the rest."""
    from sklearn.isotonic import IsotonicRegression  # slow to import
    from sklearn.linear_model import LogisticRegression

    curve = LogisticRegression if method == "sigmoid" else lambda: IsotonicRegression(out_of_bounds="clip")
    return [curve().fit(_odds(proba, number), y == number) for number in range(proba.shape[1])]


def calibrate(curves: list[Any], proba: Floats) -> Floats:
    mapped = np.column_stack([_read(curve, _odds(proba, n)) for n, curve in enumerate(curves)]).clip(EDGE)
    return np.asarray(mapped / mapped.sum(axis=1, keepdims=True))


def _odds(proba: Floats, number: int) -> Floats:
    from scipy.special import logit

    return np.asarray(logit(proba[:, [number]].astype(float).clip(EDGE, 1 - EDGE)))


def _read(curve: Any, odds: Floats) -> Any:
    return curve.predict_proba(odds)[:, 1] if hasattr(curve, "predict_proba") else curve.predict(odds)
