"""What the results say, before anything is drawn."""

import json
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forwardcheck
from forwardcheck.books import alerts
from forwardcheck.evaluation.verdicts import UNASKED
from forwardcheck.record.freezing import retire
from forwardcheck.report.pages import render
from forwardcheck.results.breakdown import breakdown
from forwardcheck.results.health import Gap, Health, LostRows, Quarantine
from forwardcheck.results.latest_day import LatestDay, reads_as
from forwardcheck.results.news import news
from forwardcheck.results.numbers import outcome_by_decile
from forwardcheck.results.spells import find_spells, warnings_of
from forwardcheck.results.standings import rung, side_values
from forwardcheck.results.status import status
from forwardcheck.results.today import Today, Trade
from forwardcheck.results.wording import figure
from forwardcheck.specs.claims import ClaimSpec
from forwardcheck.specs.schema import ForecasterSpec
from tests.report.summaries import summary_of
from tests.support import exported, ledger_at

DAY = pd.Timestamp("2024-09-13")


def said(assessment, rows=None, through=DAY):
    changed = assessment if rows is None else replace(assessment, forecasts=rows)
    return LatestDay(changed).said(through, assessment.spec.forecasters)


def by_forecaster(rows):
    return {row.forecaster: row for row in rows}


@pytest.mark.parametrize(
    ("entry", "word"),
    [
        ({"kind": "boosting"}, "probability"),
        ({"kind": "forest", "balanced": True}, "score"),
        ({"kind": "logistic", "smote": True}, "score"),
        ({"kind": "forest", "balanced": True, "calibration": "sigmoid"}, "probability"),
        ({"kind": "range_rule"}, "score"),
    ],
)
def test_only_an_unskewed_or_calibrated_output_is_a_probability(entry, word):
    assert reads_as(ForecasterSpec(**entry)) == word


@pytest.mark.parametrize(
    ("measure", "values", "estimate", "bounds", "expected"),
    [
        (
            "accuracy",
            (0.6, 0.55),
            0.05,
            (0.01, 0.08),
            "better so far: +5.0 points (+1.0 to +8.0); accuracy 60.0% against 55.0%",
        ),
        (
            "brier",
            (0.12, 0.1),
            -0.02,
            (-0.03, 0.01),
            "unclear: -0.0200 (-0.0300 to +0.0100); Brier score 0.1200 against 0.1000",
        ),
        (
            "brier",
            (0.1, 0.1),
            0.0,
            (0.0, 0.0),
            "unclear: +0.0000 (+0.0000 to +0.0000); Brier score 0.1000 against 0.1000",
        ),
        (
            "variance",
            (0.01 / 252, 0.04 / 252),
            0.03 / 252,
            (-np.inf, np.inf),
            "unclear: +10.00 points (no interval yet); volatility 10.00% against 20.00%",
        ),
    ],
)
def test_a_claim_is_worded_from_its_subjects_side(measure, values, estimate, bounds, expected):
    claim = ClaimSpec(text="", measure=measure, subject="model", against="rule")
    names = ["estimate", "subject_value", "against_value", "so_far_low", "so_far_high"]
    row = UNASKED | {"so_far": "asked", "margin": 0, "days": 9, "days_backfill": 0, "days_late": 0}
    row |= dict(zip(names, [estimate, *values, *bounds], strict=True))
    found = rung(claim, row)
    assert f"{found.words}: {found.interval}; {side_values(claim, row)}" == expected


def test_small_costs_keep_their_digits():
    assert [figure(cost, "cost") for cost in (0.000031, 0.0042, 0.123, 0)] == [
        "0.0031%",
        "0.42%",
        "12.3%",
        "0%",
    ]


def test_a_trade_has_a_direction():
    moves = [(0, 0.1), (0.2, 0.1), (0, -0.1), (-0.1, 0)]
    trades = [Trade(ticker="A", held=held, weight=weight, trade=weight - held) for held, weight in moves]
    assert [trade.direction for trade in trades] == ["Buy", "Sell", "Short", "Cover"]


