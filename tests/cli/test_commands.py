import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from forwardcheck.cli import main
from forwardcheck.specs.catalog import SHIPPED, load_spec, parse_spec, to_toml
from tests.support import command, ledger_at, simulated_bars, tiny_spec, write_source

COLUMNS = {
    "bars": "date ticker open high low close volume",
    "findings": "date ticker check action detail",
    "forecasts": "spec forecaster date ticker score p_calm p_stress predicted outcome grade",
    "metrics": "spec subject scope metric value low high",
    "books": "spec book date return exposure turnover cost",
    "verdicts": "spec claim scope days estimate low high verdict",
}


@pytest.fixture
def call(monkeypatch, capfd, tmp_path):
    """The command line in this process: what it printed, and the message that it failed with."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["forwardcheck", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return capfd.readouterr().out, ending.value.code

    return run


@pytest.mark.parametrize("table", COLUMNS)
def test_each_table_exports_with_its_columns(call, small_store, table):
    spec = "demo-risk-class" if table == "books" else "demo-stress-week"
    printed, failure = call("export", table, "--spec", spec, "--store", small_store)
    rows = pd.read_csv(io.StringIO(printed))
    assert not failure
    assert " ".join(rows.columns).startswith(COLUMNS[table])
    assert rows["simulated"].all() and set(rows.get("spec", [spec])) == {spec}
    call("export", table, "--spec", spec, "--store", small_store, "--out", "table.parquet")
    assert pd.read_parquet("table.parquet").shape == rows.shape


def test_status_reports_and_fails_when_stale(call, small_store):
    printed, failure = call("status", "--json", "--store", small_store)
    standing = json.loads(printed, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))
    assert (standing["through"], standing["simulated"], standing["days"]["backfill"]) == (
        "2024-09-13",
        True,
        52,
    )
    assert "is stale" in failure
    text = call("status", "--store", small_store)[0]
    assert "No live day, 52 backfilled" in text
    text = call("status", "--all", "--store", small_store)[0]
    assert text.count("only live days confirm") == sum(c["after_holdout"] for c in standing["claims"]) > 0
    assert call("report", "--store", small_store)[0].strip() == standing["report"]


def test_specs_are_listed_shown_and_copied(call, small_store, tmp_path):
    listed = call("spec", "list", "--store", small_store)[0]
    assert all(name in listed for name in SHIPPED) and listed.count("registered") == 3
    assert parse_spec(call("spec", "show", "risk-class")[0], "shown") == load_spec("risk-class")
    assert not call("spec", "new", "mine", "--from", "risk-class")[1]
    assert load_spec("mine.toml").parent == "risk-class"
    assert "already exists" in call("spec", "new", "mine", "--from", "risk-class")[1]
    assert [path.name for path in tmp_path.iterdir()] == ["mine.toml"]


def test_a_dry_run_says_what_would_happen_and_writes_nothing(call, tmp_path):
    (tmp_path / "tiny.toml").write_text(to_toml(tiny_spec()))
    arguments = "run --dry-run --spec tiny.toml --register --source simulated:8 --until 2024-08-02"
    printed, failure = call(*arguments.split())
    assert not failure
    assert f"tiny would be registered as {tiny_spec().hash[:12]}; days to forecast: 23; fits: 2." in printed
    assert not (tmp_path / "forwardcheck-store").exists()


def test_validate_writes_the_bars_as_read_and_keeps_tickers_as_text(call, tmp_path):
    bars = simulated_bars(4, "2024-06-03", "2024-12-31").replace({"SIM0001": "<B>X", "SIM0004": "=1+1"})
    bars.to_csv("mine.csv", sep=";", decimal=",", index=False)
    assert not call("validate", "mine.csv", "--out", "out")[1]
    written, findings = pd.read_csv("out/bars.csv"), pd.read_csv("out/findings.csv")
    assert written["close"].sum() == pytest.approx(bars["close"].sum())
    assert set(findings.loc[findings["action"] == "quarantine", "ticker"]) == {"<B>X", "'=1+1"}
    page = (tmp_path / "out/index.html").read_text("utf-8")
    assert "&lt;B&gt;X" in page and "<B>X" not in page


def test_validate_does_not_write_over_its_input(call, tmp_path):
    (tmp_path / "bars.csv").write_text("precious")
    assert "Choose another --out" in call("validate", "bars.csv", "--out", ".")[1]
    assert (tmp_path / "bars.csv").read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("status", "holds no record. Start one with `forwardcheck run`"),
        ("export metrics --out x.pdf", "must end in .csv or .parquet"),
        ("spec show nothing", "nothing is not a shipped spec (crash-dhaka,"),
        ("run --dry-run --source nowhere", "nowhere: no such file or folder"),
        ("run --accept-change= --source simulated", "needs a reason"),
        ("validate simulated:2 --out out --calendar MOON", "MOON is not a calendar"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing_behind(call, tmp_path, arguments, message):
    printed, failure = call(*arguments.split())
    assert message in failure and "\n" not in failure
    assert not printed and not list(tmp_path.iterdir())


def test_a_misspelt_setting_is_named(call, tmp_path):
    (tmp_path / "forwardcheck.toml").write_text('stor = "elsewhere"')
    assert "stor: Extra inputs" in call("status")[1]


@pytest.mark.usefixtures("prefect_server")
def test_a_failing_flow_exits_with_one_message_and_no_traceback(tmp_path):
    source = write_source(tmp_path / "source", simulated_bars(2, "2024-01-02", "2024-07-10"))
    ended = command("run", "--spec", "stress-week", "--source", source, cwd=tmp_path)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert ended.stderr.splitlines()[-1].startswith("Error: stress-week needs bars of ^NDX from 2015-02-02")
    assert "Traceback" not in ended.stderr and "Warning" not in ended.stderr
    assert not ledger_at(tmp_path / "forwardcheck-store").entries


def test_the_quick_commands_load_no_heavy_library(small_store):
    script = f"""
import sys
from forwardcheck.cli import app
for arguments in (["spec", "list"], ["status"], ["report"]):
    try:
        app([*arguments, "--store", {str(small_store)!r}])
    except BaseException:
        pass
sys.exit(" ".join(name for name in ("numpy", "pandas", "prefect", "boto3") if name in sys.modules) or 0)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert "Bars through 2024-09-13" in ended.stdout
