"""Small simulated markets, and fits on them."""

import importlib.util
from functools import cache

import numpy as np
import pandas as pd
import pytest

from forwardcheck import forecasters
from forwardcheck.engine.dataset import Dataset
from forwardcheck.market.calendar import Calendar
from forwardcheck.market.chain import chain
from forwardcheck.market.market import Market
from forwardcheck.market.sources.base import Request
from forwardcheck.market.sources.simulated import FIRST_DAY, SimulatedSource
from forwardcheck.market.stored import no_bars
from forwardcheck.specs.schema import Spec

START, FIT_DAY, FIRST, END = map(pd.Timestamp, ["2022-06-01", "2024-07-01", "2024-07-02", "2024-10-31"])
HALTED = "SIM0002"  # through September 2024
NEWCOMER = "SIM0006"  # its first bar is after the fit
FEATURES = ("volatility_5", "range_percent", "total_return_1", "volume_change")
NEXT_DAY = {"kind": "next_day_state"}
VOLATILITY = {"kind": "forward_volatility", "horizon": 5, "classes": ("calm", "stress")}
MODULES = ["sklearn"]

needs_keras = pytest.mark.skipif(not importlib.util.find_spec("keras"), reason="needs the deep extra")


@cache
def market(until=END, without=()):
    bars = SimulatedSource(6).bars(Request(FIRST_DAY, until))
    listed = bars["date"] >= np.where(bars["ticker"] == NEWCOMER, FIRST, START)
    return Market(chain(no_bars(), bars[listed & ~bars["ticker"].isin(without)]).rows, Calendar("XNYS"))


def spec_of(kind, label=NEXT_DAY, seed=0, **entry):
    return Spec(
        name="test",
        cutoff=FIT_DAY.date(),
        benchmark="SPY",
        seed=seed,
        features=FEATURES,
        label=label,
        forecasters={"model": {"kind": kind, **entry}},
    )


def training(spec, on=None):
    dataset = Dataset(spec, on or market(), MODULES)
    return dataset.training_rows(FIT_DAY, dataset.thresholds(FIT_DAY))


def later(spec, on=None, first=FIRST, last=END):
    thresholds = Dataset(spec, market(), MODULES).thresholds(FIT_DAY)
    return Dataset(spec, on or market(), MODULES).forecast_rows(first, last, thresholds)


def unfitted(spec):
    return forecasters.build(spec, spec.forecasters["model"], MODULES)


def fitted(spec, on=None):
    return unfitted(spec).fit(*training(spec, on))
