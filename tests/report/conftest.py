import shutil
from datetime import date, datetime

import pytest

from forwardcheck import clock
from forwardcheck.record.entries import Reported
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import read_market
from forwardcheck.results.assessing import assess
from forwardcheck.specs.catalog import load_spec
from forwardcheck.specs.schema import Spec
from tests.support import ledger_at, run, simulated_bars, tiny_spec, write_source

FIRST_MORNING, LAST_MORNING = "2024-07-03T07:00-04:00", "2024-10-31T07:00-04:00"


def live_specs():
    """Classes with alerts and a book, a value at risk, and a ranking."""
    accuracy = {
        "text": "The model is <b>right</b>",
        "measure": "accuracy",
        "subject": "model",
        "against": "rule",
    }
    classes = tiny_spec(
        universe={},
        refit={},
        gate_quantile=0.8,
        books={"gate": {"rule": "gate"}},
        claims={"right": accuracy},
    )
    small = {"start": date(2023, 1, 3), "universe": {}, "study": {}}
    tails = (
        load_spec("tail-risk").content | small | {"name": "tails", "parent": "tail-risk", "reason": "Small"}
    )
    del tails["forecasters"]["garch"], tails["claims"]["vs_garch"]
    tails["claims"]["vs_riskmetrics"] |= {"margin": 1e-5, "review": date(2024, 10, 25)}
    ranks = load_spec("momentum").content | small | {"name": "ranks", "parent": "momentum", "reason": "Small"}
    return [classes, Spec(**tails), Spec(**ranks)]


@pytest.fixture(scope="session")
def live_store(prefect_server, tmp_path_factory):
    """Opened on the morning after its first day, and run once more four months later."""
    folder = tmp_path_factory.mktemp("live")
    bars = simulated_bars(tickers=20, start="2021-11-01", end="2024-10-30")
    late_name = (bars["ticker"] == "SIM0007") & (bars["date"] == "2024-10-30")
    source = write_source(folder / "source", bars[~late_name])
    tickers = sorted(set(bars["ticker"]) - {"SPY", "^NDX"})
    sectors = [f"{ticker},{('Energy', 'Banks & <Brokers>')[n % 2]}" for n, ticker in enumerate(tickers)]
    (folder / "source" / "sectors.csv").write_text("\n".join(["ticker,sector", *sectors]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FORWARDCHECK_CACHE", str(folder / "cache"))
        for moment in (FIRST_MORNING, LAST_MORNING):
            patch.setattr(clock, "now", lambda moment=moment: datetime.fromisoformat(moment))
            run(folder / "store", live_specs(), source)
    return folder / "store"


@pytest.fixture(scope="session")
def pages(live_store, small_store):
    first, long = (live_store / entry.key("index.html") for entry in ledger_at(live_store).find(Reported))
    shipped = small_store / ledger_at(small_store).last(Reported).key("index.html")
    return {"first day": first, "long": long, "shipped specs": shipped}


@pytest.fixture(scope="session")
def assessed(small_store):
    ledger = ledger_at(small_store)
    market = read_market(ledger)
    return {name: assess(ledger, each, market) for name, each in registrations(ledger).items()}


@pytest.fixture
def copy_of(tmp_path):
    return lambda store: shutil.copytree(store, tmp_path / "store")
