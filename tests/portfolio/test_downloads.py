"""Brokers' downloads as they come, and files that contradict themselves."""

import openpyxl
import pandas as pd
import pytest

from forwardcheck.errors import InputError
from forwardcheck.portfolio.holdings import read_holdings, weigh
from forwardcheck.readers.cells import Spelling

BOOK = {"AAA": 0.45, "BBB": 0.3, "CASH": 0.25}
DOWNLOADS = {
    "accounts, each with a total and its own percentages": """Positions as of 03/02/2026

Joint ...1
Symbol,Qty,Mkt Val,% of Acct
AAA,9,$900,90%
Cash & Cash Investments,--,$100,10%
Account Total,--,"$1,000",--

IRA ...2
Symbol,Qty,Mkt Val,% of Acct
BBB,3,$600,60%
Cash & Cash Investments,--,$400,40%
Account Total,--,"$1,000",--""",
    "lots under their holding": """Account,Net Account Value
Mine,2000.00

Symbol,Quantity,Value $
AAA,9,900
  01/05/2023,4,400
  02/06/2024,5,500
BBB,3,600
  Lot 1,3,600
CASH,,500
TOTAL,,2000""",
    "a linked account and its summary": """Account Number,Symbol,Description,Current Value,% of Account,Type
7,,BROKERAGELINK,$1990,--,
8,USD***,US DOLLARS,$500,25%,Cash
8,AAA,A INC,$900,45%,Cash
8,BBB,B INC,$600,30%,Cash""",
    "an amount of shares": """Product,Amount,Local value,,Value in EUR,Ticker
A INC,9,USD,"990,00","900,00",AAA
B INC,3,USD,"660,00","600,00",BBB
CASH & CASH FUND & FTX CASH (EUR),,EUR,"500,00","500,00",""",
    "cash by its class and by its name": """Ticker,Name,Asset Class,Price,Market Value
AAA,A INC,Equity,100,900
BBB,B BILLS FUND,Cash,200,600
XQFUN,SHORT FUND,Money Market,1,300
--,BANK DEPOSIT PROGRAM,,1,200""",
    "trades below": """Account,Symbol,Shares,Total Value,
1,AAA,9,900,

2,BBB,3,600,
2,VMRXX,500,500,


Account,Trade Date,Transaction Type,Symbol,Shares,Share Price,Commission,Net Amount,
1,2026-01-05,Buy,AAA,1,100,0,-100,""",
    "cash in the titles": """Total cash:,500
Total value:,"2,000"

Holding Ticker,Owned quantity,Cur. val
AAA,9,900
BBB,3,600
Totals,,1500""",
    "an activity statement in another base currency": """Statement,Header,Field Name,Field Value
Net Asset Value,Header,Asset Class,Prior Total,Current Total
Net Asset Value,Data,Cash ,0,240
Net Asset Value,Data,Dividend Accruals,0,10
Net Asset Value,Data,Stock,0,750
Net Asset Value,Data,Total,0,1000
Open Positions,Header,DataDiscriminator,Asset Category,Currency,Symbol,Quantity,Mult,Value
Open Positions,Data,Summary,Stocks,USD,AAA,9,1,900
Open Positions,Data,Lot,Stocks,USD,AAA,9,,900
Open Positions,Data,Summary,Stocks,USD,BBB,3,1,600
Open Positions,Total,,Stocks,USD,,,,1500
Open Positions,Total,,Stocks,GBP,,,,750
Change in Dividend Accruals,Header,Asset Category,Currency,Symbol,Quantity
Change in Dividend Accruals,Data,Stocks,USD,AAA,9""",
    "spaces after commas": "Symbol, Security Name, Market Value\nAAA, A, 900\nBBB, B, 600\nCash, , 500",
    "an activity statement with a cash report": """CASH REPORT,HEADER,Currency Summary,Currency,Total
Cash Report,Data,Starting Cash,Base Currency Summary,70
Cash Report,Data,Ending Cash,Base Currency Summary,500
Open Positions,Header,Currency,Symbol,Quantity,Value
Open Positions,Data,USD,AAA,9,900
Open Positions,Data,USD,BBB,3,600""",
    "its own rates": "Symbol,Currency,Value,FXRateToBase\nAAA,USD,900,1\nBBB,USD,600,1\nCash,EUR,400,1.25",
    "subtotals": """Sector,Symbol,Value
Food,AAA,900
Food Total,,900
Oil,BBB,600
Oil Total,,600
,Cash,500
Grand Total,,2000""",
    "rounded percentages": "ticker,value,weight\nAAA,900,45\nBBB,600,30\nCash,500,",
}


@pytest.fixture
def weighed(tmp_path):
    def read(text, spelling=None):
        (path := tmp_path / "holdings.csv").write_text(text, "utf-8")
        return weigh(read_holdings(path, spelling or Spelling()), pd.Series({"AAA": 100.0, "BBB": 200.0}))[0]

    return read


@pytest.mark.parametrize("text", DOWNLOADS.values(), ids=DOWNLOADS)
def test_a_download_is_read_as_it_comes(weighed, text):
    table = weighed(text)
    assert table["weight"].to_dict() == pytest.approx(BOOK) and table["unscored"].isna().all()


