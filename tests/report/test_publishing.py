"""Results are committed before anything is drawn, and one spec's trouble costs the others nothing."""

import math
from datetime import date

import pytest

from forwardcheck.errors import ForwardcheckError
from forwardcheck.pipeline import publishing
from forwardcheck.record.entries import Failed, Reported, Scored
from forwardcheck.record.freezing import retire
from forwardcheck.report.index import point_to_latest
from forwardcheck.results.status import status
from tests.support import exported, ledger_at, run, tiny_spec

pytestmark = pytest.mark.usefixtures("prefect_server")
CLAIM = {"text": "The model is right", "measure": "accuracy", "subject": "model", "against": "rule"}
SOURCE, UNTIL = "simulated:8", date(2024, 7, 12)


def specs(**claim):
    return [tiny_spec(name="odd", claims={"right": CLAIM | claim}), tiny_spec(claims={"right": CLAIM})]


def latest_page(store):
    ledger = ledger_at(store)
    return ledger.get(ledger.last(Reported), "index.html").decode()


def test_a_spec_that_cannot_be_scored_or_drawn_costs_no_other_and_once_retired_fails_no_run(
    tmp_path, monkeypatch
):
    score, draw, store = publishing.score_spec, publishing.draw_spec, tmp_path / "store"

    def score_but_odd(ledger, registration, *others):
        if registration.spec.name == "odd":
            raise ArithmeticError("no <score>")
        return score(ledger, registration, *others)

    def draw_but_plain(gallery, ledger, results, name):
        assert ledger.entries[-1].kind == Scored.kind
        if name == "plain":
            raise OverflowError("no plot")
        return draw(gallery, ledger, results, name)

    monkeypatch.setattr(publishing, "score_spec", score_but_odd)
    monkeypatch.setattr(publishing, "draw_spec", draw_but_plain)
    with pytest.raises(ForwardcheckError, match=r"(?s)odd: .*no <score>.*plain: .*no plot"):
        run(store, [*specs(), tiny_spec(name="plain", claims={"right": CLAIM})], SOURCE, UNTIL)
    for table in ("metrics", "verdicts"):
        assert set(exported(store, table)["spec"]) == {"tiny", "plain"}
    page = latest_page(store)
    assert 'id="spec-tiny"' in page and 'data-claim="plain/right"' in page and "no &lt;score&gt;" in page
    assert status(ledger_at(store)).remarks[0] == "Not scored: odd."

    for name in ("odd", "plain"):
        retire(ledger_at(store), name, "broken")
    assert run(store, until=UNTIL)


def test_a_frozen_claim_whose_skewness_is_nan_is_scored_without_its_long_run_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "forwardcheck.pipeline.plan.require_freezable", lambda spec: None
    )  # as the release did
    run(store := tmp_path / "store", specs(variance=0.1, skewness=math.nan), SOURCE, UNTIL)
    verdicts = exported(store, "verdicts").query("scope == 'all'").set_index("spec")
    assert verdicts.loc["odd", "verdict"] == "" and verdicts["estimate"].nunique() == 1
    assert "variance 0.1, skewness nan" in latest_page(store)


def test_results_outlive_a_page_that_cannot_be_made_and_the_list_of_reports_says_so(tmp_path, monkeypatch):
    def no_page(*arguments):
        raise OverflowError("no page")

    monkeypatch.setattr(publishing, "commit_report", no_page)
    with pytest.raises(Exception, match="no page"):
        run(store := tmp_path / "store", specs()[1:], SOURCE, UNTIL)
    ledger = ledger_at(store)
    assert len(exported(store, "metrics")) and not ledger.find(Reported) and ledger.find(Failed)
    point_to_latest(ledger)
    index = (store / "index.html").read_text("utf-8")
    assert "The last run failed" in index and "no page" in index
