"""A random forest grown by XGBoost's histogram method, about ten times faster than scikit-learn's.

Squared error on one-hot classes is Gini impurity. The corners of a regular simplex are the same points
in one dimension fewer, so the splits are the same and the histograms smaller.
"""

import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import xgboost
from joblib import cpu_count
from pydantic import Field, PositiveInt
from scipy.linalg import helmert
from scipy.sparse import csr_matrix

from forwardcheck.arrays import Floats, Integers
from forwardcheck.forecasters.tabular import Tabular
from forwardcheck.specs.fields import Part

BINS = 64
TREES_PER_SAMPLE = 10  # XGBoost's own `subsample` skips no work, so rows are drawn outside it


class Forest(Tabular):
    class Params(Part):
        trees: PositiveInt = 100
        depth: int = Field(8, ge=1, le=16)
        leaf: PositiveInt = 1  # the fewest distinct rows in a leaf
        sample: float = Field(1.0, gt=0, le=1)  # the bootstrap's size, as a share of the rows

    def learn(self, x: Floats, y: Integers, weights: Floats) -> None:
        self.edges_ = np.quantile(x[:: 1 + len(x) // 100_000], np.linspace(0, 1, BINS + 1)[1:-1], axis=0).T
        binned, corners = self._binned(x), helmert(len(self.classes_)).T[y].astype(np.float32)
        # Every bin in one small matrix, so that no sample has to look for quantiles again.
        bins = np.tile(np.arange(BINS, dtype=np.uint8)[:, None], x.shape[1])
        reference = xgboost.QuantileDMatrix(bins, max_bin=BINS + 1)
        alike = np.lexsort((binned // 16).T)  # rows that share a node then lie close in memory
        groups = np.array_split(np.arange(self.params.trees), math.ceil(self.params.trees / TREES_PER_SAMPLE))

        def grow(number: int) -> bytes:
            random = np.random.default_rng([self.seed, number])
            picks = random.integers(len(y), size=math.ceil(len(y) * self.params.sample))
            draws = np.bincount(picks, minlength=len(y))
            drawn = alike[draws[alike] > 0]
            weight = draws[drawn] * weights[drawn]
            inputs = _cell_by_cell(binned[drawn])
            rows = xgboost.QuantileDMatrix(
                inputs, corners[drawn], weight=weight, ref=reference, max_bin=BINS + 1, nthread=1
            )
            least = weight.min() / 2 + (self.params.leaf - 1) * weight.mean()
            settings = {
                "multi_strategy": "multi_output_tree",
                "num_parallel_tree": len(groups[number]),
                "max_depth": self.params.depth,
                "min_child_weight": least,
                "colsample_bynode": (math.isqrt(x.shape[1]) + 0.5) / max(x.shape[1], 1.5),
                "max_bin": BINS + 1,
                "base_score": 0,
                "eta": 1,
                "reg_lambda": 0,
                "nthread": 1,
                "seed": int(random.integers(2**31)),
            }
            booster = xgboost.train(settings, rows, num_boost_round=1)
            if self.params.leaf > 1 and corners.shape[1] > 1:
                _pool_small_leaves(booster, least / weight.sum())
            return bytes(booster.save_raw())

        with ThreadPoolExecutor(cpu_count()) as pool:
            self.boosters_ = list(pool.map(grow, range(len(groups))))

    def infer(self, x: Floats) -> Floats:
        binned = self._binned(x)

        def vote(raw: bytes) -> Floats:
            booster = xgboost.Booster(model_file=bytearray(raw))
            booster.set_param({"nthread": 1})
            return np.asarray(booster.inplace_predict(binned), float).reshape(len(x), -1)

        with ThreadPoolExecutor(cpu_count()) as pool:
            centre = sum(pool.map(vote, self.boosters_)) / len(self.boosters_)
        proba = (centre @ helmert(len(self.classes_)) + 1 / len(self.classes_)).clip(0)
        return np.asarray(proba / proba.sum(axis=1, keepdims=True))

    def _binned(self, x: Floats) -> Integers:
        return np.column_stack(list(map(np.searchsorted, self.edges_, x.T))).astype(np.uint8)


def _cell_by_cell(binned: Integers) -> csr_matrix:
    """XGBoost reads this a quarter faster than an array. Zeros are listed, or they would be missing."""
    rows, width = binned.shape
    columns = np.tile(np.arange(width, dtype=np.int32), rows)
    return csr_matrix((binned.ravel(), columns, np.arange(rows + 1) * width), binned.shape)


def _pool_small_leaves(booster: xgboost.Booster, least_share: float) -> None:
    """Gives a leaf with too few rows the value of its nearest ancestor that has enough.

    XGBoost 3.2, the last for Python 3.11, does not hold multi-output trees' leaves to `min_child_weight`.
    """
    model = json.loads(booster.save_raw("json"))
    trees = model["learner"]["gradient_booster"]["model"]["trees"]
    for tree in trees:
        small = np.array(tree["sum_hessian"]) < 0.999 * least_share * tree["sum_hessian"][0]
        means = np.reshape(tree["base_weights"], (len(small), -1))
        leaves = np.reshape(tree["leaf_weights"], (-1, means.shape[1]))
        for leaf in np.flatnonzero(small & (np.array(tree["left_children"]) < 0)):
            ancestor = leaf
            while small[ancestor] and ancestor > 0:
                ancestor = tree["parents"][ancestor]
            if ancestor != leaf:
                leaves[tree["right_children"][leaf]] = means[ancestor] / len(trees)
        tree["leaf_weights"] = leaves.ravel().tolist()
    booster.load_model(bytearray(json.dumps(model).encode()))
