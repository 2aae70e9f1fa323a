"""What saves memory on a wide market changes nothing in the record."""

import shutil
from datetime import date

import pandas as pd
import pytest

from forwardcheck.audit.verification import audit
from forwardcheck.market.studied import studied_panel
from forwardcheck.record.markets import read_market
from forwardcheck.settings import load_settings
from tests.support import exported, ledger_at, market_of, run, simulated_bars, tiny_spec, write_source

pytestmark = pytest.mark.usefixtures("unorchestrated", "no_reports")
BARS = simulated_bars(16, start="2023-05-01", end="2025-01-10")
NEWCOMER = "SIM0016"  # among the most traded of 2024 only
BARS.loc[BARS["ticker"] == NEWCOMER, "volume"] *= (BARS["date"] > "2024-02-01").map({True: 300, False: 0.01})
SPEC = tiny_spec(
    start=date(2024, 1, 2),
    universe={"top": 3},
    refit={"every": "never"},
    label={"kind": "next_day_state", "min_rows": 50},
    forecasters={"model": {"kind": "logistic"}, "constant": {"kind": "base_rate", "baseline": True}},
    gate_quantile=0.9,
    books={"gate": {"rule": "gate"}},
)


def in_order(rows):
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("category"), str)).drop(
        columns="entry", errors="ignore"
    )
    keys = rows.columns.intersection(["book", "forecaster", "date", "ticker", "check"])
    return rows.sort_values(list(keys), ignore_index=True)


def test_the_record_is_the_same_with_a_narrow_panel_small_batches_and_no_cache(tmp_path, monkeypatch):
    source, stores = write_source(tmp_path / "source", BARS), [tmp_path / "plain", tmp_path / "sparing"]
    with monkeypatch.context() as patch:
        patch.setattr("forwardcheck.market.studied._needs_only_its_names", lambda spec: False)
        run(stores[0], [SPEC], source)
        plain = [exported(stores[0], table) for table in ("bars", "findings", "forecasts", "books")]

    monkeypatch.setattr("forwardcheck.market.compact.AT_A_TIME", 3000)
    monkeypatch.setattr("forwardcheck.expectations.history.CHUNK", 3000)
    run(stores[1], [SPEC], source, date(2024, 12, 20))
    shutil.rmtree(load_settings().cache, ignore_errors=True)
    run(stores[1], [], source)
    assert len(studied_panel(SPEC, read_market(ledger_at(stores[1])))[0].tickers) < 8
    assert NEWCOMER in set(plain[2]["ticker"])
    for table, expected in zip(("bars", "findings", "forecasts", "books"), plain, strict=True):
        pd.testing.assert_frame_equal(
            in_order(exported(stores[1], table)), in_order(expected), check_exact=True
        )


def test_a_name_chosen_after_the_fit_has_the_hosts_thresholds_in_a_joining_spec(store, tmp_path):
    own = {"forecasters": {"own": {"kind": "base_rate", "baseline": True}}, "books": {}}
    guest = SPEC.model_validate(
        SPEC.content | own | {"name": "guest", "joins": "tiny", "cutoff": "2024-12-02"}
    )
    source = write_source(tmp_path / "source", BARS)
    run(store, [SPEC, guest], source, date(2024, 12, 20))
    run(store, [], source)
    rows = exported(store, "forecasts").query("ticker == @NEWCOMER")
    assert set(rows["spec"]) == {"tiny", "guest"} and rows["threshold_crash"].nunique() == 1
    assert not audit(load_settings(store=str(store)), date(2025, 1, 10)).faults


def test_a_users_own_code_sees_every_name():
    spec = SPEC.model_copy(update={"features": ("mine:feature",)})
    assert len(studied_panel(spec, market_of(BARS))[0].tickers) == BARS["ticker"].nunique()
