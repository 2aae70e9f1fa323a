import io

import numpy as np
import pandas as pd
import pytest

from forwardcheck.errors import InputError
from forwardcheck.market.chain import chain
from forwardcheck.market.sources.layouts import read_bars
from forwardcheck.market.stored import no_bars

HEADER = "Date,Open,High,Low,Close,Volume"
ONE_BAR = f"{HEADER}\n2024-01-31,10,12,9,11,1500\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="ACME.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_bars([tmp_path / name])

    return read


def flat(extra, *rows):
    """A file of consecutive days from rows of close, volume and the `extra` columns."""
    lines = [
        f"2024-01-{15 + day},{close},{close},{close},{close},{','.join(map(str, rest))}"
        for day, (close, *rest) in enumerate(rows)
    ]
    return "\n".join([f"{HEADER},{extra}", *lines])


def returns(bars):
    return chain(no_bars(), bars).rows["close"].pct_change().tolist()[1:]


@pytest.mark.parametrize(
    "content",
    [
        ONE_BAR,
        '"Date","Price","Open","High","Low","Vol.","Change %"\n"01/31/2024","11","10","12","9","1.5K","1%"',
        'date,Close/Last,volume,open,high,low\n16:00,1,1,1,1,1\n2024/01/31,$11,"1,500",$10,$12,$9',
        "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>\nACME.US,D,20240131,000000,10,12,9,11,1500",
        "Price,Close,High,Low,Open,Volume\nTicker,ACME,ACME,ACME,ACME,ACME\nDate,,,,,\n2024-01-31,11,12,9,10,1500",
        ",1. open,2. high,3. low,4. close,5. volume\n2024-01-31,10,12,9,11,1500",
        "Security,ACME US Equity\n\nDates,PX_OPEN,PX_HIGH,PX_LOW,PX_LAST,PX_VOLUME\n1/31/24,10,12,9,11,1500",
        "v,vw,o,c,h,l,t,n\n1500,10.5,10,11,12,9,1706677200000,7",
        "Name,Symbol,Date,Prev Close,Open Price,High Price,Low Price,Last Price,Close Price,Volume\n"
        "Acme Inc,acme,31-Jan-2024,8,10,12,9,11.5,11,1500",
    ],
)
def test_layouts_are_known_by_meaning(read, content):
    assert read(content).to_numpy().tolist() == [[pd.Timestamp("2024-01-31"), "ACME", 10, 12, 9, 11, 1500]]


@pytest.mark.parametrize(
    ("name", "ticker"),
    [
        ("aapl.us.txt", "AAPL"),
        ("aapl_us_d.csv", "AAPL"),
        ("AAPL Stock Price History (1).csv", "AAPL"),
        ("daily_BRK.B_2020.csv", "BRK-B"),
        ("0700.HK.csv", "0700.HK"),
        ("^NDX.csv", "^NDX"),
        ("DOW_OLD.csv", "DOW_OLD"),
        ("DATA.csv", "DATA"),
        ("T(1).csv", "T"),
        ("spy_adjusted.csv.csv", "SPY"),
        ("BATS_MSFT, 1D.csv", "MSFT"),
        ("Download Data - STOCK_US_XNAS_NVDA.csv", "NVDA"),
        ("aapl_daily_historical-data-07-01-2024.csv", "AAPL"),
        ("AAPL US Equity.csv", "AAPL"),
        ("AAPL/daily.csv", "AAPL"),
        ("AAPL/2024.csv", "AAPL"),
        ("TSE/2002.csv", "2002"),
        ("NYSE/EOD.csv", "EOD"),
    ],
)
def test_the_ticker_comes_from_the_file_name(read, name, ticker):
    assert read(ONE_BAR, name)["ticker"].tolist() == [ticker]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("levels", [["Price", "Ticker"], ["Ticker", "Price"]])
