import openpyxl
import pandas as pd
import pytest

from forwardcheck.errors import InputError
from forwardcheck.portfolio.holdings import read_holdings, weigh

PRICES = pd.Series({"AAA": 10.0, "BBB": 20.0})


@pytest.fixture
def weighed(tmp_path):
    def read(text):
        (path := tmp_path / "holdings.csv").write_text(text, "utf-8")
        table, notes = weigh(read_holdings(path), PRICES)
        return table["weight"].to_dict(), " ".join(notes)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "ticker,weight\nAAA,0.6\nBBB,0.4",
        "Ticker,Weight\nAAA,60\nBBB,40",
        "Ticker,Weight (%)\naaa,60%\nbbb ,40%",
        "Symbol,% of Portfolio\nAAA,60.0\nBBB,40.0\nTotal,100",
        "Symbol;Market Value\nAAA;6.000,00 €\nBBB;4.000,00 €",
        'My account\n\nSymbol,Qty,Mkt Val (Market Value)\nAAA,1,"$6,000"\nBBB,1,"$4,000"\nTotal,,"$10,000"',
        "ticker,value\nAAA,6000\nBBB,4000\n,10000",
        "ticker,value\nAAA,6000\nBBB,4000\nSum,10000",
        "ticker,value\nEquities,\nAAA,1000\nBBB,4000\nAAA,5000\nPrices may be delayed.",
        "ticker,value\nAAA,6000\nBBB,4000\nCCC,0",
        "ticker,value\nBonds,\nAAA,6000\nBBB,4000\nEquities Total,10000\nCash,",
        "Holding,Ticker,Weight\nA Inc,AAA,60\nB Inc,BBB,40",
        "ticker,shares\nAAA,600\nBBB,200",
        "ticker,shares\nAAA,\uff16\uff10\uff10\nBBB,200",
        "ticker,shares,price\nAAA,600,3\nBBB,200,99",
        "ticker,shares,value\nAAA,600,\nBBB,,4000",
        "ticker,shares,price\nAAA,600,\nBBB,200,\nCCC,0,",
    ],
)
def test_one_portfolio_in_many_spellings(weighed, text):
    assert weighed(text) == (pytest.approx({"AAA": 0.6, "BBB": 0.4}), "")


@pytest.mark.parametrize(
    "line",
    [
        "CASH,,",
        "$CASH,,",
        "USD,,",
        "SPAXX**,Money market,",
        "Cash & Cash Investments,--,--",
        ",Cash,",
        "--,Cash balance,",
    ],
)
def test_cash_counts_in_the_whole(weighed, line):
    weights, _ = weighed(f"Symbol,Description,Quantity,Value\nAAA,A Inc,1,750\n{line},250")
    assert weights == {"AAA": 0.75, "CASH": 0.25}


@pytest.mark.parametrize(
    "text",
    [
        "ticker,value\nAAA,1300\nBBB,(300)",
        "ticker,shares\nAAA,130\nBBB,-15",
        "ticker,shares,value\nAAA,130,1300\nBBB,-15,300",
        "ticker,side,value\nAAA,Long,1300\nBBB,Short,300",
        "ticker,position,value\nAAA,long,1300\nBBB,short,300",
        "ticker,weight\nAAA,130\nBBB,-30",
    ],
)
def test_shorts_are_negative(weighed, text):
    assert weighed(text)[0] == pytest.approx({"AAA": 1.3, "BBB": -0.3})


def test_a_hedged_book_without_its_cash_is_weighed_by_gross_value(weighed):
    weights, note = weighed("ticker,value\nAAA,500\nBBB,-500")
    assert weights == {"AAA": 0.5, "BBB": -0.5} and "shares of the gross" in note


@pytest.mark.parametrize(("second", "cash"), [("30", 0.2), ("70", -0.2)])
def test_weights_are_never_rescaled_to_one(weighed, second, cash):
    weights, note = weighed(f"ticker,weight\nAAA,50\nBBB,{second}")
    assert weights == pytest.approx({"AAA": 0.5, "BBB": 0.5 - cash, "CASH": cash})
    assert f"sum to {1 - cash:.1%}" in note


def test_a_holding_without_a_symbol_or_a_price_is_kept(weighed):
    assert weighed("ticker,name,value\nAAA,,600\n,Treasury 2030,400")[0] == {"AAA": 0.6, "TREASURY 2030": 0.4}
    assert weighed("ticker,shares,price\nAAA,60,\nCCC,10,40")[0] == {"AAA": 0.6, "CCC": 0.4}
    assert pd.isna(weighed("ticker,shares\nAAA,60\nCCC,10")[0]["CCC"])
    assert pd.isna(weighed("ticker,shares\nAAA,60\nCCC,")[0]["CCC"])
    assert pd.isna(weighed("ticker,shares,price\nAAA,60,10\nVOD.L,10,70")[0]["VOD.L"])


def test_a_sheet_holds_percentages_as_fractions_whatever_its_heading(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Holdings"], [], ["Ticker", "Weight (%)"], ["AAA", 0.6], ["BRK.B", 0.4], ["Total", 1]]:
        book.active.append(row)
    book.save(path := tmp_path / "holdings.xlsx")
    assert weigh(read_holdings(path), PRICES)[0]["weight"].to_dict() == {"AAA": 0.6, "BRK-B": 0.4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ticker\nAAA\nBBB", "lists no amounts"),
        ("ticker,weight\nAAA,1\nBBB,1\nCCC,1", "sums to 3, which is near neither 1 nor 100"),
        ("ticker,weight\nAAA,6000\nBBB,4000", "head the column value or shares"),
        ("ticker,weight\nAAA,60%\nBBB,40", "row 3, column weight: '40' lacks the %"),
        ("ticker,value\nAAA,$600\nBBB,€400", "in one currency"),
        ("ticker,value,currency\nAAA,600,USD\nBBB,400,JPY", "JPY and USD"),
        ("ticker,value\nAAA,600\nBBB,400\n,77", "row 4.*names no holding"),
        ("ticker,value\nAAA,inf", "has an infinite value"),
        ("ticker,shares\nCCC,5", "No holding has a known value"),
    ],
)
def test_what_could_be_misread_is_refused(weighed, text, message):
    with pytest.raises(InputError, match=message):
        weighed(text)
