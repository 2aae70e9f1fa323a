import re
import sys
from datetime import date

import pytest

from forwardcheck.audit.verification import audit
from forwardcheck.errors import ForwardcheckError, SpecError, StoreError
from forwardcheck.flows.daily import daily
from forwardcheck.market.sources.simulated import SimulatedSource
from forwardcheck.record.entries import CodeChanged, Reported, RulesChanged
from forwardcheck.record.freezing import registrations, retire
from forwardcheck.record.rules import frozen_suites
from forwardcheck.settings import load_settings
from forwardcheck.specs.catalog import to_toml
from tests.support import exported, issued, ledger_at, run, tiny_spec

FIRST, SECOND = date(2024, 7, 17), date(2024, 7, 19)


def latest_page(store):
    ledger = ledger_at(store)
    return ledger.get(ledger.last(Reported), "index.html").decode()


@pytest.fixture
def own_feature(tmp_path, monkeypatch):
    """Rewrites the user's module, as an edit between two runs would."""
    monkeypatch.setenv("FORWARDCHECK_MODULES", '["mine"]')
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(expression):
        (tmp_path / "mine.py").write_text(f"def swing(panel):\n    return {expression}\n")
        sys.modules.pop("mine", None)

    return write


def test_a_changed_spec_is_refused_with_its_diff_and_a_changed_comment_is_not(
    store, source, tmp_path, no_reports
):
    file = tmp_path / "tiny.toml"
    file.write_text(to_toml(tiny_spec()))
    with pytest.raises(SpecError, match="--register"):
        daily([str(file)], source, str(store), FIRST)
    assert not store.exists()
    daily([str(file)], source, str(store), FIRST, may_register=True)

    file.write_text("# second thoughts\n" + to_toml(tiny_spec()))
    assert daily([str(file)], None, str(store), SECOND)

    head = ledger_at(store).head
    with pytest.raises(SpecError, match=r'(?s)- +"volatility_21".*\+ +"volatility_63".*parent = "tiny"'):
        run(store, [tiny_spec(features=["volatility_63", "total_return_5"])])
    assert ledger_at(store).head == head


def test_changed_code_goes_on_only_while_it_behaves_the_same(store, source, own_feature):
    own_feature("panel.returns.abs().rolling(5).mean()")
    run(store, [tiny_spec(features=["volatility_21", "mine:swing"])], source, FIRST)

    own_feature("panel.returns.abs().rolling(5).mean()  # a remark")
    run(store, until=SECOND)
    noted = ledger_at(store).last(CodeChanged).details
    assert (list(noted.changed), noted.moved) == (["mine"], [])

    own_feature("panel.returns.abs().rolling(3).mean()")
    with pytest.raises(
        ForwardcheckError, match=r"tiny is stopped: mine changed.*score moved.*--accept-change"
    ):
        run(store, until=date(2024, 7, 22))
    assert issued(store)["date"].max().date() == SECOND

    run(store, until=date(2024, 7, 23), accept_change="the window was <wrong>")
    assert "the window was &lt;wrong&gt;" in latest_page(store)

    own_feature("panel.returns.abs().rolling(3).mean()  # the accepted change must not stop it twice")
    run(store, until=date(2024, 7, 23))
    assert not audit(load_settings(store=str(store)), date(2024, 7, 23)).faults
    earlier = audit(load_settings(store=str(store)), FIRST)
    assert not earlier.faults
    with pytest.raises(StoreError, match=r"Nothing is damaged.*made with another version of: mine\.$"):
        earlier.require_sound()


