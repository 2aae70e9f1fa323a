"""The authority reads the real clock, so future days are stamped in time, and past ones are not."""

import json
import shutil
from datetime import date

import pytest

from forwardcheck.audit.verification import audit
from forwardcheck.audit.witness import TOKEN, WitnessError, stamp
from forwardcheck.cache import sha256
from forwardcheck.record.entries import Reported, Retired, Witnessed
from forwardcheck.report.pages import render
from forwardcheck.settings import load_settings
from forwardcheck.store.ledger import entry_key
from tests.services import Authority, free_port, web_server
from tests.support import issued, ledger_at, run, simulated_bars, tiny_spec, write_source

YEAR = date.today().year + 1
# March has no holiday of the exchange before its third week.
MONDAY, TUESDAY, WEDNESDAY = (date.fromisocalendar(YEAR, 10, day) for day in (1, 2, 3))


@pytest.fixture
def authority(tmp_path_factory, monkeypatch):
    made = Authority(tmp_path_factory.mktemp("authority"))
    with web_server(lambda query: made.answer(query)) as address:
        monkeypatch.setenv("FORWARDCHECK_TIMESTAMP_URL", f"http://{address}/stamp")
        monkeypatch.setenv("FORWARDCHECK_TIMESTAMP_ROOT", str(made.root))
        yield made


def audited(store, **options):
    return audit(load_settings(store=str(store), **options))


def test_tokens_prove_live_days_and_an_outage_costs_only_the_proof(
    store, tmp_path, tmp_path_factory, authority, set_clock, monkeypatch
):
    set_clock(f"{MONDAY}T18:00-05:00")
    source = write_source(tmp_path / "source", simulated_bars(start=f"{YEAR - 3}-01-01", end=str(WEDNESDAY)))
    with monkeypatch.context() as patch:
        patch.setattr("forwardcheck.flows.daily.needs_report", lambda ledger: False)
        run(store, [tiny_spec(start=date(YEAR - 1, 1, 3), cutoff=date(YEAR, 3, 1))], source)
    set_clock(f"{TUESDAY}T18:00-05:00")
    with monkeypatch.context() as patch:
        patch.setattr(authority, "answer", lambda query: (503, b""))
        patch.setattr("forwardcheck.flows.daily.needs_report", lambda ledger: False)
        run(store)
    assert issued(store)["date"].max().date() == TUESDAY
    assert "date 1 of 2 live days before the next open; the rest are self-attested" in render(
        "audit.txt", audit=audited(store)
    )

    assert run(store)  # the second try
    assert not run(store)
    ledger = ledger_at(store)
    assert [entry.kind for entry in ledger.entries[-5:-2]] == ["forecast", "witness", "results"]
    page = ledger.get(ledger.last(Reported), "index.html").decode()
    assert "date 2 of 2 live days" in page and "self-attested" not in page
    assert not audited(store).faults
    witness = ledger.last(Witnessed)
    shutil.copy(store / witness.key(TOKEN), authority.folder)
    assert b"OK" in authority.openssl(f"ts -verify -digest {witness.previous} -in {TOKEN} -CAfile root.pem")

    stranger = Authority(tmp_path_factory.mktemp("stranger"))
    faults = audited(store, timestamp_root=stranger.root).faults
    assert len(faults) == 2 and all("does not lead to the given root" in fault for fault in faults)
    monkeypatch.delenv("FORWARDCHECK_TIMESTAMP_ROOT")
    assert "Times are self-attested: without --root" in render("audit.txt", audit=audited(store))


def test_a_clock_set_back_cannot_pass_for_live(store, source, authority, set_clock, no_reports):
    set_clock("2024-07-24T18:00-04:00")
    run(store, [tiny_spec()], source)
    [fault] = audited(store).faults
    assert "grades 2024-07-24 live, but the ledger's clock was behind" in fault

    last = store / entry_key(len(ledger_at(store).entries))
    last.write_text(
        json.dumps(json.loads(last.read_text()) | {"details": {"time": "2024-07-24T22:00:00+00:00"}})
    )
    assert audited(store).faults == [f"{last.relative_to(store).as_posix()} misquotes the time of its token."]


@pytest.mark.parametrize(
    "reason", ["ConnectError", "not an RFC 3161 reply", "another entry", "a refusal", "root"]
)
def test_what_is_no_token_of_the_head_is_not_stored(store, authority, tmp_path_factory, monkeypatch, reason):
    ledger, answer = ledger_at(store), authority.answer
    ledger.commit(Retired(reason=""))
    replies = {
        "not an RFC 3161 reply": lambda query: (200, b"<html>Sign in</html>"),
        "another entry": lambda query: answer(authority.openssl(f"ts -query -sha256 -digest {sha256(b'')}")),
        "a refusal": lambda query: answer(authority.openssl(f"ts -query -sha1 -digest {'0' * 40}")),
        "root": lambda query: Authority(tmp_path_factory.mktemp("stranger")).answer(query),
    }
    if reason in replies:
        monkeypatch.setattr(authority, "answer", replies[reason])
    else:
        monkeypatch.setenv("FORWARDCHECK_TIMESTAMP_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(WitnessError, match=rf"no usable token \(.*{reason}"):
        stamp(ledger, load_settings())
    assert len(ledger_at(store).entries) == 1