def test_alerts_are_ranked_beside_their_resolved_record(assessed):
    crash = assessed["demo-crash-overlay"]
    rows = crash.forecasts.assign(gate=crash.by_forecaster["forest"]["score"].quantile(0.1))
    found, own = by_forecaster(said(crash, rows).alerts), rows[rows["forecaster"] == "forest"]
    raised, resolved = own[alerts(own)], own.dropna(subset="outcome")
    ranked = raised[raised["date"] == DAY].sort_values("score", ascending=False)["ticker"].tolist()
    assert len(ranked) > 1 and [name.ticker for name in found["forest"].names] == ranked[:10]
    assert found["forest"].hit_rate == pytest.approx(raised["outcome"].dropna().eq("crash").mean())
    assert found["forest"].base_rate == pytest.approx(resolved["outcome"].eq("crash").mean())
    assert found["forest"].reads_as == "score" and "range_rule" in found and "base_rate" not in found


def test_a_changed_class_is_named_and_a_forecaster_without_rows_today_is_left_out(assessed):
    rows = assessed["demo-risk-class"].forecasts.copy()
    rows["predicted"] = rows["predicted"].where(rows["forecaster"] != "forest", "medium")
    rows.loc[(rows["date"] == DAY) & (rows["ticker"] == "SIM0005"), "predicted"] = "high"
    rows = rows[(rows["date"] != DAY) | (rows["forecaster"] != "tree")]
    changes = by_forecaster(said(assessed["demo-risk-class"], rows).changes)
    forest = changes["forest"].model_dump(mode="json")
    assert forest["names"] == [{"ticker": "SIM0005", "was": "medium", "now": "high"}]
    assert (forest["since"], forest["count"], forest["riskier"]) == ("2024-09-12", 1, 1)
    assert "tree" not in changes


def test_the_switch_comes_with_its_record_and_its_worst_miss(assessed):
    stress = assessed["demo-stress-week"]
    rows = stress.forecasts.copy()
    days = rows["date"].drop_duplicates().sort_values().tolist()
    rows.loc[rows["outcome"].notna(), "outcome"] = "calm"
    for day, volatility in {days[3]: 1.13, days[4]: 1.5, days[20]: 0.4}.items():
        rows.loc[rows["date"] == day, ["outcome", "realised"]] = "stress", np.float32(volatility)
    rows.loc[:, "predicted"] = "calm"
    rows.loc[rows["date"].isin([days[4], days[9], DAY]), "predicted"] = "stress"

    today = said(stress, rows)
    switch = today.switch
    assert (switch.events, switch.warnings, switch.caught) == (3, 2, 1)
    assert (switch.worst_miss, switch.worst_miss_outcome) == (days[3].date(), "113% volatility")
    assert [[each.least for each in case] for case in switch.cases] == [[0.5], [0.25, 0.9]]
    assert Today.of([today]).risk_off is True
    assert Today.of([said(stress, rows, DAY + pd.Timedelta(days=3))]).risk_off is None

    found = warnings_of(replace(stress, forecasts=rows))
    assert [(spell.first, spell.worst) for spell in found.spells] == [
        (days[3], days[4]),
        (days[20], days[20]),
    ]
    assert found.caught["risk_off"].tolist() == [0, 1, 0]


def test_among_many_names_a_spell_is_a_run_of_the_worst_days():
    days = pd.bdate_range("2024-07-01", periods=31)
    hit = pd.Series(0.02, days) + np.arange(31) / 1e4
    hit.iloc[[5, 6, 8, 20]] = 0.3, 0.5, 0.2, 0.9
    spells = find_spells(hit, hit * 0, horizon=1)
    assert [list(spell.days) for spell in spells] == [[days[20]], [days[5], days[6]], [days[8]]]
    assert find_spells(hit * 0, hit * 0, horizon=1) == []


def test_a_breakdown_equals_the_plain_way(assessed):
    classes = assessed["demo-risk-class"]
    rows = classes.forecasts.dropna(subset="outcome")
    tickers = sorted(rows["ticker"].unique())
    sectors = pd.Series("Banks", tickers[:4])
    right = rows.assign(right=rows["predicted"] == rows["outcome"])
    table = right.pivot(index=["date", "ticker"], columns="forecaster", values="right").astype(float)
    edge = (table["forest"] - table["trailing_21"]).dropna()
    found = breakdown(classes, "accuracy", sectors)
    assert found.by_month[2024, 7] == pytest.approx(edge.groupby("date").mean()["2024-07"].mean())
    banks = edge[edge.index.get_level_values("ticker").isin(sectors.index)].groupby("date").mean().mean()
    assert found.by_sector.to_dict("index") == {"Banks": {"names": 4, "edge": pytest.approx(banks)}}