def test_a_change_in_how_metrics_are_computed_stops_the_spec_though_a_report_was_made_since(
    store, source, monkeypatch
):
    run(store, [tiny_spec(), tiny_spec(name="other")], source, FIRST)
    assert "no replay has passed" not in latest_page(store)
    monkeypatch.setattr("forwardcheck.engine.fingerprint._installed", lambda: {"forwardcheck": "newer"})
    monkeypatch.setattr("forwardcheck.evaluation.tally.RELIABILITY_BINS", 2)
    for _ in range(2):
        with pytest.raises(ForwardcheckError, match=r"value moved .* model \w+ ece"):
            run(store, [tiny_spec()], until=SECOND)
    run(store, [tiny_spec()], until=SECOND, accept_change="fewer bins")
    assert re.findall(r"(\w+) is scored here by code that no replay", latest_page(store)) == ["other"]
    with pytest.raises(ForwardcheckError, match="other is stopped"):
        run(store, until=SECOND)


def test_a_leaky_feature_is_never_registered(store, source, own_feature):
    own_feature("panel.returns.shift(-1)")
    with pytest.raises(ForwardcheckError, match="mine:swing reads the future"):
        run(store, [tiny_spec(features=["mine:swing"])], source, FIRST)
    assert not store.exists()


def test_a_plain_run_continues_what_is_registered_and_a_retired_spec_stays_in_the_report(store, source):
    run(store, [tiny_spec(), tiny_spec(name="other")], source, FIRST)
    retire(ledger_at(store), "other", "it lost")
    run(store, until=SECOND)
    assert issued(store).groupby("spec")["date"].max().dt.date.to_dict() == {"tiny": SECOND, "other": FIRST}
    assert list(registrations(ledger_at(store))) == ["tiny", "other"]
    assert "it lost" in latest_page(store)
    with pytest.raises(SpecError, match="was retired"):
        run(store, [tiny_spec(name="other")])


def test_a_retired_specs_names_are_still_pulled_and_block_no_day(store, monkeypatch, no_reports):
    everything = SimulatedSource.bars

    def as_asked(source, request):
        bars = everything(source, request)
        return bars[bars["ticker"].isin(request.tickers) | request.members]

    monkeypatch.setattr(SimulatedSource, "bars", as_asked)
    run(store, [tiny_spec(), tiny_spec(name="index", universe={"tickers": ["SPY"]})], "simulated:8", FIRST)
    retire(ledger_at(store), "tiny", "it lost")
    run(store, until=date(2024, 7, 25))
    assert exported(store, "forecasts", spec="tiny")["outcome"].notna().all()


def test_a_store_keeps_its_kind_of_source_calendar_and_suites(
    store, source, tmp_path, monkeypatch, no_reports
):
    run(store, [tiny_spec()], source, FIRST)
    with pytest.raises(StoreError, match="Sources never mix"):
        run(store, source="simulated")
    with pytest.raises(StoreError, match="store of its own"):
        run(store, [tiny_spec(name="london", calendar="XLON")])

    ledger = ledger_at(store)
    name = next(iter(ledger.entries[0].objects))
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites" / name).write_bytes(ledger.get(ledger.entries[0], name) + b"\n# looser\n")
    monkeypatch.setenv("FORWARDCHECK_SUITES", str(tmp_path / "suites"))
    with pytest.raises(ForwardcheckError, match="froze"):
        run(store, until=SECOND)
    assert issued(store)["date"].max().date() == SECOND and not ledger_at(store).find(RulesChanged)

    run(store, until=SECOND, accept_change="ours")
    (tmp_path / "suites" / "typo.toml").write_text("table = ")
    with pytest.raises(ForwardcheckError, match=r"not valid TOML.*frozen suites serve"):
        run(store, until=date(2024, 7, 22))
    assert issued(store)["date"].max().date() == date(2024, 7, 22)
    monkeypatch.delenv("FORWARDCHECK_SUITES")
    run(store, until=date(2024, 7, 22), accept_change="something else")
    [adopted] = ledger_at(store).find(RulesChanged)
    assert (adopted.details.suites, adopted.details.reason) == ([name.removesuffix(".toml")], "ours")
    assert frozen_suites(ledger_at(store))[name.removesuffix(".toml")].endswith("# looser\n")
