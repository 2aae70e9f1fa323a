import logging
import os
from datetime import date

import pandas as pd
import psutil
import pytest

from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.engine.fitting import fit
from forwardcheck.errors import ForwardcheckError, InputError
from forwardcheck.flows.study import study
from forwardcheck.settings import load_settings
from forwardcheck.specs.catalog import to_toml
from tests.services import listening_hosts
from tests.support import issued, run, tiny_spec

pytest.importorskip("prefect_dask", reason="the dask extra is not installed")
FORECASTERS = {"model": {"kind": "logistic"}, "boosting": {"kind": "boosting"}, "forest": {"kind": "forest"}}
SPEC = tiny_spec(forecasters=FORECASTERS)
UNTIL = date(2024, 8, 2)


@pytest.mark.slow
def test_two_workers_forecast_what_one_machine_does(store, tmp_path, monkeypatch, no_reports):
    run(store, [SPEC], "simulated:8", UNTIL)
    here, before, seen = os.getpid(), set(psutil.Process().children(recursive=True)), {}

    def elsewhere(*arguments):
        assert os.getpid() != here
        return fit(*arguments)

    def look(record):
        workers = set(psutil.Process().children(recursive=True)) - before
        seen.update(dict.fromkeys(worker for worker in workers if "spawn_main" in str(worker.cmdline())))
        seen["hosts"] = listening_hosts([psutil.Process(), *workers])
        return True

    monkeypatch.setattr(logging.getLogger("forwardcheck"), "filters", [look])
    monkeypatch.setattr("forwardcheck.pipeline.fits.fit", elsewhere)
    monkeypatch.setenv("FORWARDCHECK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FORWARDCHECK_DASK", "local:2")
    run(tmp_path / "clustered", [SPEC], "simulated:8", UNTIL)
    pd.testing.assert_frame_equal(issued(tmp_path / "clustered"), issued(store), check_exact=True)
    assert seen.pop("hosts") == {"127.0.0.1"}
    assert len(seen) == 2 and not any(worker.is_running() for worker in seen)


@pytest.mark.slow
def test_a_cluster_at_an_address_studies_the_same_but_not_with_other_code(store, tmp_path, monkeypatch):
    from distributed import LocalCluster

    (spec := tmp_path / "spec.toml").write_text(to_toml(tiny_spec(study={"folds": 2})))
    study(str(spec), str(tmp_path / "alone"), "simulated:8")
    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster:
        monkeypatch.setenv("FORWARDCHECK_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("FORWARDCHECK_DASK", cluster.scheduler_address)
        study(str(spec), str(tmp_path / "clustered"), "simulated:8")
        assert len({(tmp_path / out / "metrics.csv").read_bytes() for out in ("alone", "clustered")}) == 1

        newer = fingerprint() | {"numpy": "99"}
        monkeypatch.setattr("forwardcheck.engine.fingerprint._installed", lambda: newer)
        with pytest.raises(ForwardcheckError, match="another version of numpy"):
            run(store, [tiny_spec()], "simulated:8", UNTIL)


@pytest.mark.parametrize("address", ["local", "local:0", "host:8786", "tcp://me:password@host:8786"])
def test_a_bad_address_is_refused(address):
    with pytest.raises(InputError, match="dask"):
        load_settings(dask=address)
