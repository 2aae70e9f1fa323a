import io
import sys

import pandas as pd
import pytest

from forwardcheck.errors import InputError, SourceError
from forwardcheck.market.chain import chain
from forwardcheck.market.sources import open_source
from forwardcheck.market.sources.base import BAR_COLUMNS, OPTIONAL_COLUMNS, Request
from forwardcheck.market.stored import no_bars
from forwardcheck.settings import Settings
from tests.vendors import traded

DAYS = ["2024-01-29", "2024-01-30", "2024-01-31", "2024-02-01"]
BARS = "\n".join(["date,open,high,low,close,volume", *(f"{day},5,5,5,5,100" for day in DAYS)])
REQUEST = Request(pd.Timestamp("2024-01-02"), pd.Timestamp("2024-01-31"), ("SPY",), members=False)
OWN = """
import pandas as pd
from forwardcheck.market.sources.base import Listing

class Vendor:
    kind = "vendor"

    def listing(self):
        return Listing(pd.DataFrame({"ticker": ["brk.b"], "start": ["2010-02-16"], "end": [None]}))

    def bars(self, request):
        days = pd.bdate_range("2024-01-29", periods=4, tz="Asia/Tokyo")
        return pd.DataFrame(dict(date=days, ticker="spy", open=5, high=5, low=5, close=5, volume=100))
"""


@pytest.fixture
def folder(tmp_path):
    def folder(files, **settings):
        for name, content in files.items():
            (tmp_path / "market" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "market" / name).write_text(content)
        return open_source(str(tmp_path / "market"), Settings(**settings))

    return folder


@pytest.fixture
def own(tmp_path, monkeypatch):
    def own(code):
        (tmp_path / "my_vendor.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        return open_source("my_vendor:Vendor", Settings(modules=("my_vendor",)))

    yield own
    sys.modules.pop("my_vendor", None)


@pytest.fixture(params=["files", "yahoo", "tiingo", "borrowing", "simulated", "own"])
def source(request, folder, own, yahoo, tiingo):
    yahoo.bars["SPY"] = tiingo.bars["SPY"] = traded(dict.fromkeys(DAYS, 5.0))
    quick = {"yahoo_per_hour": 1e9, "tiingo_per_hour": 1e9}
    return {
        "files": lambda: folder({"SPY.csv": BARS, "membership.csv": "ticker,start,end\nSPY,2020-01-02,"}),
        "yahoo": lambda: open_source("yahoo", Settings(**quick)),
        "tiingo": lambda: open_source("tiingo", Settings(**quick)),
        "borrowing": lambda: open_source("tiingo", Settings(**quick), {"SPY": "yahoo"}),
        "simulated": lambda: open_source("simulated:5", Settings()),
        "own": lambda: own(OWN),
    }[request.param]()


def test_every_source_keeps_the_contract(source):
    bars = source.bars(REQUEST)
    assert source.kind
    assert set(BAR_COLUMNS) <= set(bars) <= {*BAR_COLUMNS, *OPTIONAL_COLUMNS}
    assert bars[["date", "ticker"]].dtypes.tolist() == ["datetime64[us]", "str"]
    assert (bars.drop(columns=["date", "ticker"]).dtypes == "float64").all()
    assert bars.loc[bars["ticker"] == "SPY", "date"].max() == bars["date"].max() == REQUEST.end
    stored = chain(no_bars(), bars).rows
    last_days = stored.groupby("ticker")["date"].max().to_dict()
    again = source.bars(Request(REQUEST.start, REQUEST.end, REQUEST.tickers, False, last_days))
    assert len(again) and chain(stored, again).rows.empty
    membership = source.listing().membership[["ticker", "start", "end"]]
    assert membership.dtypes.tolist() == ["str", "datetime64[us]", "datetime64[us]"]


def test_a_folder_gives_its_side_tables_and_a_file_does_not(folder):
    source = folder(
        {
            "brk-b.csv": BARS,
            "README.txt": "My bars",
            "._brk-b.csv": "left by macOS",
            "Membership.TSV": "Symbol\tDate added\tDate removed\nBRK.B\t03/02/2010\t",
            "market_caps.csv": "date,ticker,Market Cap\n2024-01-31,BRK.B,$830B",
            "sectors.csv": "Symbol,GICS Sector\nBRK.B,Financials",
            "instruments.csv": "ticker,instrument_type,sector\nBRK.B,equity,\nSPY,fund,",
        },
        day_first=True,
    )
    listing = source.listing()
    assert set(source.bars(REQUEST)["ticker"]) == {"BRK-B"}
    assert listing.membership.iloc[0].tolist() == ["BRK-B", pd.Timestamp("2010-02-03"), pd.NaT]
    assert listing.market_caps["market_cap"].tolist() == [830e9]
    assert listing.sectors.to_numpy().tolist() == [["BRK-B", "Financials", "equity"], ["SPY", "", "fund"]]
    assert open_source(str(source.path / "brk-b.csv"), Settings()).listing().membership is None


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "zip"])
def test_packed_files_are_not_passed_over(folder, suffix):
    source = folder({"AAA.csv": BARS})
    pd.read_csv(io.StringIO(BARS)).to_csv(source.path / f"BRK.B.{suffix}", index=False)
    pd.DataFrame({"ticker": ["AAA"], "start": DAYS[0], "end": ""}).to_csv(source.path / f"members.{suffix}")
    assert source.bars(REQUEST)["ticker"].value_counts().to_dict() == {"AAA": 3, "BRK-B": 3}
    assert len(source.listing().membership) == 1


