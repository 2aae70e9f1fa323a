"""The real clients, pointed at stand-ins on loopback before their first call."""

import index_constitution
import pandas as pd
import pytest
import yfinance

from forwardcheck.market.sources.pacing import Pace
from forwardcheck.market.sources.tiingo import tiingo_source
from forwardcheck.market.sources.yahoo import yahoo_source
from forwardcheck.settings import Settings
from tests import vendors


@pytest.fixture(scope="session")
def yfinance_cache(tmp_path_factory):
    yfinance.set_tz_cache_location(str(tmp_path_factory.mktemp("yfinance")))


@pytest.fixture
def watch():
    return vendors.Stopwatch()


def _equipped(service, make, rate, watch):
    def source(**options):
        settings = Settings(**options)
        pace = Pace(getattr(settings, rate), settings.rate_limit_waits, sleep=watch.sleep, now=watch.now)
        return make(settings, pace)

    service.now, service.source = watch.now, source
    return service


@pytest.fixture
def yahoo(yfinance_cache, watch, monkeypatch):
    with vendors.serving(vendors.Yahoo()) as service:
        monkeypatch.setenv("FORWARDCHECK_YAHOO_URL", service.url)
        yield _equipped(service, yahoo_source, "yahoo_per_hour", watch)


@pytest.fixture
def tiingo(watch, monkeypatch):
    with vendors.serving(vendors.Tiingo()) as service:
        monkeypatch.setenv("FORWARDCHECK_TIINGO_URL", service.url)
        monkeypatch.setenv("FORWARDCHECK_TIINGO_PER_HOUR", "7200")
        monkeypatch.setenv("TIINGO_API_KEY", vendors.KEY)
        yield _equipped(service, tiingo_source, "tiingo_per_hour", watch)


@pytest.fixture(params=["yahoo", "tiingo"])
def service(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def index(monkeypatch):
    """Replaces the package's lists. Each member is given with the day on which it left, or None."""

    def index(left, joined="2023-12-18", events=()):
        history = pd.DataFrame({"symbol": list(left), "opt-out": pd.to_datetime(list(left.values()))})
        history["opt-in"] = pd.to_datetime(["2000-01-03" if day else joined for day in left.values()])
        table = pd.DataFrame(events, columns=["event_date", "event_type", "old_symbol", "new_symbol"])
        table["event_date"] = pd.to_datetime(table["event_date"])
        monkeypatch.setattr(index_constitution, "history", lambda _: history)
        monkeypatch.setattr(index_constitution, "events", lambda region: table)

    return index
