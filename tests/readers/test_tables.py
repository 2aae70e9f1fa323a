import datetime as dt
import gzip
import time
import tomllib
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forwardcheck.errors import InputError
from forwardcheck.readers import sheets
from forwardcheck.readers.tables import DATE, TICKER, Column, Spelling, read_table

PRICE = Column("price", "number", ("last",))
COLUMNS = [DATE, TICKER, PRICE]
PLAIN = "date,ticker,price\n2024-01-30,AAA,1234.5\n2024-01-31,BBB,7\n"


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS, encoding="utf-8", **spelling):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode(encoding))
        return read_table(path, columns, Spelling(**spelling)).reset_index(drop=True)

    return read


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " "),
        PLAIN.replace(",", ", "),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", ",\r\n\r\n"),
        "sep=,\nMy prices\nDate:,2024-02-01\n\n" + PLAIN + ",,\nTotal,,1241.5\nDownloaded on 1 Feb 2024\n",
        PLAIN.replace("price\n", "price\n,,USD\n"),
        PLAIN.replace("\n2024-01-31", "\ndate,ticker,price\n2024-01-31"),
        'Last (USD),Note,SYMBOL ,Trade_Date\n"$1,234.50","a\nb", aaa,"Jan 30, 2024"\n7,,bbb,31-Jan-24',
        "date;ticker;price\n30.01.2024;AAA;1.234,5 €\n31.01.2024;BBB;7\n",
    ],
)
def test_a_table_is_the_same_however_it_was_saved(read, content):
    pd.testing.assert_frame_equal(read(content), read(PLAIN))
    assert read(PLAIN)["price"].tolist() == [1234.5, 7]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    table = read(
        "ticker,price,name\nAAA,£5.25,Société Générale\n", [TICKER, PRICE, Column("name", "text")], encoding
    )
    assert table.iloc[0].tolist() == ["AAA", 5.25, "Société Générale"]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("39.48M", 39_480_000),
        ("(123)", -123),
        ("($1,200.50)", -1200.5),
        ("-$5", -5),
        ("1,23,456", 123_456),
        ("1\u00a0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("0,125", 0.125),
        ("1,000", 1000),
        ("2.5%", 0.025),
        ("1.5E+3", 1500),
        ("#DIV/0!", np.nan),
        ("n/a", np.nan),
    ],
)
def test_numbers(read, cell, value):
    np.testing.assert_equal(read(f'ticker,price\nAAA,"{cell}"', [TICKER, PRICE])["price"].tolist(), [value])


@pytest.mark.parametrize(
    ("unit", "value"), [("$000", 2e3), ("'000s", 2e3), ("in millions", 2e6), ("USD bn", 2e9), ("USD", 2)]
)
def test_a_headings_unit_scales_cells_without_their_own(read, unit, value):
    assert read(f"ticker,Price ({unit})\nAAA,2\nBBB,3M", [TICKER, PRICE])["price"].tolist() == [value, 3e6]


def test_year_ends_with_short_years_are_not_taken_for_days(read):
    table = read("date,x\n31/12/21,1\n31/12/22,1\n31/12/23,1", [DATE])
    assert table["date"].dt.year.tolist() == [2021, 2022, 2023]


@pytest.fixture(params=["Pacific/Honolulu", "Asia/Tokyo"])
def host_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def test_every_spelling_of_a_day_is_the_exchanges_own_date(read, host_zone):
    spellings = [
        *["2024/1/31", "20240131", "45322", "1/31/24", "31 January 2024", "1706659200", "1706677200000"],
        *["2024-01-31 00:00:00-05:00", "2024-01-31T00:00:00+09:00", "2024-01-31T05:00:00.000Z"],
        "01/31/2024 4:00 PM",
    ]
    assert set(read("\n".join(["date,x", *(f"{day},1" for day in spellings)]), [DATE])["date"]) == {
        pd.Timestamp("2024-01-31")
    }


@pytest.mark.parametrize(
    ("zone", "hour"), [("Asia/Tokyo", 0), ("America/New_York", 0), ("America/New_York", 16)]
)
def test_stamps_written_in_utc_keep_their_trading_day(read, zone, hour):
    days = pd.bdate_range("2024-03-04", periods=10)
    stamps = (days + pd.Timedelta(hours=hour)).tz_localize(zone).tz_convert("UTC")
    assert read(pd.DataFrame({"date": stamps, "x": 1}).to_csv(), [DATE])["date"].tolist() == days.tolist()


def test_tickers_stay_text_in_one_spelling(read):
    typed = [
        "NA",
        "NULL",
        "true",
        "0700",
        "BRK.B",
        "brk/b",
        "BRK-B.US",
        "OLYMPIC ",
        "VOD.L",
        "7203.T",
        "BT.A.L",
    ]
    table = read("\n".join(["ticker,price", *(f"{ticker},1" for ticker in typed)]), [TICKER, PRICE])
    assert " ".join(table["ticker"]) == "NA NULL TRUE 0700 BRK-B BRK-B BRK-B OLYMPIC VOD.L 7203.T BT-A.L"


