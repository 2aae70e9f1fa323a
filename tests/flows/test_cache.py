"""What is kept between runs is disposable."""

import shutil
from datetime import date

import pandas as pd
import pytest

from forwardcheck import open_record
from tests.support import run, simulated_bars, tiny_spec, write_source

BARS = simulated_bars(10, start="2023-05-01", end="2024-07-31").query("ticker > 'SIM0004'")
SPEC = tiny_spec(
    start=date(2024, 1, 2),
    books={"calm": {"rule": "hold_class", "hold": "calm", "fills": ["next_open"]}},
    claims={
        "right": {
            "text": "It is right more often",
            "measure": "accuracy",
            "subject": "model",
            "against": "rule",
        }
    },
)
TABLES = ["forecasts", "metrics", "verdicts", "books", "positions"]


@pytest.mark.usefixtures("unorchestrated")
def test_a_run_without_the_cache_gives_the_same_record(tmp_path, monkeypatch, set_clock):
    for module in ("tables", "ledger"):  # so that a few days fill it
        monkeypatch.setattr(f"forwardcheck.store.{module}.CACHED_TOGETHER", 2)
    monkeypatch.setattr("forwardcheck.tasks.daily.publish_report", lambda *_: None)
    corrected = BARS.copy()
    corrected.loc[(BARS["date"] == "2024-07-19") & (BARS["ticker"] == "SIM0005"), ["high", "close"]] *= 1.1

    def tables(name, keeps_cache):
        cache, store = tmp_path / f"{name}-cache", tmp_path / name
        monkeypatch.setenv("FORWARDCHECK_CACHE", str(cache))
        for day, bars in {"22": BARS, "23": BARS, "24": corrected}.items():
            set_clock(f"2024-07-{day}T07:00-04:00")
            run(store, [SPEC], write_source(tmp_path / "source", bars))
            assert (
                open_record(store).forecasts()["date"].max()
                == bars["date"][bars["date"] < f"2024-07-{day}"].max()
            )
            if not keeps_cache:
                shutil.rmtree(cache)
        if keeps_cache:
            for table in TABLES:
                open_record(store).table(table)
        return [open_record(store).table(table) for table in TABLES]

    for kept, dropped in zip(tables("kept", True), tables("dropped", False), strict=True):
        assert len(kept)
        pd.testing.assert_frame_equal(kept, dropped, check_exact=True)