def test_tickers_side_by_side(tmp_path, levels, suffix):
    columns = pd.MultiIndex.from_product([HEADER.split(",")[1:], ["AAA", "BBB"]], names=["Price", "Ticker"])
    wide = pd.DataFrame(
        [[1.0, np.nan] * 5, [2.0, 3.0] * 5], pd.bdate_range("2024-01-30", periods=2, name="Date"), columns
    )
    path = tmp_path / f"download.{suffix}"
    getattr(wide.reorder_levels(levels, axis=1).sort_index(axis=1), f"to_{suffix.replace('xlsx', 'excel')}")(
        path
    )
    assert read_bars([path])[["ticker", "close"]].to_numpy().tolist() == [["AAA", 1], ["AAA", 2], ["BBB", 3]]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("levels", [["Price", "Ticker"], ["Ticker", "Price"]])
def test_tickers_side_by_side_are_not_taken_for_headings(tmp_path, levels, suffix):
    tickers = [*"OHLCVT", "DAY", "LOW", *(letter * 1000 for letter in "ABDEFGIJ")]
    columns = pd.MultiIndex.from_product([HEADER.split(",")[1:], tickers], names=["Price", "Ticker"])
    wide = pd.DataFrame(1.0, pd.bdate_range("2024-01-30", periods=2, name="Date"), columns)
    getattr(wide.reorder_levels(levels, axis=1), f"to_{suffix}")(path := tmp_path / f"download.{suffix}")
    assert read_bars([path])["ticker"].value_counts().to_dict() == dict.fromkeys(tickers, 2)


def test_a_sheet_is_not_passed_over_for_one_with_more_columns(tmp_path):
    bars = pd.read_csv(io.StringIO(ONE_BAR))
    with pd.ExcelWriter(tmp_path / "bars.xlsx") as book:
        bars.assign(ticker="AAA").to_excel(book, sheet_name="AAA")
        bars.assign(ticker="BBB", dividend=0).to_excel(book, sheet_name="BBB")
    with pytest.raises(InputError, match="sheets AAA and BBB both hold"):
        read_bars([tmp_path / "bars.xlsx"])


