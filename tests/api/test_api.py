import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

import forwardcheck
from forwardcheck.errors import InputError
from forwardcheck.specs.catalog import to_toml
from tests.support import simulated_bars, tiny_spec

TABLES = [
    "forecasts",
    "metrics",
    "verdicts",
    "books",
    "positions",
    "findings",
    "bars",
    "sectors",
    "deliveries",
]
WITHOUT_PREFECT = f"""
import sys, pandas, forwardcheck
from forwardcheck.cli import app

store, folder = sys.argv[1:]
record = forwardcheck.open_record(store)
for table in {TABLES}:
    app(["export", table, "--store", store, "--out", f"{{folder}}/{{table}}.parquet"], standalone_mode=False)
    exported = pandas.read_parquet(f"{{folder}}/{{table}}.parquet")
    assert len(exported), table
    pandas.testing.assert_frame_equal(getattr(record, table)(), exported, check_categorical=False)
record.portfolio({{"SIM0001": 0.6, "SIM0005": 0.4}})
forwardcheck.validate(record.bars().head(500))
assert "prefect" not in sys.modules
"""


def test_each_table_is_what_export_gives_and_reading_loads_no_prefect(small_store, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_PREFECT, small_store, tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_importing_the_package_loads_no_library():
    program = "import sys, forwardcheck; print({'pandas', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_manual_goes_from_a_store_to_a_plot(small_store, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    [code] = re.findall(r"```python\n(.*?)```", manual, re.S)
    monkeypatch.chdir(tmp_path)
    Path("forwardcheck-store").symlink_to(small_store)
    exec(code.replace('"risk-class"', '"demo-risk-class"'), found := {})
    assert found["accuracy"].shape == (2, 5) and found["accuracy"].stack().between(0, 1).all()
    assert Path("accuracy.png").stat().st_size > 10_000


def test_holdings_are_the_same_as_a_dict_a_frame_or_a_file(small_store, tmp_path):
    record, weights = forwardcheck.open_record(small_store), {"SIM0001": 0.6, "SIM0005": 0.4}
    frame = pd.DataFrame({"Symbol": list(weights), "Weight": list(weights.values())})
    frame.to_csv(tmp_path / "held.csv", index=False)
    given = [weights, frame, frame.set_index("Symbol"), pd.Series(weights), tmp_path / "held.csv"]
    assert len({record.portfolio(holdings).summary["var_99"] for holdings in given}) == 1


def test_a_frame_of_bars_is_validated_like_a_file_and_named_in_errors():
    bars = simulated_bars(4, start="2024-06-03")
    findings = forwardcheck.validate(bars.rename(columns=str.title).set_index("Date")).findings
    assert findings.query("check == 'suspected_split'")["ticker"].tolist() == ["SIM0001"]
    with pytest.raises(InputError, match=r"^The DataFrame of bars: no column for close"):
        forwardcheck.validate(bars.drop(columns="close"))
    with pytest.raises(InputError, match="not as list"):
        forwardcheck.validate([1, 2])


def test_a_run_and_a_study_take_a_frame_of_bars(prefect_server, tmp_path):
    bars, spec = simulated_bars(6, start="2021-11-01"), tmp_path / "tiny.toml"
    spec.write_text(to_toml(tiny_spec(study={"folds": 2})))
    outcome = forwardcheck.run(spec, source=bars, store=tmp_path / "store", until="2024-07-10", register=True)
    assert outcome.added and outcome.record.forecasts()["date"].max().date() == date(2024, 7, 10)
    studied = forwardcheck.study(spec, source=bars)
    assert studied.forecasts["date"].max() <= pd.Timestamp("2024-07-01")
    assert {"model", "rule"} <= set(studied.metrics["subject"])