def test_what_is_no_share_keeps_its_weight_and_gets_a_reason(weighed):
    table = weighed(
        "Ticker,Company,Asset Class,Coupon (%),Quantity,Mult,Value\n"
        "AAA,A,Equity,,5,1,500\nAAA,A,Fixed Income,4.5,2,1,200\nAAA,A,OPT,,1,100,100\n"
        "ZZH7,Z,Futures,,1,50,90000\n,Private round B,Equity,,1,1,200"
    )
    expected = {"AAA": 0.5, "AAA BOND": 0.2, "AAA OPTION": 0.1, "ZZH7 FUTURE": 0, "PRIVATE ROUND B": 0.2}
    assert table["weight"].to_dict() == expected
    assert list(table.index[table["unscored"].isna()]) == ["AAA"]


def test_a_plans_funds_count_although_they_have_no_symbols(weighed):
    text = "Symbol,Shares,Total Value\nAAA,6,600\n\nPlan,Fund Name,Shares,Total Value\nMine,Target 2055,8,400"
    assert weighed(text)["weight"].to_dict() == {"AAA": 0.6, "TARGET 2055": 0.4}


def test_a_workbooks_trades_are_left_out(tmp_path):
    book = openpyxl.Workbook()
    tabs = {
        "Orders": [["Symbol", "Action", "Qty"], ["AAA", "Sell", 5]],
        "Now": [["Symbol", "Value"], ["BBB", 7]],
    }
    for name, rows in tabs.items():
        tab = book.create_sheet(name)
        for row in rows:
            tab.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert read_holdings(path).symbols("XNYS") == ["BBB"]


def test_unknown_headings_are_explained_by_the_columns_setting(weighed):
    text = "Papier;Stück;Amount\nAAA;6;1\nBBB;2;1"
    with pytest.raises(InputError, match="columns = "):
        weighed(text)
    spelling = Spelling(columns=(("Papier", "ticker"), ("Stück", "shares"), ("Amount", "account")))
    assert weighed(text, spelling)["weight"].to_dict() == {"AAA": 0.6, "BBB": 0.4}


@pytest.mark.parametrize(
    "text",
    [
        "Instrument,Trans Code,Quantity,Amount\nAAA,Buy,5,($500)\n,ACH,,$900",
        "Ticker,Action,No. of shares\nAAA,Market buy,5\nAAA,Market sell,5",
        "Symbol,Current Price,Quantity,Transaction Type\nAAA,100,5,BUY\nAAA,100,5,SELL",
        "Date,Action,Symbol,Amount\n2026-01-05,Cash Dividend,AAA,$5",
        "date,ticker,side,qty\n2026-01-05,AAA,buy,5",
        "date,ticker,shares\n2026-01-05,AAA,5\n2026-02-05,BBB,-2",
        "Symbol,Quantity,Date Sold,Proceeds\nAAA,5,2026-01-05,500",
    ],
)
def test_trades_are_never_read_as_holdings(weighed, text):
    with pytest.raises(InputError, match="is a list of trades"):
        weighed(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ticker,value\nAAA,600\nBBB,400\nTotal,1200", "row 4 gives a total of 1,200.00.*add up to 1,000.00"),
        (
            "ticker,value\nAAA,600\n\nAAA,600\nBBB,400\nTotal,1000",
            r"In doubt: row 2 \(AAA\), row 4 \(AAA\)\.",
        ),
        ("ticker,weight\nAAA,50%\nBBB,30%\nTotal,100%", "row 4 gives a total"),
        ("Account value: $1500\nticker,value\nAAA,600\nBBB,400", "row 1 gives a total of 1,500.00"),
        ("ticker,value,weight\nAAA,600,6%\nBBB,400,4%", "does not agree with the values"),
        ("ticker,value,weight\nAAA,600,60%\nBBB,4000,40%", "does not agree with the values"),
        ("ticker,value,weight\nAAA,600,60\nBBB,400,40\nCCC,700,", r"In doubt: row 4 \(CCC\)\."),
        ("account,ticker,weight\n1,AAA,100%\n2,BBB,100%", "each sum to 100%"),
        ("ticker,shares,value\nAAA,6,600\nBBB,2,400\nStocks held,8,1000", "Remove subtotals"),
        ("ticker,value\nAAA,600\nLot 1,100", "lots do not add up"),
        ("ticker,amount,price\nAAA,6,100", "could be money or a number of shares"),
        ("2026-01-30\nticker,value\nAAA,6\n\n2026-02-27\nticker,value\nAAA,7", "Keep one day's"),
        ("ticker,value\nAAA,600\n\nBank,Kind,Saved\nMine,Time deposit,400", "row 4 starts another table"),
        ("ticker,value\n" + "AAA,1\n" * 100_000, "over the limit"),
    ],
    ids=lambda text: text[:40],
)
def test_a_file_that_contradicts_our_reading_is_refused(weighed, text, message):
    with pytest.raises(InputError, match=message):
        weighed(text)
