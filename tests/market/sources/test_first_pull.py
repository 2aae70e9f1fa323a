"""A whole first pull, in a process of its own, with the package's real list of members."""

import signal
import subprocess
import sys
import time
from collections import Counter

import pandas as pd
import pytest

from forwardcheck.market.sources.membership import Index
from tests.vendors import Reply, traded

PULL = """
import sys
import pandas as pd
from forwardcheck.market.sources import open_source
from forwardcheck.market.sources.base import Request
from forwardcheck.settings import Settings

kind, end, out = sys.argv[1:]
waits = {"rate_limit_waits": (0.05, 0.1, 0.2, 0.4), "yahoo_per_hour": 1e8, "tiingo_per_hour": 1e8}
source = open_source(kind, Settings(**waits))
source.pace.retry_waits = (0,)
delivery = source.deliver(Request(pd.Timestamp("1999-01-04"), pd.Timestamp(end), ("SPY",)))
pd.to_pickle((delivery.bars, delivery.notes), out)
"""


@pytest.mark.slow
def test_a_first_pull_of_760_symbols_finishes_through_three_rate_limits_and_a_kill(
    service, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # for yfinance's cookies
    index = Index()
    end = index.listing.as_of
    members = index.left.index[index.left.isna()]
    service.bars = dict.fromkeys(["SPY", *members], traded({f"{end:%F}": 50.0}))  # former members are dead
    broken = members[-2:]
    service.faults = {ticker: [Reply(500, "Internal Server Error")] * 99 for ticker in broken}
    service.now, service.limits = time.monotonic, {100: 0.1, 300: 0.1, 600: 0.1}
    line = [sys.executable, "-c", PULL, service.source().kind, f"{end:%F}", tmp_path / "pulled"]

    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as killed:
        service.on_request = lambda: len(service.asked) == 400 and killed.kill()
    assert killed.returncode == -signal.SIGKILL
    subprocess.run(line, check=True)

    bars, notes = pd.read_pickle(tmp_path / "pulled")
    assert sorted(bars["ticker"]) == sorted(set(service.bars) - set(broken))
    assert notes[["ticker", "check"]].to_numpy().tolist() == [[each, "unanswered"] for each in sorted(broken)]
    assert not service.limits
    answered = Counter(each.ticker for each in service.asked if each.status in (200, 404))
    assert len(answered) + len(broken) >= 760
    assert answered.total() == len(answered) + 1  # only the reply that the kill cut off was asked for twice
