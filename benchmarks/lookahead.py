"""The look-ahead check on real bars, as `risk-class` sees them: python -m benchmarks.lookahead SOURCE"""

import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from forwardcheck import features
from forwardcheck.engine.dataset import Dataset
from forwardcheck.errors import SpecError
from forwardcheck.features.lookahead import LookAheadCheck
from forwardcheck.market.panel import Panel
from forwardcheck.pipeline.bars import market_to_cutoff
from forwardcheck.settings import load_settings
from forwardcheck.specs.catalog import load_spec
from tests.features.leaks import LEAKS

Feature = Callable[[Panel], pd.DataFrame]

# On hundreds of names, a flag is rare only at a far threshold.
RARER_LEAKS: dict[str, Feature] = {
    "a fall of 45%": lambda p: p.returns.rolling(9).std() * (1 + (p.returns.shift(-1) < -0.45)),
    "the benchmark's worst days": lambda p: p.returns.add(p.returns["SPY"].shift(-3) < -0.09, axis=0),
    "one week": lambda p: p.returns.add(p.returns.shift(-1)["2019-05-13":"2019-05-17"] / 100, fill_value=0),
    "one name": lambda p: (p.close * 0).add(p.returns["KO"].shift(-1).between(0.05, 0.06), axis=0),
}
HONEST: dict[str, Feature] = {
    "a flag": lambda p: (p.returns < -0.02).astype(float),
    "a rolling deviation": lambda p: p.returns.clip(upper=0).rolling(10).std(),
    "a rolling rank": lambda p: p.volume.rolling(252).rank(pct=True),
    "a Python function of each window": lambda p: p.returns.rolling(10).apply(np.ptp, raw=True),
}


def check(name: str, feature: Feature, panel: Panel) -> None:
    calls = []

    def counted(known: Panel) -> pd.DataFrame:
        calls.append(len(known.days))
        return feature(known)

    globals()["under_test"] = counted
    reference, began, answer = f"{__name__}:under_test", time.perf_counter(), "passed"
    try:
        LookAheadCheck(name, lambda p: features.compute(reference, p, [__name__]), panel).require_causal()
    except SpecError:
        answer = "refused"
    print(f"| {name} | {answer} | {len(calls)} | {time.perf_counter() - began:.1f} |", flush=True)


if __name__ == "__main__":
    spec = load_spec("risk-class")
    panel = Dataset(spec, market_to_cutoff(spec, load_settings(source=sys.argv[1]))).panel
    print(f"{len(panel.days)} days, {len(panel.tickers)} names\n")
    print("| feature | answer | calls | seconds |\n|---|---|--:|--:|")
    for name, feature in (LEAKS | RARER_LEAKS | HONEST).items():
        check(name, feature, panel)
