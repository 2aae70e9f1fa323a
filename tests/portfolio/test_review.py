import json
import shutil
from datetime import date

import pandas as pd
import pytest
from typer.testing import CliRunner

from forwardcheck.cli import app
from forwardcheck.record.freezing import retire
from forwardcheck.specs.schema import Spec
from tests.support import command, exported, ledger_at, run, simulated_bars, tiny_spec, write_source

DAY = "2024-07-03"


@pytest.fixture
def portfolio(tmp_path):
    def report(store, text, *options):
        (path := tmp_path / "holdings.csv").write_text(text)
        arguments = ["portfolio", str(path), "--store", str(store), *map(str, options)]
        printed = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
        if "--json" not in options:
            return printed
        summary = json.loads(printed, parse_constant=pytest.fail)
        return summary | {"holdings": {row["ticker"]: row for row in summary["holdings"]}}

    return report


@pytest.fixture(scope="module")
def files(prefect_server, tmp_path_factory):
    """A store of files, and the same source once it also serves copies of SIM0005 under other names."""
    folder, bars = tmp_path_factory.mktemp("files"), simulated_bars(8, "2021-11-01", DAY)
    classes = tiny_spec(books={"calm": {"rule": "hold_class", "hold": "calm"}}, universe={})
    rules = {"model": {"kind": "logistic"}, "rule": {"kind": "range_rule", "baseline": True}}
    changes = {"name": "crash", "label": {"kind": "next_day_state"}, "gate_quantile": 0.5, "books": {}}
    crash = Spec(**classes.content | changes | {"forecasters": rules, "study": {"folds": 2}})
    run(folder / "store", [classes, crash], write_source(folder / "source", bars), date.fromisoformat(DAY))
    twin = bars.query("ticker == 'SIM0005'").assign(ticker="TWIN")
    split = twin.assign(ticker="SPLIT")
    split.loc[split["date"] >= "2024-03-01", ["open", "high", "low", "close", "volume"]] *= [*[0.25] * 4, 4]
    write_source(folder / "source", pd.concat([bars, twin, split, twin.tail(30).assign(ticker="YOUNG")]))
    return folder / "store"


def test_an_outside_name_is_validated_and_scored_as_the_stored_model_would(files, portfolio):
    before = sorted(files.rglob("*"))
    found = portfolio(files, "ticker,weight\nSIM0005,30\nTWIN,30\nSPLIT,20\nYOUNG,15\nNOWHERE,5", "--json")
    own, twin, split, young, nowhere = (
        found["holdings"][t] for t in ["SIM0005", "TWIN", "SPLIT", "YOUNG", "NOWHERE"]
    )
    assert (own["in_universe"], twin["in_universe"]) == (True, False)
    assert twin == pytest.approx(own | {"ticker": "TWIN", "in_universe": False})
    assert split["volatility"] == pytest.approx(own["volatility"], rel=0.02)
    assert young["risk_class"] == nowhere["risk_class"] == "unscored" and young["risk_share"] is None
    assert found["unscored_share"] == pytest.approx(0.2)
    assert found["volatility"] == pytest.approx(0.8 * own["volatility"], rel=0.02)
    assert sorted(files.rglob("*")) == before


def test_an_outside_name_is_cut_at_the_fit_s_thresholds(files, portfolio):
    stored = exported(files, "forecasts", spec="tiny").query("forecaster == 'rule' and date >= @DAY")
    bars = simulated_bars(8, "2021-11-01", DAY)
    source = write_source(files.parent / "copies", bars.assign(ticker="X" + bars["ticker"]))
    text = "ticker,value\n" + "".join(f"X{ticker},1\n" for ticker in stored["ticker"])
    found = portfolio(files, text, "--json", "--source", source)["holdings"]
    assert set(stored["predicted"]) == {"calm", "wild"}
    assert [found[f"X{ticker}"]["trailing_class"] for ticker in stored["ticker"]] == list(stored["predicted"])


@pytest.mark.parametrize(
    ("source", "why"), [("absent-folder", "no such file"), ("simulated", "from simulated")]
)
def test_a_source_that_fails_or_is_of_another_kind_leaves_names_unscored(files, portfolio, source, why):
    found = portfolio(files, "ticker,value\nSIM0005,75\nTWIN,25", "--json", "--source", source)
    assert found["unscored_share"] == 0.25 and why in found["holdings"]["TWIN"]["unscored"]


def test_classes_and_alerts_are_the_stored_ones(small_store, portfolio):
    text = "ticker,shares\nSIM0001,10\nSIM0005,20\nSIM0006,-5\ncash,300"
    found = portfolio(small_store, text, "--json", "--forecaster", "forest")
    rows = exported(small_store, "forecasts").query("date >= '2024-09-13' and forecaster == 'forest'")
    rows, close = (
        rows.set_index(["spec", "ticker"]),
        simulated_bars(12, end="2024-09-13").groupby("ticker")["close"].last(),
    )
    for ticker, shares in {"SIM0001": 10, "SIM0005": 20, "SIM0006": -5}.items():
        holding = found["holdings"][ticker]
        assert holding["value"] == pytest.approx(shares * close[ticker])
        assert holding["risk_class"] == rows.loc[("demo-risk-class", ticker), "predicted"]
        assert holding["crash_score"] == pytest.approx(rows.loc[("demo-crash-overlay", ticker), "score"])
    for key in ("weight", "risk_share"):
        assert sum(row[key] for row in found["holdings"].values()) == pytest.approx(1)
        assert sum(row[key] for row in found["by_class"]) == pytest.approx(1)
    assert found["unscored_share"] == 0 and found["cash_share"] == pytest.approx(300 / found["value"])


def test_a_holding_of_unknown_size_makes_the_unscored_share_unknown(small_store, portfolio):
    text = "ticker,shares\nSIM0005,20\nNOWHERE,5"
    assert portfolio(small_store, text, "--json")["unscored_share"] is None
    assert "Unscored, an unknown share of value" in portfolio(small_store, text)


@pytest.mark.parametrize("text", ["NOWHERE,100", "CASH,100", "SIM0002,100"])
def test_a_portfolio_with_nothing_to_measure_has_no_figures(small_store, portfolio, tmp_path, text):
    found = portfolio(small_store, f"ticker,value\n{text}", "--json", "--out", tmp_path / "page.html")
    assert found["volatility"] is None and found["unscored_share"] == ("CASH" not in text)
    assert "No holding could be measured" in (tmp_path / "page.html").read_text()


def test_a_retired_spec_scores_nothing(files, portfolio, tmp_path):
    retire(ledger_at(store := shutil.copytree(files, tmp_path / "store")), "tiny", "done")
    found = portfolio(store, "ticker,value\nSIM0005,100", "--json")
    assert found["holdings"]["SIM0005"]["risk_class"] == "unscored" and found["unscored_share"] == 1
    assert found["volatility"] > 0


def test_the_command_keeps_users_text_as_text_and_needs_no_prefect(small_store, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    (path := tmp_path / "holdings.csv").write_text("ticker,value\nSIM0005,40\nSIM0006,40\n<b>X,10\n=1+1,10")
    done = command("portfolio", path, "--store", small_store, "--out", page := tmp_path / "page.html")
    assert done.returncode == 0 and "Unscored, 20.0% of value" in done.stdout
    assert "matplotlib" in done.stderr and "prefect" not in done.stderr
    html = page.read_text()
    assert "&lt;B&gt;X" in html and "<B>X" not in html and "=1+1" in html
    assert html.count("data:image/png") == 4