@pytest.mark.parametrize("typed", ["BRK/B US Equity", "BRK/B UN Equity", "BRK/B US", "NYSE:BRK.B", "BRKB"])
def test_a_us_listing_is_known_in_each_terminals_spelling(read, typed):
    assert read(f"ticker,price\n{typed},1", [TICKER, PRICE])["ticker"].tolist() == ["BRK-B"]


def test_settings_settle_only_what_the_file_leaves_open(read):
    unclear = "date;ticker;price\n03/04/2024;AAA;1.234\n"
    with pytest.raises(InputError, match=r"table.csv: row 2, column price: '1.234'.*Set decimal_comma"):
        read(unclear, day_first=True)
    with pytest.raises(InputError, match=r"table.csv: row 2, column date: '03/04/2024'.*Set day_first"):
        read(unclear, decimal_comma=True)
    assert read(unclear, day_first=True, decimal_comma=True).iloc[0].tolist() == [
        pd.Timestamp("2024-04-03"),
        "AAA",
        1234,
    ]
    clear = read(unclear + "03/13/2024;AAA;1.5\n", day_first=True, decimal_comma=True)
    assert clear.iloc[0].tolist() == [pd.Timestamp("2024-03-04"), "AAA", 1.234]


def test_one_date_column_settles_the_order_of_another(read):
    table = read("start,end\n31/01/1957,03/04/20\n", [Column("start", "date"), Column("end", "date")])
    assert table.iloc[0].tolist() == [pd.Timestamp("1957-01-31"), pd.Timestamp("2020-04-03")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("<html><body>Sign in</body></html>", "a message or a page"),
        ("Exceeded the daily hits limit", "no column for date, ticker, price.*daily hits limit"),
        (PLAIN + "2024-02-01,CCC,1,234.5\n", "row 4 has 4 cells"),
        (PLAIN + "\nAccount,Trade,Settled,Amount\n", "row 5 .*another table"),
        (PLAIN + "\n2024-02-01,CCC,about 5\n", "row 5, column price: 'about 5'"),
        (PLAIN + '2024-02-01,CCC,"1,5"\n', "'1,5' is not a number"),
        (PLAIN + '2024-02-01,"CCC,5\n2024-02-02,CCC,5\n', "quote that never closes"),
        (PLAIN + "Feb 2024,CCC,5\n", "is not a date"),
        (PLAIN + "2024-13-01,CCC,5\n", "is not a date"),
        ("date,ticker,price\n24/01/22,A,1\n24/01/23,A,1\n24/01/24,A,1", "seems to begin with its year"),
        ("date,ticker,price\nunknown,AAA,ten\n2024-01-30,BBB,1", "row 2, column price: 'ten'"),
        ("date,ticker,Price (%)\n2024-01-30,AAA,1", "no column for price"),
        (PLAIN + "2024-02-01,CCC,\u09e9\n", "row 4, column price.*is not a number"),
        (PLAIN + ",CCC,5\n", "gives no date"),
        (PLAIN + "13/01/2024,CCC,5\n01/14/2024,CCC,5\n", "another order"),
        ("date,ticker,price,Price\n2024-01-30,AAA,1,2\n", "two columns are headed price"),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.filterwarnings("error::DeprecationWarning:forwardcheck")
def test_typed_cells_of_workbooks_and_parquet(tmp_path):
    days = [dt.date(2024, 1, 30), dt.date(2024, 1, 31)]
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["my notes"]}).to_excel(book, sheet_name="Notes")
        cells = pd.DataFrame(
            {"Date": [days[0], "31/01/2024"], "Symbol": [7203, True], "Last": [1.234, "2,5"]}
        )
        cells.to_excel(book, sheet_name="Prices", startrow=2, startcol=1, index=False)
    zoned = pd.DatetimeIndex(days, name="date").tz_localize("Asia/Tokyo")
    typed = pd.DataFrame(
        {"ticker": pd.Categorical(["7203", "TRUE"]), "price": [Decimal("1.234"), Decimal("2.5")]}, zoned
    )
    typed.to_parquet(tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        assert read_table(tmp_path / name, COLUMNS).to_dict("list") == {
            "date": [pd.Timestamp(day) for day in days],
            "ticker": ["7203", "TRUE"],
            "price": [1.234, 2.5],
        }


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz", "t.zip"])
def test_a_damaged_or_absent_file_is_named(tmp_path, name):
    for _ in range(2):
        with pytest.raises(InputError, match=f"{name}: cannot be read"):
            read_table(tmp_path / name, COLUMNS)
        (tmp_path / name).write_text("cut short")


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(sheets.MAX_BYTES + 10**6)
    with pytest.raises(InputError, match="2,001 MB is over the limit of 2,000 MB"):
        read_table(tmp_path / "huge.csv", COLUMNS)


def test_the_limit_holds_for_what_a_file_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_BYTES", 1000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(PLAIN.encode() * 100))
    with pytest.raises(InputError, match="unpacks to over"):
        read_table(tmp_path / "t.csv.gz", COLUMNS)


def test_an_archive_of_several_tables_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("a.csv", PLAIN)
        archive.writestr("b.csv", PLAIN)
    with pytest.raises(InputError, match=r"holds 2 files\. Unpack it"):
        read_table(tmp_path / "t.zip", COLUMNS)


@given(
    rows=st.lists(
        st.tuples(
            st.dates(dt.date(1960, 1, 1), dt.date(2060, 1, 1)),
            st.from_regex(r"[A-Z0-9]{1,4}", fullmatch=True),
            st.integers(-(10**11), 10**11).map(lambda thousandths: thousandths / 1000),
        ),
        min_size=1,
        max_size=12,
    ),
    separator=st.sampled_from(",;\t|"),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%b %d, %Y"]),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    order=st.permutations(["date", "ticker", "price"]),
)
def test_any_spelling_reads_back_exactly(tmp_path_factory, rows, separator, dates, marks, order):
    spelled = [
        (day.strftime(dates), ticker, f"{price:,.3f}".translate(str.maketrans(",.", marks)))
        for day, ticker, price in rows
    ]
    path = tmp_path_factory.mktemp("spelled") / "table.csv"
    pd.DataFrame(spelled, columns=["date", "ticker", "price"])[order].to_csv(path, sep=separator, index=False)
    table = read_table(path, COLUMNS, Spelling(dates.startswith("%d"), marks[1] == ","))
    assert list(zip(table["date"].dt.date, table["ticker"], table["price"], strict=True)) == rows


def test_a_first_row_of_round_numbers_is_not_taken_for_units(read):
    table = read(
        "ticker,price,shares\n,USD,000s\nAAA,1000,1000\n", [TICKER, PRICE, Column("shares", "number")]
    )
    assert table.to_numpy().tolist() == [["AAA", 1000, 1000]]


@pytest.mark.parametrize("time", ["14:30:00+06:00", "15:00:00", "16:00", "13:00:00+03:00", "20:00:00+03:00"])
def test_a_sunday_to_thursday_market_stamped_at_its_close_keeps_its_dates(read, time):
    days = pd.bdate_range("2024-03-03", periods=10, freq="C", weekmask="Sun Mon Tue Wed Thu")
    content = "\n".join(["date,x", *(f"{day:%Y-%m-%d} {time},1" for day in days)])
    assert read(content, [DATE])["date"].tolist() == days.tolist()


def test_a_refusal_lists_the_headings_and_its_line_reads_the_file(tmp_path):
    (path := tmp_path / "t.csv").write_text("Date;Symbol;Kurs ($000)\n2024-01-30;AAA;1,5\n", encoding="utf-8")
    with pytest.raises(InputError, match="among 'Date, Symbol, Kurs") as refusal:
        read_table(path, [DATE, TICKER, PRICE])
    mapped = tomllib.loads(str(refusal.value).partition("forwardcheck.toml: ")[2])["columns"]
    table = read_table(path, [DATE, TICKER, PRICE], Spelling(columns=tuple(mapped.items())))
    assert table["price"].tolist() == [1500]


def test_mapped_headings_win_and_those_of_other_tables_are_passed_over(tmp_path):
    header = "Päivä;Osake;Price;Kurssi\n"
    (path := tmp_path / "t.csv").write_text(
        f"Kurssit\n{header}2024-01-30;AAA;1;2\n{header}", encoding="utf-8"
    )
    mapped = {"päivä": "date", "Osake": "ticker", "KURSSI": "price", "Price": "weight"}
    table = read_table(path, [DATE, TICKER, PRICE], Spelling(columns=tuple(mapped.items())))
    assert table.to_numpy().tolist() == [[pd.Timestamp("2024-01-30"), "AAA", 2]]
    path.write_text("Päivä;Osake;Kurssi\n2024-01-30;AAA;2", encoding="utf-8")
    with pytest.raises(InputError, match=r"among 'Päivä, Osake, Kurssi'.*its heading for date"):
        read_table(path, [DATE, TICKER, PRICE])


def test_a_total_row_that_sums_the_dates_is_no_row(read):
    table = read(
        "ticker,date,price\nTOTAL,20240130,1\nAAA,20240131,2\nTotal,40480261,3", [DATE, TICKER, PRICE]
    )
    assert table["ticker"].tolist() == ["TOTAL", "AAA"]


def test_a_short_file_of_utf_8_is_not_taken_for_windows_1252(read):
    assert read("ticker,price\nHAL,₹600\nTCS,₹400\n", [TICKER, PRICE])["price"].tolist() == [600, 400]