@pytest.mark.parametrize("place", ["bars", "bars.parquet", ""])
@pytest.mark.parametrize("keys", [["ticker"], ["date"], ["date", "ticker"]])
def test_partitioned_parquet(tmp_path, place, keys):
    bars = pd.read_csv(io.StringIO(BARS)).merge(pd.Series(["0700", "^NDX"], name="ticker"), how="cross")
    bars.to_parquet(tmp_path / place, partition_cols=keys)
    read = open_source(str(tmp_path), Settings()).bars(REQUEST)
    assert sorted(read[["date", "ticker"]].astype(str).to_numpy().tolist()) == [
        [day, ticker] for day in DAYS[:3] for ticker in ("0700", "^NDX")
    ]


@pytest.mark.parametrize("name", ["sp500_membership.csv", "membership (1).csv", "bars/membership.csv"])
def test_a_membership_table_is_not_overlooked(folder, name):
    source = folder({"bars/AAA.csv": BARS, name: "ticker,start,end\nAAA,2020-01-02,"})
    assert len(source.listing().membership) == 1


def test_actions_span_files_and_count_before_the_cut(folder):
    header = "date,ticker,open,high,low,close,volume,split\n"
    source = folder(
        {
            "bars/2024/january.csv": header + "2024-01-31,AAA,5,5,5,5,100,0",
            "bars/2024/february.csv": header + "2024-02-01,AAA,5,5,5,5,100,2",
        }
    )
    assert source.bars(REQUEST)["traded_close"].tolist() == [10]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.md": ""}, "no files of bars"),
        ({"membership.csv": "ticker,start,end\nAAA,2020-01-02,2019-01-02"}, "row 2.*ends before it starts"),
        ({"membership.csv": "ticker\nAAA"}, "no column for start, end"),
        ({"membership.csv": "", "membership.txt": ""}, "Keep one"),
    ],
)
def test_a_faulty_folder_is_refused(folder, files, message):
    source = folder(files)
    with pytest.raises(InputError, match=message):
        source.listing(), source.bars(REQUEST)


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("yaho", "no such file"),
        ("", "no such file"),
        ("simulated:0", "1 to 9999"),
        ("mine:Vendor", "would run"),
    ],
)
def test_an_unknown_source_is_never_replaced_by_another(location, message):
    with pytest.raises(InputError, match=message):
        open_source(location, Settings())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('kind = "vendor"', "", "has no kind"),
        ("return Listing(", "return (", r"listing\(\): returned DataFrame"),
        ("return pd.DataFrame(dict", "return (dict", r"bars\(\): gave dict"),
        (", volume=100", "", "no column volume"),
        ("close=5", "close='five'", "'five' is not a number"),
        ("close=5", "close=1 / 0", "failed with ZeroDivisionError"),
    ],
)
def test_a_users_class_is_held_to_the_contract(own, old, new, message):
    with pytest.raises(SourceError, match=f"my_vendor:Vendor.*{message}"):
        source = own(OWN.replace(old, new))
        source.listing(), source.bars(REQUEST)
