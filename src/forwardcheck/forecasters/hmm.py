"""A Gaussian hidden Markov model, shared by all tickers, each of which has a state of its own."""

from typing import Self

import numpy as np
from hmmlearn.hmm import GaussianHMM
from pydantic import Field, PositiveInt
from scipy.cluster.vq import kmeans2

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.base import Rows
from forwardcheck.forecasters.sequential import Sequential
from forwardcheck.specs.fields import Part

TOLERANCE = 1e-3  # the gain in log-likelihood per row at which the fit stops
TINY = 1e-300


class HiddenMarkov(Sequential):
    class Params(Part):
        states: int = Field(3, ge=2)
        iterations: PositiveInt = 50

    ignores = ("smote", "balanced")

    def fit(self, rows: Rows, y: Integers) -> Self:
        self.learn_scale(rows)
        x, column = self.standardised(rows)
        order = np.argsort(column, kind="stable")
        sequences = x[rows.day[order], column[order]].astype(float)
        model = GaussianHMM(
            self.params.states,
            "diag",
            n_iter=self.params.iterations,
            tol=TOLERANCE * len(rows),
            random_state=self.seed,
            init_params="c",
        )
        # hmmlearn's own start runs K-Means ten times, and draws transitions that may be next to impossible.
        model.means_, _ = kmeans2(sequences, self.params.states, minit="++", rng=self.seed)
        model.startprob_ = np.full(self.params.states, 1 / self.params.states)
        model.transmat_ = np.tile(model.startprob_, (self.params.states, 1))
        model.fit(sequences, np.bincount(column))
        self.start_, self.transitions_, self.means_ = model.startprob_, model.transmat_, model.means_
        self.variances_ = np.diagonal(model.covars_, axis1=1, axis2=2).copy()

        followed_by = self._filter(x)[rows.day, column].T @ np.eye(rows.classes)[y]
        self.class_of_state_ = (followed_by / np.bincount(y, minlength=rows.classes).clip(1)).argmax(axis=1)
        return self

    def predict_proba(self, rows: Rows) -> Floats:
        return np.asarray((self.states(rows) @ np.eye(rows.classes)[self.class_of_state_]).clip(max=1))

    def states(self, rows: Rows) -> Floats:
        """Each state's probability given the ticker's days up to the row's. Smoothing reads later ones."""
        x, column = self.standardised(rows)
        return np.asarray(self._filter(x)[rows.day, column])

    def _filter(self, x: Floats) -> Floats:
        """days x tickers x states. A ticker's chain stands still on a day that lacks any of its features."""
        expected = np.tile(self.start_, (x.shape[1], 1))
        filtered = np.empty((len(x), *expected.shape))
        log_scale = np.log(self.variances_).sum(axis=1)
        for day, seen in enumerate(x):
            distance = ((seen[:, None] - self.means_) ** 2 / self.variances_).sum(axis=2)
            evidence = np.log(expected + TINY) - (distance + log_scale) / 2
            belief = np.exp(evidence - evidence.max(axis=1, keepdims=True))
            filtered[day] = belief / belief.sum(axis=1, keepdims=True)
            ahead = (filtered[day, :, :, None] * self.transitions_).sum(axis=1)
            expected = np.where(np.isnan(ahead), expected, ahead)
        return filtered
