import numpy as np
import pandas as pd
import pytest

from forwardcheck.errors import InputError
from forwardcheck.market.findings import no_findings
from forwardcheck.market.panel import build_panel
from forwardcheck.market.settlements import current_tickers, no_settlements, read_settlements, settle
from forwardcheck.market.sources.base import PRICES
from tests.expectations.markets import DAYS, members, quiet_bars, rows, scale, settlements

HEADER = "date,ticker,kind,value,reason\n"


def read(tmp_path, text):
    (tmp_path / "settled.csv").write_text(text)
    return read_settlements(tmp_path / "settled.csv")


def test_every_kind_is_read_and_survives_parquet(tmp_path):
    table = read(
        tmp_path,
        HEADER + "2020-01-10,a,real,,known\n2020-01-06,A,Split,0.005,known\n2020-01-07,,closure,,known\n"
        "2020-01-08,NA,rename,0700,known\n2020-01-09,brk.b,delisting,$1.50,known\n2020-01-13,A,spinoff,12.50,known\n",
    )
    table.to_parquet(tmp_path / "settled.parquet")
    expected = settlements(
        (0, "A", "split", 0.005),
        (1, "", "closure", np.nan),
        (2, "NA", "rename", "0700"),
        (3, "BRK-B", "delisting", 1.5),
        (4, "A", "real", np.nan),
        (5, "A", "spinoff", 12.5),
    )
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "settled.parquet"), expected)


def test_unneeded_columns_and_rows_may_be_left_out(tmp_path):
    closure = read(tmp_path, "Date;Kind;Reason\n2020-01-06;closure;known\n")
    pd.testing.assert_frame_equal(closure, settlements((0, "", "closure", np.nan)))
    pd.testing.assert_frame_equal(read(tmp_path, HEADER), no_settlements())


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("A,merger,,x", "Use one of split"),
        ("A,split,2:1,x", "Write 2 for 2-for-1"),
        ("A,spinoff,25%,x", "what one share received"),
        ("A,spinoff,,x", "what one share received"),
        ("A,split,0,x", "Write 2 for 2-for-1"),
        ("A,split,,x", "Write 2 for 2-for-1"),
        (",split,2,x", "needs a ticker"),
        ("A,closure,,x", "ticker empty"),
        ("A,delisting,-1,x", "not a price"),
        ("A,rename,a,x", "new symbol"),
        ("A,real,2,x", "Leave it empty"),
        ("A,split,2,", "no reason"),
        ("A,split,2,x\n2020-01-06,A,split,2,y", "Keep one"),
    ],
)
def test_a_faulty_row_is_refused_with_its_place(tmp_path, row, message):
    with pytest.raises(InputError, match=rf"settled.csv: row \d.*{message}"):
        read(tmp_path, f"{HEADER}2020-01-06,{row}\n")


def test_a_split_restores_the_true_returns_and_leaves_its_input_alone():
    true, raw = quiet_bars("AB"), quiet_bars("AB")
    scale(raw, rows(raw, "A", 30, 59), 0.25, 4)
    before = raw.copy()
    settled = settle(raw, None, DAYS, settlements((30, "A", "split", 4)))[0].astype({"ticker": "str"})
    pd.testing.assert_frame_equal(
        settled[true.columns].sort_values(["ticker", "date"], ignore_index=True), true
    )
    pd.testing.assert_frame_equal(raw, before)


def test_a_renamed_company_carries_on_under_its_new_symbol():
    true = quiet_bars("A")
    renamed = true.assign(ticker="N")
    renamed[PRICES] *= 0.9  # pulled later, so adjusted for later dividends
    bars = pd.concat([true[rows(true, "A", 0, 29)], renamed], ignore_index=True)
    rename = settlements((30, "A", "rename", "N"))
    bars, membership, days = settle(bars, members(("A", 0, 30), ("N", 30, None)), DAYS[:60], rename)
    panel = build_panel(bars, days, no_findings(), membership)
    assert panel.tickers.tolist() == ["N"]
    assert panel.member.all(axis=None)
    assert panel.close["N"].tolist() == pytest.approx(true["close"].tolist())


def test_tickers_follow_renames_but_a_reused_symbol_does_not():
    renames = settlements((20, "B", "rename", "C"), (10, "A", "rename", "B"))
    tickers = current_tickers(pd.Series(list("AABZ")), pd.Series(DAYS[[5, 15, 15, 5]]), renames)
    assert tickers.tolist() == list("CACZ")