def stamped(stamps, tail=""):
    return "\n".join([HEADER + tail, *(f"{stamp},1,1,1,{row + 1},1" for row, stamp in enumerate(stamps))])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (stamped(pd.date_range("2024-01-31 09:30", periods=9, freq="min")), "minute or hourly"),
        (stamped([f"2024-01-31,09:3{minute}" for minute in range(9)]).replace("Date", "Date,Time"), "minute"),
        (stamped(pd.date_range("2024-01-01", periods=9, freq="W")), "weekly"),
        (stamped(pd.date_range("2024-01-01", periods=9, freq="BME")), "monthly"),
        (stamped(["2024-01-31"] * 9), "no ticker column"),
        ('{"Note": "Our standard rate limit is 25 requests per day."}', "rate limit is 25"),
        (f"Symbol:,OTHER\n{ONE_BAR}", "named for ACME but holds bars of OTHER"),
    ],
)
def test_what_is_not_daily_bars_of_that_ticker_is_refused(read, content, message):
    with pytest.raises(InputError, match=f"ACME.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize("heading", ["Adjusted Closing Price", "Adj. Price", "adj_last"])
def test_an_adjusted_close_is_not_overlooked(read, heading):
    assert returns(read(flat(heading, (100, 1, 50), (50, 1, 50)))) == [0]


def test_defects_are_left_in(read):
    bars = read(
        ONE_BAR + "2024-01-31,10,12,9,11,1500\n2024-02-01,0,0,0,0,0\n2024-02-02,null,null,null,null,null"
    )
    np.testing.assert_equal(bars["close"].tolist(), [11, 11, 0, np.nan])


def test_a_dividend_is_part_of_the_return_and_counts_once(read):
    content = flat("Dividend", (22.5, 1, 0), (22.24, 1, 0.22))
    bars = read(content + "\n" + content.splitlines()[-1])
    assert returns(bars) == pytest.approx([-0.0018], abs=5e-5)
    assert bars["traded_close"].isna().all()


@pytest.mark.parametrize(("heading", "name"), [("Split Factor", "split"), ("Dividend", "dividend")])
def test_an_action_carried_from_day_to_day_is_refused(read, heading, name):
    with pytest.raises(InputError, match=f"ACME has a {name} of 1.1 on each of 5 days to 2024-01-19"):
        read(flat(heading, *[(100, 1, 1.1)] * 6))


def test_splits_given_upside_down_are_refused(read):
    with pytest.raises(InputError, match=r"ACME has a split of 0\.25 .* new shares per old one"):
        read(flat("splitFactor", (100, 10, 1), (26, 40, 0.25)))


def test_an_adjustment_factor_needs_the_close_that_it_gives(read):
    with pytest.raises(InputError, match="has adj_factor, by which"):
        read(flat("adj_factor", (100, 10, 1), (98, 10, 1.02)))
    given = read(flat("adj_factor,adj_close", (100, 10, 1, 100), (98, 10, 1.02, 99.96)))
    assert returns(given) == pytest.approx([-0.0004])


def test_a_fund_may_accrue_a_dividend_every_day(read):
    assert returns(read(flat("Dividend", *[(100, 1, 0.02)] * 6))) == pytest.approx([0.0002] * 5)


def test_prices_that_yfinance_adjusted_are_not_adjusted_again(read):
    bars = read(flat("Dividends,Stock Splits", (22.28, 1, 0, 0), (22.24, 1, 0.22, 0)))
    assert returns(bars) == pytest.approx([22.24 / 22.28 - 1])
    assert "traded_close" not in bars


@pytest.mark.parametrize("ratio", [4, 1.05, 0.1])
def test_both_customs_for_splits_give_the_same_market(read, ratio):
    as_traded = read(flat("divCash,splitFactor", (100, 10, 0, 1), (101 / ratio, 10 * ratio, 0, ratio)))
    adjusted = read(
        flat("dividend,split", (100 / ratio, 10 * ratio, 0, 0), (101 / ratio, 10 * ratio, 0, ratio))
    )
    for bars in (as_traded, adjusted):
        stored = chain(no_bars(), bars).rows
        assert returns(bars) == pytest.approx([0.01])
        assert stored["traded_close"].tolist() == pytest.approx([100, 101 / ratio])
        assert stored["volume"][0] == pytest.approx(stored["volume"][1])
        assert stored["dollar_volume"].tolist() == pytest.approx([1000, 1010])


def test_later_actions_change_no_earlier_row(read):
    rows = [(100, 1, 0, 1), (99, 1, 1, 1), (50, 2, 0, 2), (48, 2, 2, 1), (480, 1, 0, 0.1)]
    whole = read(flat("dividend,split", *rows))
    for count in range(1, len(rows)):
        pd.testing.assert_frame_equal(
            read(flat("dividend,split", *rows[:count])), whole[:count], check_exact=True
        )


def test_real_exports(real_data):
    for path in (real_data / "formats").iterdir():
        if path.name.startswith("bad_") or "MINUTE" in path.name:
            with pytest.raises(InputError, match=r"a message or a page|holds bars of CDW|minute"):
                read_bars([path])
        else:
            bars = read_bars([path])
            assert len(bars) >= len(path.read_bytes().splitlines()) - 3
            assert bars.drop(columns=["listed_split", "rival"], errors="ignore").notna().all(axis=None)
            assert (bars["high"] >= bars["low"]).all()


def test_real_actions_give_yahoos_own_adjustment(real_data, tmp_path):
    vendor = pd.read_parquet(real_data / "us/with_actions.parquet")
    vendor.drop(columns="adj_close").to_parquet(tmp_path / "bars.parquet")
    bars = read_bars([tmp_path / "bars.parquet"])
    ours, theirs = (table.groupby("ticker")["adj_close"].pct_change() for table in (bars, vendor))
    assert (ours - theirs).abs().max() < 0.002  # Yahoo reinvests at the close before, not the one after
    traded = bars.set_index(["ticker", "date"])["traded_close"]
    assert traded["AAPL"]["2020-08-28":"2020-08-31"].tolist() == pytest.approx([499.23, 129.04], abs=0.005)


@pytest.mark.parametrize(
    "header",
    [
        "日期,股票代码,开盘,最高,最低,收盘,成交量",
        "Date,Code,O,H,L,C,Vo",
        "<DTYYYYMMDD>,<TICKER>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>",
        "DATE1,SYMBOL,OPEN_PRICE,HIGH_PRICE,LOW_PRICE,CLOSE_PRICE,TTL_TRD_QNTY",
        "TradDt,TckrSymb,OpnPric,HghPric,LwPric,ClsPric,TtlTradgVol",
        "Exchange Date,RIC,Open,High,Low,Close,Volume",
        "trade_date,ts_code,open,high,low,close,vol",
    ],
)
def test_headings_of_other_markets(read, header):
    bars = read(f"{header}\n20240131,0700,10,12,9,11,1500")
    assert bars.to_numpy().tolist() == [[pd.Timestamp("2024-01-31"), "0700", 10, 12, 9, 11, 1500]]


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        (["30,A,EQ", "30,A,W1", "31,A,BE", "31,B,N2"], "A A-W1 A B-N2"),
        (["30,A,X", "30,A,Y", "30,B,X"], "A-X A-Y B"),
    ],
)
def test_two_series_under_one_symbol_are_two_names(read, rows, names):
    lines = [f"2024-01-{row},1,1,1,1,1" for row in rows]
    bars = read("\n".join(["date,symbol,series,open,high,low,close,volume", *lines]), "all.csv")
    assert " ".join(bars["ticker"]) == names


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize("shape", ["dates", "date and ticker", "ticker and date", "wide"])
@pytest.mark.parametrize("named", [True, False])
def test_a_frame_saved_with_its_index(tmp_path, zone, shape, named):
    days = pd.bdate_range("2024-01-30", periods=2, tz=zone, name="Date")
    columns = pd.MultiIndex.from_product([HEADER.split(",")[1:], ["A", "B"]], names=["Price", "Ticker"])
    wide = pd.DataFrame([[1.0, 2.0] * 5, [3.0, 4.0] * 5], days, columns)
    long = wide.stack()
    frame = {
        "dates": long.reset_index("Ticker"),
        "date and ticker": long,
        "ticker and date": long.swaplevel(),
    }.get(shape, wide)
    if not named:
        frame = frame.rename_axis(index=[None] * frame.index.nlevels, columns=[None] * frame.columns.nlevels)
    frame.to_parquet(tmp_path / "bars.parquet")
    bars = read_bars([tmp_path / "bars.parquet"]).sort_values("close")
    assert list(zip(bars["date"].dt.day, bars["ticker"], strict=True)) == [
        (30, "A"),
        (30, "B"),
        (31, "A"),
        (31, "B"),
    ]


