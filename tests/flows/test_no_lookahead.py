"""Nothing dated t may depend on a bar after t, nor on how the days were split into runs."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from forwardcheck.errors import ForwardcheckError
from forwardcheck.specs.catalog import shipped_specs
from forwardcheck.specs.demo import shrunk
from forwardcheck.specs.schema import Spec
from tests.support import exported, issued, run, simulated_bars, write_source

T = pd.Timestamp("2024-09-04")  # after a split, within a halt, and just past a refit
END = date(2024, 9, 13)


def on_one_market(shipped):
    """Every shipped procedure, at the demo's size and on the simulated market's calendar."""
    content = shipped.content | {"calendar": "XNYS", "cutoff": date(2024, 7, 1)}
    content["universe"] = {
        key: value for key, value in content["universe"].items() if key != "instrument_type"
    }
    # The recurrent networks take seconds to compile, and have the forecasters' contract test for this.
    left = {
        name: entry for name, entry in content["forecasters"].items() if entry["kind"] not in ("lstm", "gru")
    }
    return shrunk(
        Spec(**content | {"forecasters": left, "study": {"folds": 2, "embargo": shipped.study.embargo}})
    )


SPECS = [on_one_market(spec) for spec in shipped_specs()]


@pytest.fixture(scope="module")
def all_bars():
    bars = simulated_bars(end=str(END))
    newcomer = bars[(bars["ticker"] == "SIM0005") & (bars["date"] > T)].assign(ticker="AAA")
    return pd.concat([bars, newcomer], ignore_index=True)


@pytest.fixture(scope="module")
def backfill(prefect_server, tmp_path_factory, all_bars):
    folder = tmp_path_factory.mktemp("backfill")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("forwardcheck.flows.daily.needs_report", lambda ledger: False)
        run(folder / "store", SPECS, write_source(folder / "source", all_bars))
    return folder / "store"


def through_t(store):
    tables = {
        "forecasts": issued(store),
        "findings": exported(store, "findings"),
        "books": exported(store, "books"),
    }
    return {name: table[table["date"] <= T].reset_index(drop=True) for name, table in tables.items()}


def assert_same_through_t(store, backfill):
    expected = through_t(backfill)
    assert set(expected["forecasts"]["spec"]) == {spec.name for spec in SPECS}
    for name, table in through_t(store).items():
        assert len(table)
        pd.testing.assert_frame_equal(table, expected[name], rtol=1e-6, atol=1e-9, obj=name)


def test_scrambling_the_future_changes_nothing_before_it(backfill, all_bars, store, tmp_path, no_reports):
    scrambled, later = all_bars.copy(), all_bars["date"] > T
    values = ["open", "high", "low", "close", "volume"]
    scrambled.loc[later, values] = np.random.default_rng(0).permutation(
        scrambled.loc[later, values].to_numpy()
    )
    with pytest.raises(ForwardcheckError, match="far from their last close"):  # some such days are gaps
        run(store, SPECS, write_source(tmp_path / "scrambled", scrambled))
    assert_same_through_t(store, backfill)
    assert not issued(store).equals(issued(backfill))


def test_day_by_day_across_a_refit_equals_one_backfill(backfill, all_bars, store, tmp_path, no_reports):
    for day in ["2024-08-29", "2024-08-30", "2024-09-03", T]:
        run(store, SPECS, write_source(tmp_path / "so far", all_bars[all_bars["date"] <= day]))
    assert_same_through_t(store, backfill)
    assert issued(store)["date"].min() == pd.Timestamp("2024-07-02")
    assert pd.Timestamp("2024-09-03") in set(issued(store)["fit_date"])
