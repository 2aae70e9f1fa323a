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
        "ticker,value\nAAA,6000\nBBB,4000\nSum,10000\nNet Liquidation Value,10000",
        "ticker,value\nAAA,6000\nTotal Consumer Discretionary and Staples,6000\nBBB,4000",
        "ticker,weight\nAAA,60\nBBB,40\nAll,100",
        "ticker,value,term\nAAA,USD 6000,Long\nBBB,$4000,Short",
        "ticker,Value ($000),shares\nAAA,6,\nBBB,,200",
        "ticker,Market Value (%),Market Value ($)\nAAA,50,6000\nBBB,50,4000",
        "Symbol,LevelOfDetail,Value\nAAA,SUMMARY,6000\nAAA,LOT,6000\nBBB,SUMMARY,4000",
        "Symbol,Security type(s),Sort by\n,All,Symbol\n\nSymbol,Value $\nAAA,6000\nBBB,4000",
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
        "CORE**,Deposit sweep,",
        "Total Cash,,",
        "Cash Total,,",
        "Cash,,,250\nTotal Cash,,",
        "SPAXX**,Money market,",
        "Cash & Cash Investments,--,--",
        ",Cash,",
        "--,Cash balance,",
    ],
)
def test_cash_counts_in_the_whole(weighed, line):
    weights, _ = weighed(f"Symbol,Description,Quantity,Value\nAAA,A Inc,1,750\n{line},250")
    assert weights == {"AAA": 0.75, "CASH": 0.25}


@pytest.mark.parametrize("cells", ["-$250.00,", ",-$250.00"])
def test_pending_activity_counts_under_either_heading(weighed, cells):
    weights, _ = weighed(
        f"Symbol,Last Price Change,Current Value\nAAA,+$1.00,$1250\nPending Activity,{cells}"
    )
    assert weights == {"AAA": 1.25, "CASH": -0.25}


@pytest.mark.parametrize(
    "text",
    [
        "ticker,value\nAAA,1300\nBBB,(300)",
        "ticker,shares\nAAA,130\nBBB,-15",
        "ticker,shares,value\nAAA,130,1300\nBBB,-15,300",
        "ticker,side,value\nAAA,Long,1300\nBBB,Short,300",
        "ticker,position,value\nAAA,long,1300\nBBB,short,300",
        "ticker,side,value\nAAA,Buy,1300\nBBB,Sell Short,300",
        "ticker,L/S,value\nAAA,L,1300\nBBB,S,300",
        "ticker,Type,value\nAAA,Margin,1300\nBBB,Short,300",
        "ticker,Position Type,shares\nAAA,Long,130\nBBB,Short,15",
        "ticker,value\nLONG,\nAAA,1300\nSHORT,\nBBB,-300",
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


def test_a_holding_is_not_taken_for_a_total(weighed):
    assert weighed("ticker,value\nAAA,500\nSUM,500")[0] == {"AAA": 0.5, "SUM": 0.5}
    assert weighed("ticker,value\nAAA,100\nBBB,100\nALL,200\nCCC,600")[0]["ALL"] == 0.2
    assert weighed("name,ticker,value\nA,AAA,600\nTotal Bond Market,,400")[0]["AAA"] == 0.6
    assert weighed("ticker,weight\nAaa,25\nBbb,25\nCcc,50")[0]["CCC"] == 0.5


def test_a_line_left_out_for_its_name_is_reported(tmp_path):
    (path := tmp_path / "holdings.csv").write_text("ticker,value\nAAA,600\nGrowth portfolio,600")
    assert read_holdings(path).notes == ["Left out as totals: GROWTH PORTFOLIO."]


def test_options_are_not_added_to_their_stock(weighed):
    assert weighed("ticker,Put/Call,value\nAAA,,600\nAAA,Put,400")[0] == {"AAA": 0.6, "AAA OPTION": 0.4}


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
        ("ticker,value\nAAA,USD 600\nBBB,CHF 400", "in one currency"),
        ("ticker,value\nAAA,$600\nBBB,HK$400", "in one currency"),
        ("CurrencyPrimary,Symbol,PositionValue\nUSD,AAA,600\nJPY,BBB,400", "JPY and USD"),
        ("ticker,shares\nAAA,60\nEUR,400", "row 3.*another currency"),
        ("ticker,shares,value\nAAA,5,€600\nBBB,5,", "row 3.*another currency"),
        ("ticker,shares,Value (EUR)\nAAA,5,600\nBBB,5,", "row 3.*another currency"),
        ("ticker,value\nAAA,60%\nBBB,30%", "Head that column weight"),
        ("ticker,value\nAAA,600\nBBB,400\nTechnology,1000\nCCC,70", "row 4.*Remove subtotals"),
        ("ticker,value\nEquities,1000\nAAA,600\nBBB,400", "row 2.*Remove subtotals"),
        ("ticker,value\nAAA,600\nShort positions,\nBBB,400", "row 3.*minus sign"),
        ("date,ticker,value\n2024-06-28,AAA,600\n2024-07-01,AAA,610", "row 3.*two dates"),
        ("ticker,value\nAAA,600\n\nticker,quantity,price,amount\nBBB,1,20,20", "rows 1 and 4 each head"),
        ("ticker,shares,value\nAAA,5,600\nBBB,5,400\n,10,400", "row 4.*names no holding"),
        ("ticker,value\nGrowth Total,600", "lists no amounts"),
        ("ticker,value\nLong,600\nAAA,600\nShort,400\nBBB,400", "row 4.*minus sign"),
        ("ticker,value", "lists no amounts"),
        ("ticker,value\nAAA,inf", "has an infinite value"),
        ("ticker,shares\nCCC,5", "No holding has a known value"),
    ],
)
def test_what_could_be_misread_is_refused(weighed, text, message):
    with pytest.raises(InputError, match=message):
        weighed(text)
