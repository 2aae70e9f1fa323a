"""The shipped procedures' figures on seeded bars. If these move, so does every user's store."""

import json
from pathlib import Path

import pandas as pd
import pytest

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.schedule import forward_folds
from forwardcheck.expectations import load_suites
from forwardcheck.expectations.markets import findings_of
from forwardcheck.pipeline.studying import run_folds
from forwardcheck.research.plan import WALK
from forwardcheck.specs.catalog import shipped_specs
from forwardcheck.specs.demo import shrunk
from tests.support import market_of, simulated_bars

PINNED = Path(__file__).with_name(
    "pinned-figures.json"
)  # written by: python -m tests.specs.test_pinned_figures
SPECS = {spec.name: spec for spec in shipped_specs() if spec.calendar == "XNYS"}
METRICS = ["rows", "brier", "average_precision", "accuracy", "pinball", "rank_ic", "summed_return"]


def validated_market():
    market = market_of(simulated_bars(12, end="2024-09-30"))
    return market.with_findings(findings_of(market, load_suites()))


def figures(name, market):
    spec = shrunk(SPECS[name])
    dataset = Dataset(spec, market)
    folds = forward_folds(dataset.panel.days, pd.Timestamp(spec.cutoff), spec.refit)
    assessment = run_folds(WALK, dataset, folds, Cache()).assessment
    metrics = assessment.metrics.query("scope == 'all' and metric in @METRICS").dropna(subset="value")
    metrics = metrics[~metrics["subject"].str.contains("matched|same_close")]
    edges = assessment.verdicts.query("scope == 'all'").dropna(subset="estimate")
    return dict(zip(metrics["subject"] + " " + metrics["metric"], metrics["value"], strict=True)) | dict(
        zip("claim " + edges["claim"], edges["estimate"], strict=True)
    )


@pytest.fixture(scope="module")
def market():
    return validated_market()


@pytest.mark.parametrize("name", SPECS)
def test_a_shipped_spec_gives_its_pinned_figures(name, market):
    assert figures(name, market) == pytest.approx(json.loads(PINNED.read_text())[name], rel=1e-3, abs=1e-9)


if __name__ == "__main__":
    seeded = validated_market()
    found = {
        name: {key: float(f"{value:.6g}") for key, value in figures(name, seeded).items()} for name in SPECS
    }
    PINNED.write_text(json.dumps(found, indent=1) + "\n")
