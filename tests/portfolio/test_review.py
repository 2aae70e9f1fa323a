import json
import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import forwardcheck
from forwardcheck.cli import app
from forwardcheck.errors import InputError
from forwardcheck.record.freezing import retire
from forwardcheck.specs.schema import Spec
from tests.support import command, exported, ledger_at, run, simulated_bars, tiny_spec, write_source

DAY = "2024-07-19"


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


def two_specs():
    classes = tiny_spec(books={"calm": {"rule": "hold_class", "hold": "calm"}}, universe={})
    rules = {"model": {"kind": "logistic"}, "rule": {"kind": "range_rule", "baseline": True}}
    changes = {"name": "crash", "label": {"kind": "next_day_state"}, "gate_quantile": 0.5, "books": {}}
    return [classes, Spec(**classes.content | changes | {"forecasters": rules, "study": {"folds": 2}})]


@pytest.fixture(scope="module")
def later(prefect_server, tmp_path_factory):
    """The same market as `files` up to DAY. Then it is scrambled, and SIM0006 lacks the last bar."""
    folder, bars = tmp_path_factory.mktemp("later"), simulated_bars(8, "2021-11-01", "2024-08-09")
    after = bars["date"] > DAY
    noise = np.random.default_rng(0).uniform(0.94, 1.06, after.sum())
    bars.loc[after, bars.columns.intersection(["open", "high", "low", "close", "adj_close"])] *= noise[
        :, None
    ]
    bars = bars[(bars["ticker"] != "SIM0006") | (bars["date"] < "2024-08-09")]
    run(folder / "store", two_specs(), write_source(folder / "source", bars), date(2024, 8, 9))
    return folder / "store"


@pytest.fixture(scope="module")
def files(prefect_server, tmp_path_factory):
    """A store of files, and the same source once it also serves copies of SIM0005 under other names."""
    folder, bars = tmp_path_factory.mktemp("files"), simulated_bars(8, "2021-11-01", DAY)
    run(folder / "store", two_specs(), write_source(folder / "source", bars), date.fromisoformat(DAY))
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
    said = "This book is all cash" if "CASH" in text else "No holding could be measured"
    assert said in (tmp_path / "page.html").read_text()


BOOK = "ticker,value\nSIM0001,50\nSIM0005,40\nSIM0006,-20\ncash,30"


def test_an_earlier_day_s_report_is_the_one_that_the_store_gave_then(files, later, portfolio):
    then = portfolio(files, BOOK, "--json")
    then["notes"].remove(f"The store is stale: its bars end on {DAY}.")
    assert then["models"]["risk_class"]["calls"] and then["models"]["crash_alert"]["calls"]
    assert portfolio(later, BOOK, "--json", "--as-of", "2024-07-21") == then  # a Sunday

    days, more = then["backtest"]["days"], portfolio(later, BOOK, "--json")["backtest"]["days"]
    assert len(days) > 252 and more[: len(days)] == days
    assert (more[len(days)]["date"], more[len(days)]["var_99"]) == (DAY, then["var_99"])


def test_the_backtest_sets_each_evening_s_forecast_against_the_next_day(files, portfolio):
    found = portfolio(files, BOOK, "--json")
    close = simulated_bars(8, "2021-11-01", DAY).pivot(index="date", columns="ticker", values="close")
    returns = close[["SIM0001", "SIM0005", "SIM0006"]].pct_change() @ [0.5, 0.4, -0.2]
    days = pd.DataFrame(found["backtest"]["days"])
    assert days["date"].iloc[-1] == "2024-07-18"
    assert days["return"].tail(20).tolist() == pytest.approx(returns.tail(20).tolist())
    assert days["historical_var_99"].iloc[-1] == pytest.approx(returns[-253:-1].quantile(0.01))
    assert found["backtest"]["models"][0]["breaches"] == (days["return"] < days["var_99"]).sum()
    assert found["es_975"] < found["cvar"] < found["var"] < 0 and found["var_99"] < found["var"]


def test_the_leader_is_named_with_its_hit_rate_and_another_can_be_chosen(files, portfolio):
    rows = exported(files, "forecasts", spec="tiny").dropna(subset="outcome")
    right = (rows["predicted"].astype(str) == rows["outcome"].astype(str)).groupby(rows["forecaster"]).mean()
    best, other = right.sort_values(ascending=False).index
    named = portfolio(files, BOOK, "--json")["models"]["risk_class"]
    assert (named["model"], named["hit_rate"]) == (best, pytest.approx(right[best]))
    asked = portfolio(files, BOOK, "--forecaster", f"tiny/{other}")
    assert f"Risk classes are by {other}, as asked (tiny, {DAY}): {right[other]:.1%}" in asked


