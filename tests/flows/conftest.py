from datetime import datetime

import pytest
from prefect import Flow, Task

from forwardcheck import clock
from tests.support import simulated_bars, write_source


@pytest.fixture(autouse=True)
def _with_server(prefect_server):
    pass


@pytest.fixture
def no_reports(monkeypatch):
    """For tests of many runs, where drawing each one's report would be most of the time."""
    monkeypatch.setattr("forwardcheck.flows.daily.needs_report", lambda ledger: False)


@pytest.fixture
def set_clock(monkeypatch):
    return lambda moment: monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat(moment))


@pytest.fixture
def bars():
    return simulated_bars(start="2021-11-01", end="2025-01-31")


@pytest.fixture
def source(tmp_path, bars):
    return write_source(tmp_path / "source", bars)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def unorchestrated(monkeypatch):
    """The flow's own functions without Prefect's bookkeeping, for tests of very many runs."""
    for kind in (Flow, Task):
        monkeypatch.setattr(kind, "__call__", lambda self, *args, **kwargs: self.fn(*args, **kwargs))
    monkeypatch.setattr("forwardcheck.tasks.daily.leave_artifact", lambda settings: None)
