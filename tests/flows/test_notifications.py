import json
import logging
import sys
from datetime import date
from types import SimpleNamespace

import pytest
from prefect import get_client
from prefect.logging.handlers import APILogHandler

from forwardcheck.errors import ForwardcheckError
from forwardcheck.pipeline.notices import news
from forwardcheck.pipeline.notifying import tell
from forwardcheck.record.entries import Opened, Reported
from forwardcheck.redaction import redact
from forwardcheck.settings import load_settings
from tests.report.summaries import summary_of
from tests.services import web_server
from tests.support import command, ledger_at, run, tiny_spec, write_source

PLANTED = "planted-7f3a9c"


@pytest.fixture
def channel(monkeypatch):
    """A webhook that keeps the messages which it accepts."""
    hook = SimpleNamespace(status=200, messages=[])

    def answer(body):
        if hook.status == 200:
            hook.messages.append(json.loads(body))
        return hook.status, f"Hello, {PLANTED}".encode()

    def titles():
        taken, hook.messages = hook.messages, []
        return [message["title"].removeprefix("forwardcheck: ") for message in taken]

    hook.titles = titles
    with web_server(answer) as hook.address:
        hook.url = f"json://user:{PLANTED}@{hook.address}/{PLANTED}"
        monkeypatch.setenv("FORWARDCHECK_NOTIFY", json.dumps([f"nonsense://{PLANTED}", hook.url]))
        yield hook


def test_a_good_run_is_silent_and_stale_data_is_told_once_a_night(store, bars, tmp_path, channel, set_clock):
    set_clock("2024-07-17T17:30-04:00")
    run(store, [tiny_spec()], write_source(tmp_path / "source", bars[bars["date"] <= "2024-07-17"]))
    assert channel.titles() == []
    for moment, told in {
        "07-19T17:30": ["stale data"],  # a Friday
        "07-22T07:00": [],
        "07-22T17:30": ["stale data"],
    }.items():
        set_clock(f"2024-{moment}-04:00")
        run(store)
        assert channel.titles() == told


def test_a_failure_before_the_store_opens_is_told_until_it_has_arrived_once(store, channel, set_clock):
    for moment, channel.status, told in [
        ("07-17T17:30", 500, []),
        ("07-18T06:00", 200, ["failure"]),
        ("07-18T07:00", 200, []),
    ]:
        set_clock(f"2024-{moment}-04:00")
        with pytest.raises(ForwardcheckError, match="no such file or folder"):
            run(store, source="nowhere")
        assert channel.titles() == told
    assert not store.exists()


def test_the_command_tells_of_bad_input_and_hides_its_password(store, channel):
    done = command("run", "--store", store, "--source", f"https://me:{PLANTED}@{channel.address}/bars")
    assert done.returncode == 1 and "no such file or folder" in channel.messages[0]["message"]
    assert PLANTED not in done.stderr + str(channel.messages)


def test_a_changed_standing_and_risk_off_are_told_and_nothing_else(store, channel):
    ledger = ledger_at(store)
    ledger.commit(Opened(calendar="XNYS", cutoff=date(2024, 7, 1), source_kind="files"))

    def told(day, words, risk_off, live="unclear", saying="", **more):
        summary = summary_of(f"2024-07-{day}", words, live, risk_off, **more)
        objects = {"summary.json": summary.model_dump_json().encode()}
        ledger.commit(Reported(through=summary.through, code={}), folder="reports/day", objects=objects)
        tell(load_settings(), news(ledger, should_be_fresh=True))
        assert saying in str(channel.messages)
        return channel.titles()

    better = "better so far"
    assert told(12, None, None, None) == []  # as format 1 wrote it
    assert told(15, better, None) == []
    assert told(16, "unclear", False) == ["changed standing"]
    saying = "went from unclear to better so far (partly backfilled): +2.0 points (+1.0 to +3.0)"
    assert told(17, better, False, saying=saying) == ["changed standing"]
    assert told(17, better, False) == []
    assert told(18, better, True) == ["risk-off"]
    assert told(18, better, True) == []
    channel.status = 500
    assert told(19, better, True, live=better) == []
    channel.status = 200
    assert told(19, better, True, live=better, saying="on live days alone") == [
        "changed standing",
        "risk-off",
    ]

    for_a_person = {"stale_membership": "Update the list.", "likely_renames": {"OLD": "Settle it."}}
    assert told(22, better, False, better, **for_a_person) == ["stale list of members", "likely rename"]
    assert told(23, better, False, better, **for_a_person) == []


VENDOR = """
import os
from forwardcheck.market.sources.simulated import SimulatedSource

class Vendor(SimulatedSource):
    def bars(self, request):
        if request.end.day == 18:
            raise OSError("401 for key {VENDOR_API_KEY} with {AWS_SECRET_ACCESS_KEY}".format(**os.environ))
        return SimulatedSource(8).bars(request)

def feature(panel):
    if str(panel.days[-1].date()) == "2024-07-19":
        raise ValueError(f"no reply to /quotes?symbol=A&apikey={os.environ['QUOTES']}")
    return panel.returns
"""


def test_no_secret_reaches_a_log_a_message_prefect_or_the_store(
    store, tmp_path, channel, monkeypatch, caplog
):
    (tmp_path / "leaky.py").write_text(VENDOR)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "leaky", raising=False)
    for name, value in {
        "VENDOR_API_KEY": f"vendor-{PLANTED}",
        "AWS_SECRET_ACCESS_KEY": f"aws-{PLANTED}",
        "QUOTES": f"quotes-{PLANTED}",
        "FORWARDCHECK_MODULES": '["leaky"]',
        "FORWARDCHECK_TIMESTAMP_URL": f"http://me:{PLANTED}@{channel.address}/{PLANTED}",
    }.items():
        monkeypatch.setenv(name, value)
    caplog.set_level(logging.INFO, "apprise")
    channel.status = 500  # for the authority too
    with monkeypatch.context() as patch:
        patch.setattr("forwardcheck.flows.daily.needs_report", lambda ledger: False)
        run(
            store, [tiny_spec(features=["volatility_21", "leaky:feature"])], "leaky:Vendor", date(2024, 7, 17)
        )
        monkeypatch.delenv("FORWARDCHECK_TIMESTAMP_URL")
        channel.status = 200
        with pytest.raises(ForwardcheckError, match=r"401 for key \*\*\* with \*\*\*"):
            run(store, until=date(2024, 7, 18))
    with pytest.raises(ForwardcheckError, match=r"apikey=\*\*\*"):
        run(store, until=date(2024, 7, 19))

    APILogHandler().flush()
    client = get_client(sync_client=True)
    latest = {"flow_runs": "START_TIME_DESC", "task_runs": "END_TIME_DESC", "logs": "TIMESTAMP_DESC"}
    kept = [
        client.request("POST", f"/{kind}/filter", json={"sort": order}).text
        for kind, order in (latest | {"artifacts": "CREATED_DESC"}).items()
    ]
    files = [path.read_bytes().decode("latin-1") for path in store.rglob("*") if path.is_file()]
    for place in (str(kept), str(files), caplog.text, str(channel.messages)):
        assert "401 for key" in place and PLANTED not in place


def test_redaction_keeps_what_is_no_secret(monkeypatch):
    monkeypatch.setenv("USE_TOKEN", "true")
    monkeypatch.setenv("FORWARDCHECK_NOTIFY", '["tgram://123456:abcdef/789"]')
    plain = "s3://bucket/a@b: true, see https://host/page?x=1, key = 2"
    assert redact(f"{plain} tgram://123456:abcdef/789 http://a:b@c@host/") == f"{plain} *** http://***@host/"
