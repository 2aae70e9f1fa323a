import numpy as np
import pandas as pd
import pytest

from forwardcheck.market.sources.base import PRICES, Listing
from forwardcheck.market.sources.histories import OVERLAP
from forwardcheck.pipeline.pulling import pull
from forwardcheck.record.markets import empty_market
from forwardcheck.settings import load_settings
from tests.support import simulated_bars, tiny_spec


class Service:
    """Serves its members and the tickers named, each from shortly before its last stored day."""

    kind = "service"

    def __init__(self, table, members):
        self.table, self.members = table, members

    def listing(self):
        return Listing()

    def bars(self, request):
        table = self.table[self.table["ticker"].isin([*self.members, *request.tickers])]
        last = pd.to_datetime(table["ticker"].map(request.stored))
        return table[~(table["date"] < last - OVERLAP)]


@pytest.fixture
def bars():
    return simulated_bars(1, start="2024-01-02", end="2024-06-28")


def pulled(source, *days, market=None, **settings):
    market, spec = market or empty_market("XNYS", source.kind), tiny_spec()
    for day in days:
        since = pd.Timestamp(spec.history_start)
        market = pull(market, [spec], source, "", load_settings(**settings), pd.Timestamp(day), since).market
    return market


def test_the_gap_after_a_month_of_empty_rows_is_chained_and_counts(bars):
    stock = bars["ticker"] == "SIM0001"
    bars.loc[stock & bars["date"].between("2024-03-01", "2024-04-05"), [*PRICES, "volume"]] = np.nan
    bars.loc[stock & (bars["date"] > "2024-04-05"), PRICES] *= 0.6
    market = pulled(Service(bars, ["SIM0001"]), "2024-04-05", "2024-04-08")
    assert market.revisions.empty
    assert (
        market.panel("SPY").close["SIM0001"].iloc[-1] == bars[stock].set_index("date")["close"]["2024-04-08"]
    )


def test_the_new_symbol_of_a_settled_rename_is_asked_for(bars, tmp_path):
    market = pulled(Service(bars, ["SIM0001"]), "2024-04-05")
    (tmp_path / "settled.csv").write_text("date,ticker,kind,value,reason\n2024-04-08,SIM0001,rename,NEW,So\n")
    renamed = Service(bars.replace({"ticker": {"SIM0001": "NEW"}}), ["SIM0001"])
    market = pulled(renamed, "2024-04-10", market=market, settlements=tmp_path / "settled.csv")
    assert market.panel("SPY").returns["NEW"].iloc[1:].notna().all()


@pytest.mark.parametrize("first_pull_to", ["2024-04-05", "2024-04-10"], ids=["ahead", "no bars yet"])
def test_a_stored_closure_is_refused_once_its_day_turns_out_to_be_traded(bars, tmp_path, first_pull_to):
    day, settings = pd.Timestamp("2024-04-08"), {"settlements": tmp_path / "settled.csv"}
    settings["settlements"].write_text("date,ticker,kind,value,reason\n2024-04-08,,closure,,Bad for us\n")
    market = pulled(Service(bars[bars["date"] != day], ["SIM0001"]), first_pull_to, **settings)
    assert len(market.settlements) == 1
    assert day in pulled(Service(bars, ["SIM0001"]), "2024-04-11", market=market, **settings).days