def test_before_the_first_forecast_risk_is_still_measured(files, portfolio):
    found = portfolio(files, BOOK, "--json", "--as-of", "2024-03-01")
    assert found["models"] == {"risk_class": None, "crash_alert": None}
    assert found["date"] == "2024-03-01" and found["unmeasured_share"] == 0 and found["var_99"] < 0


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (["--as-of", "07/01/2024"], "is no date"),
        (["--as-of", "2024-07-22"], "bars end on 2024-07-19"),
        (["--as-of", "1999-01-04"], "no bars up to"),
        (["--forecaster", "oracle"], "Name one of: tiny/model"),
        (["--forecaster", "model", "--forecaster", "tiny/rule"], "Name one for each spec"),
    ],
)
def test_an_option_that_cannot_be_met_is_refused(files, portfolio, options, problem):
    with pytest.raises(InputError, match=problem):
        portfolio(files, BOOK, *options)


def test_a_name_without_its_latest_bar_is_scored_as_of_the_day_before(later, portfolio):
    found = portfolio(later, BOOK, "--json", "--forecaster", "model")
    eve = portfolio(later, BOOK, "--json", "--forecaster", "model", "--as-of", "2024-08-08")
    late = found["holdings"]["SIM0006"]
    assert late | {"risk_share": None} == eve["holdings"]["SIM0006"] | {"risk_share": None}
    assert (late["as_of"], found["holdings"]["SIM0001"]["as_of"]) == ("2024-08-08", "2024-08-09")
    assert found["unscored_share"] == 0
    assert any("as of 2024-08-08" in note and "SIM0006" in note for note in found["notes"])


def test_a_joined_spec_s_submissions_are_shown_only_when_asked_for(files, portfolio, tmp_path):
    store = shutil.copytree(files, tmp_path / "store")
    (spec := tmp_path / "desk.toml").write_text(
        'name = "desk"\njoins = "tiny"\ncutoff = 2024-07-05\nforecasters.desk = { kind = "submitted" }'
    )
    before = portfolio(store, BOOK, "--json", "--forecaster", "rule")["holdings"]
    opposite = {"calm": "wild", "wild": "calm"}[before["SIM0001"]["risk_class"]]
    forwardcheck.run(spec, store=store, until=DAY, register=True)
    row = {"date": [DAY], "ticker": "SIM0001", "p_wild": float(opposite == "wild")}
    forwardcheck.open_record(store).submit("desk", "desk", pd.DataFrame(row))

    assert portfolio(store, BOOK, "--json")["models"]["risk_class"]["spec"] == "tiny"
    found = portfolio(store, BOOK, "--json", "--forecaster", "desk")
    assert found["holdings"]["SIM0001"]["risk_class"] == opposite
    assert found["holdings"]["SIM0005"]["risk_class"] == before["SIM0005"]["risk_class"]  # the fallback's
    assert found["models"]["crash_alert"]["spec"] == "crash"


def test_a_proposed_book_is_explained_trade_by_trade(files, portfolio, tmp_path):
    covered = "ticker,value\nSIM0001,50\nSIM0005,40\ncash,10"
    (proposed := tmp_path / "proposed.csv").write_text(covered + "\nSIM0003,25")  # with new money
    found = portfolio(files, BOOK, "--json", "--vs", proposed, "--out", tmp_path / "page.html")
    trades = {row["ticker"]: row for row in found["vs"]["trades"]}
    assert {name: row["trade"] for name, row in trades.items()} == pytest.approx(
        {"SIM0006": 0.2, "SIM0003": 0.25}
    )
    alone, whole = (portfolio(files, text, "--json") for text in (covered, proposed.read_text()))
    for figure in ("volatility", "var_99"):
        assert trades["SIM0006"][f"{figure}_change"] == pytest.approx(alone[figure] - found[figure])
        assert found["vs"]["change"][figure] == pytest.approx(whole[figure] - found[figure])
    assert "in 2 trades" in (tmp_path / "page.html").read_text()


def test_the_summary_opens_with_the_loss_its_sources_and_what_to_watch(files, portfolio):
    text = BOOK.replace("cash,30", "cash,20\nNOWHERE,10")
    found = portfolio(files, text, "--json")
    loss, sources, watch = portfolio(files, text).splitlines()[:3]
    assert f"the measured holdings lose more than {-found['var_99']:.2%}" in loss
    assert "longs of 100%" in sources and "shorts of 20%" in sources
    assert "crash alert" in watch and "leave out NOWHERE (10.0% of value)" in watch


@pytest.mark.parametrize(
    ("text", "second"),
    [
        ("SIM0001,100", "SIM0001 brings 100% of the risk on 100% of the value."),
        ("SIM0001,-50\ncash,150", "SIM0001 brings 100% of the risk, and every holding is short."),
    ],
)
def test_a_book_of_one_side_and_no_sectors_is_put_in_words(files, portfolio, text, second):
    assert portfolio(files, f"ticker,value\n{text}").splitlines()[1] == second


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