def both_ways(folder, files):
    """The files read together, and one at a time."""
    paths = [folder / name for name in files]
    for path in paths:
        path.write_bytes(files[path.name].encode())
    return read_bars(paths), pd.concat([read_bars([path]) for path in paths], ignore_index=True)


@pytest.mark.parametrize(
    "last_rows",
    [
        "2024-01-30,20,20,20,20,5,1\r\n2024-01-31,10,10,10,10,10,2",
        "2024-01-31 00:00:00-05:00,null,,$3,1.5K,7,0\n\n",
        "31/01/2024,3,3,3,3,7,0\n01/02/2024,3,3,3,3,7,0\n",
        '2024-01-31,"3,5","3,5","3,5","3,5",7,0\n',
        "2024-01-31,3,3,3,3,7,0\nTotal,,,,,7,\n",
        "2024-01-30,3,3,3,3,7,0\r2024-01-31,3,3,3,3,7,0\n",
    ],
)
def test_files_read_together_give_what_each_gives_alone(tmp_path, last_rows):
    first_rows = "2024-01-30,10.125,12,9,11,1500,0\n2024-01-31,10,12,9,11,1500,1.1\n"
    rows = {"A.csv": first_rows, "B.csv": last_rows, "C.csv": first_rows}
    together, alone = both_ways(tmp_path, {name: f"{HEADER},Split\n{text}" for name, text in rows.items()})
    pd.testing.assert_frame_equal(together, alone)


def test_a_bad_cell_among_many_files_is_named_by_its_own_file_and_row(tmp_path):
    with pytest.raises(InputError, match=r"B\.csv: row 2, column High"):
        both_ways(tmp_path, {"A.csv": ONE_BAR, "B.csv": ONE_BAR.replace("12", "1x2")})
