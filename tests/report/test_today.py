import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from forwardcheck import clock
from forwardcheck.books import alerts
from forwardcheck.record.freezing import registrations, retire
from forwardcheck.record.markets import read_market
from forwardcheck.report.pages import render
from forwardcheck.results.assessing import assess
from forwardcheck.results.status import status
from forwardcheck.results.today import reads_as, spec_today, today
from forwardcheck.specs.schema import ForecasterSpec
from tests.support import exported, ledger_at

DAY = pd.Timestamp("2024-09-13")


@pytest.fixture(scope="module")
def assessed(small_store):
    ledger = ledger_at(small_store)
    market = read_market(ledger)
    return {name: assess(ledger, each, market) for name, each in registrations(ledger).items()}


def said(assessment, through=DAY):
    return json.loads(json.dumps(today([spec_today(assessment, through)]), allow_nan=False))


def page(found):
    specs = [{"name": spec["name"], "stale_after": "9999"} for spec in found["specs"]]
    return render("today.html", summary={"today": found, "specs": specs}, now=clock.now())


def by_forecaster(rows):
    return {row["forecaster"]: row for row in rows}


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


def test_alerts_are_ranked_beside_their_resolved_record(assessed):
    crash = assessed["demo-crash-overlay"]
    lowered = crash.forecasts["gate"].mask(
        crash.forecasts["forecaster"] == "forest", crash.by_forecaster["forest"]["score"].quantile(0.1)
    )
    crash = replace(crash, forecasts=crash.forecasts.assign(gate=lowered))
    found, rows = by_forecaster(said(crash)["specs"][0]["alerts"]), crash.by_forecaster["forest"]
    raised, resolved = rows[alerts(rows)], rows.dropna(subset="outcome")
    ranked = raised[raised["date"] == DAY].sort_values("score", ascending=False)["ticker"].tolist()
    assert len(ranked) > 1 and [name["ticker"] for name in found["forest"]["names"]] == ranked[:10]
    assert found["forest"]["hit_rate"] == pytest.approx(raised["outcome"].dropna().eq("crash").mean())
    assert found["forest"]["base_rate"] == pytest.approx(resolved["outcome"].eq("crash").mean())
    assert found["forest"]["reads_as"] == "score" and "range_rule" in found and "base_rate" not in found


def test_a_changed_class_is_named_and_stays_text(assessed):
    classes = assessed["demo-risk-class"]
    rows = classes.forecasts.copy()
    rows["predicted"] = rows["predicted"].where(rows["forecaster"] != "forest", "medium")
    rows.loc[(rows["date"] == DAY) & (rows["ticker"] == "SIM0005"), "predicted"] = "high"
    found = said(replace(classes, forecasts=rows))
    changes = by_forecaster(found["specs"][0]["changes"])["forest"]
    assert changes["names"] == [{"ticker": "SIM0005", "was": "medium", "now": "high"}]
    assert (changes["since"], changes["count"], changes["riskier"]) == ("2024-09-12", 1, 1)
    changes["names"][0]["ticker"] = "<b>X"
    assert "&lt;b&gt;X medium to high" in page(found)


@pytest.mark.parametrize("predicted", ["calm", "stress"])
def test_the_switch_gives_the_verdict_unless_it_is_stale(assessed, predicted):
    stress = assessed["demo-stress-week"]
    entries = {"boosting": stress.spec.forecasters["boosting"]}
    rows = stress.forecasts[stress.forecasts["forecaster"].isin(["boosting", "trailing_vol"])].assign(
        severity=0.3, severity_low=0.2, severity_high=0.45
    )
    rows.loc[rows["date"] == DAY, "predicted"] = predicted

    def with_rule(kind):
        spec = stress.spec.model_copy(
            update={"forecasters": entries | {"trailing_vol": ForecasterSpec(kind=kind)}}
        )
        return replace(stress, spec=spec, forecasts=rows)

    found = said(with_rule("switch"))
    assert found["risk_off"] is (predicted == "stress")
    chance = rows.query("forecaster == 'boosting' and date == @DAY")["p_stress"].item()
    for text in (
        f"{chance:.1%} probability of stress",
        "30.0% (20.0% to 45.0%)",
        "Risk-off" if found["risk_off"] else "Risk-on",
    ):
        assert text in page(found)
    assert said(with_rule("trailing"))["risk_off"] is None
    late = said(with_rule("switch"), DAY + pd.Timedelta(days=3))
    assert late["risk_off"] is None and "stale" in page(late) and "stale" not in page(found)


def test_the_export_holds_the_targets_that_today_sums_up(small_store):
    positions = exported(small_store, "positions")
    books = {
        book["book"]: book
        for spec in status(ledger_at(small_store))["today"]["specs"]
        for book in spec["books"]
    }
    assert (positions["date"] == DAY).all() and not positions["book"].str.contains("same_close").any()
    assert positions["weight"].to_numpy() == pytest.approx(positions["held"] + positions["trade"])
    exposure = positions.groupby("book")["weight"].sum().reindex(books, fill_value=0)
    assert {name: book["exposure"] for name, book in books.items()} == pytest.approx(exposure.to_dict())
    assert exposure.max() > 0.5


def test_status_marks_a_stale_day_and_leaves_out_a_retired_spec(small_store, tmp_path):
    retire(
        ledger := ledger_at(store := shutil.copytree(small_store, tmp_path / "store")),
        "demo-risk-class",
        "done",
    )
    text = render("status.txt", summary=status(ledger))
    assert (
        "Today, demo-crash-overlay: as of 2024-09-13 (STALE)" in text and "Today, demo-risk-class" not in text
    )
    assert "demo-risk-class" not in set(exported(store, "positions")["spec"])