def test_deciles_rank_within_each_day_and_weigh_days_alike():
    first = pd.DataFrame({"date": 1, "score": range(20), "realised": np.arange(20.0)})
    second = pd.DataFrame({"date": 2, "score": range(100, 110), "realised": 0.0})
    assert outcome_by_decile(pd.concat([first, second], ignore_index=True)).loc[[1, 10]].tolist() == [
        0.25,
        9.25,
    ]


def test_news_names_a_turn_and_a_changed_standing():
    before = summary_of("2024-07-15", "unclear", "unclear", risk_off=False)
    assert news(before, summary_of("2024-07-16", "unclear", "unclear", risk_off=False)) == []
    turn, change = news(before, summary_of("2024-07-16", "worse so far", "unclear", risk_off=True))
    assert (
        turn == "Risk-on turned to risk-off." and "to worse so far (partly backfilled): -2.0 points" in change
    )


def test_the_export_holds_the_targets_that_today_sums_up(live_store):
    positions = exported(live_store, "positions")
    books = {book.book: book for spec in status(ledger_at(live_store)).today.specs for book in spec.books}
    exposure = positions["weight"].abs().groupby(positions["book"]).sum()
    assert {name: book.exposure for name, book in books.items()} == pytest.approx(exposure.to_dict())
    assert exposure["long_short/momentum/next_open"] > 1.5


def test_status_marks_a_stale_day_and_leaves_out_a_retired_spec(small_store, copy_of):
    retire(ledger := ledger_at(copy_of(small_store)), "demo-risk-class", "done")
    text = render("status.txt", summary=status(ledger))
    assert "Today, demo-crash-overlay (STALE, as of 2024-09-13)" in text and "demo-risk-class" not in text


@pytest.mark.parametrize("specs", [4, 8, 30])
def test_status_stays_within_25_lines_and_names_the_days_trouble(live_store, specs):
    now = status(ledger_at(live_store))
    assert "Late, without a bar: SIM0003, SIM0007." in render("status.txt", summary=now)
    health = Health(
        late=["LATE"],
        quarantined=[Quarantine(ticker="BAD", check="bad_tick")],
        waiting=["A day is awaited."] * 4,
        gaps=[Gap(spec="tiny", kind="missing", first="2024-10-01", last="2024-10-01", days=1)],
        lost_rows=[LostRows(spec="tiny", forecaster="model", rows=1, whole_days=[], today=["NEW"])],
    )
    crowded = {
        "specs": (now.specs * specs)[:specs],
        "today": Today.of((now.today.specs * specs)[:specs]),
        "health": health,
        "failures": ["Two\nlines"] * 9,
    }
    text = render("status.txt", summary=now.model_copy(update=crowded))
    assert len(text.splitlines()) <= 25
    assert all(part in text for part in ("LATE", "BAD (bad_tick)", "Gaps: tiny 2024-10-01", "is awaited"))


def test_a_format_1_summary_is_read_whole_and_status_loads_no_pandas(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "record" / "store-format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    store = next(tmp_path.rglob("ledger")).parent
    stored = json.loads(max(store.glob("reports/*/summary.json")).read_text())
    now = forwardcheck.open_record(store).status()

    def is_within(old, new):
        if isinstance(old, dict):
            return all(is_within(value, new[key]) for key, value in old.items())
        return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new

    assert stored["today"]["specs"] and is_within(stored["today"], now["today"])
    assert (now["through"], now["days"]) == (stored["through"], stored["days"])
    program = (
        "import atexit, sys; atexit.register(lambda: print('pandas' in sys.modules));"
        "from forwardcheck.cli import main; main()"
    )
    line = [sys.executable, "-c", program, "status", "--all", "--store", store]
    printed = subprocess.run(line, capture_output=True, text=True, check=False).stdout
    assert f"Bars through {stored['through']}" in printed and printed.endswith("False\n")
