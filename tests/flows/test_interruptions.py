"""Whatever stops a run, a plain rerun ends with the forecasts of an undisturbed one, and passes the audit."""

import errno
import itertools
import os
import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import date
from threading import Barrier

import botocore.client
import botocore.exceptions
import pandas as pd
import pytest

from forwardcheck.audit.verification import audit
from forwardcheck.errors import ForwardcheckError
from forwardcheck.record.entries import Failed, Issued, Reported, Witnessed
from forwardcheck.report.figures import Gallery
from forwardcheck.settings import load_settings
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.local import LocalStore
from tests.services import (
    Authority,
    alive,
    eventually,
    listening_hosts,
    minio,
    read_until,
    started,
    tiny_run,
    web_server,
)
from tests.support import issued, ledger_at, run, tiny_spec

pytestmark = pytest.mark.slow
UNTIL = date(2024, 8, 2)  # past a refit


class Crash(BaseException):
    """Nothing may catch it, as nothing can catch a power cut."""


def plain_run(store):
    return run(store, [tiny_spec()], "simulated:8", UNTIL)


@pytest.fixture(scope="module")
def undisturbed(prefect_server, tmp_path_factory):
    store = tmp_path_factory.mktemp("undisturbed") / "store"
    plain_run(store)
    return store


@pytest.fixture
def assert_whole(undisturbed):
    expected = issued(undisturbed)

    def check(store):
        pd.testing.assert_frame_equal(issued(store), expected)
        assert not audit(load_settings(store=str(store))).faults
        assert ledger_at(store).last(Reported).number > ledger_at(store).last(Issued).number

    return check


@pytest.fixture
def quickly(monkeypatch, unorchestrated):
    """One plot is drawn for all."""
    draw, drawn = Gallery.draw, []

    def once(gallery, *arguments, **options):
        drawn[:] = drawn or [draw(gallery, *arguments, **options)]
        gallery.plots[:] = drawn
        return drawn[0]

    monkeypatch.setattr(Gallery, "draw", once)


def test_a_crash_at_every_write(tmp_path, quickly, assert_whole, monkeypatch):
    left, stopped = [], []

    def mortal(write):
        def counted(store, *arguments):
            if left and not left.pop():
                stopped.append(arguments[0].partition("/")[0] if len(arguments) > 1 else "pointer")
                raise Crash
            return write(store, *arguments)

        return counted

    for name in ("put_if_absent", "point"):
        monkeypatch.setattr(LocalStore, name, mortal(getattr(LocalStore, name)))
    with web_server(Authority(tmp_path).answer) as address:
        monkeypatch.setenv("FORWARDCHECK_TIMESTAMP_URL", f"http://{address}")
        for writes in itertools.count():
            left[:], store = [False, *[True] * writes], tmp_path / f"store{writes}"
            try:
                plain_run(store)
                break
            except Crash:
                plain_run(store)
            assert_whole(store)
            assert (store / "index.html").exists() and len(ledger_at(store).find(Witnessed)) == 1
    assert set(stopped) == {
        "suites",
        "market",
        "specs",
        "forecasts",
        "witness",
        "results",
        "reports",
        "ledger",
        "pointer",
    }


def test_a_disk_that_fills_in_mid_write(store, quickly, assert_whole, monkeypatch):
    flush = os.fsync

    def full(descriptor):
        if (store / "forecasts").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        flush(descriptor)

    with monkeypatch.context() as patch, pytest.raises(ForwardcheckError, match="No space left"):
        patch.setattr(os, "fsync", full)
        plain_run(store)
    plain_run(store)
    assert_whole(store)
    assert not list((store / ".drafts").iterdir())


def test_s3_errors_in_mid_run(tmp_path, quickly, assert_whole, monkeypatch):
    call = botocore.client.BaseClient._make_api_call
    outages = {"forecasts.parquet": False, "00000005.json": True, "summary.json": False}  # does it arrive?

    def flaky(client, operation, parameters):
        name = parameters.get("Key", "").rpartition("/")[2]
        if operation != "PutObject" or name not in outages:
            return call(client, operation, parameters)
        if outages.pop(name):
            call(client, operation, parameters)
        raise botocore.exceptions.ClientError({"Error": {"Code": "InternalError"}}, operation)

    with minio(tmp_path / "minio", monkeypatch) as bucket:
        monkeypatch.setattr(botocore.client.BaseClient, "_make_api_call", flaky)
        while outages:
            waiting = len(outages)
            try:
                plain_run(bucket)
            except ForwardcheckError as error:
                assert "S3 failed with InternalError" in str(error)
            assert len(outages) < waiting
        plain_run(bucket)
        assert_whole(bucket)


@pytest.mark.parametrize("kind", ["local", "minio"])
def test_two_runs_that_reach_each_forecast_together(kind, tmp_path, quickly, assert_whole, monkeypatch):
    commit, barrier, met = Ledger.commit, Barrier(2, timeout=120), itertools.count()

    def together(ledger, kind, *arguments, **options):
        if kind == "forecast" and next(met) < 2:
            barrier.wait()
        return commit(ledger, kind, *arguments, **options)

    with ExitStack() as stack:
        store = stack.enter_context(minio(tmp_path, monkeypatch)) if kind == "minio" else tmp_path / "store"
        run(store, [tiny_spec()], "simulated:8", date(2024, 7, 2))
        with monkeypatch.context() as patch, pytest.raises(Crash):  # the bars are in, and no forecast of them
            patch.setattr("forwardcheck.tasks.daily.catch_up", lambda *_: (_ for _ in ()).throw(Crash))
            plain_run(store)
        monkeypatch.setattr(Ledger, "commit", together)
        list(ThreadPoolExecutor(2).map(plain_run, [store, store]))
        assert_whole(store)
        assert [len(ledger_at(store).find(kind)) for kind in (Issued, Failed)] == [3, 0]


def test_kill_9_at_random_moments(store, tmp_path, assert_whole):
    """Each run is killed a random while after it has begun a stage, and the next takes up what is left."""
    chance = random.Random(0)
    for stage in ["Pulling", "checking that it can run", "fitting on", "Scoring"]:
        with started(*tiny_run(tmp_path, store, UNTIL)) as process:
            read_until(process, stage)
            time.sleep(chance.uniform(0, 0.1))
            process.kill()
            assert process.wait() == -signal.SIGKILL
        if (store / "ledger").exists():
            assert not audit(load_settings(store=str(store))).faults
        plain_run(rerun := shutil.copytree(store, tmp_path / stage) if store.exists() else tmp_path / stage)
        assert_whole(rerun)


def test_commands_share_a_new_prefect_home_and_a_store_and_leave_no_process(
    store, tmp_path, assert_whole, monkeypatch
):
    monkeypatch.delenv("PREFECT_API_URL")
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    arguments = tiny_run(tmp_path, store, UNTIL)
    with started(*arguments) as one, started(*arguments) as other:
        said = [process.communicate()[0] for process in (one, other)]
        assert [one.returncode, other.returncode] == [0, 0], said
    assert_whole(store)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        with started(*tiny_run(tmp_path, tmp_path / number.name, UNTIL)) as process:
            read_until(process, "Validating")
            children = process.children(recursive=True)
            assert listening_hosts(children) == {"127.0.0.1"}
            os.killpg(process.pid, number)
            assert process.wait() != 0
            if number == signal.SIGKILL:
                eventually(lambda children=children: not alive(children))
            assert not alive(children) and "Traceback" not in process.stdout.read()
