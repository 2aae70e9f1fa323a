import pandas as pd
import pytest

from forwardcheck.errors import InputError
from forwardcheck.market.sources.base import Request
from forwardcheck.market.sources.folder import FolderSource

DAY = pd.Timestamp("2024-01-31")


def source(folder, place="Series", **files):
    (folder / place).mkdir(parents=True)
    (folder / "bars").mkdir(exist_ok=True)
    (folder / "bars" / "A.csv").write_text("date,open,high,low,close,volume\n2024-01-31,1,1,1,1,1")
    for name, content in files.items():
        (folder / place / f"{name}.csv").write_text(content)
    return FolderSource(folder)


@pytest.mark.parametrize("place", ["Series", "bars/series"])
def test_each_file_is_a_series_and_none_is_bars(tmp_path, place):
    folder = source(
        tmp_path,
        place,
        rate="observation_date,DGS10\n2024-01-30,.\n2024-01-31,4.5\n2024-02-01,\n",
        VIX="Provided as is\nDATE,OPEN,HIGH,LOW,CLOSE\n01/31/2024,13,15,12,14\n01/31/2024,13,15,12,14\n",
        short="Symbol;Date;Days to cover\nbrk.b;2024-01-31;2,5\n",
    )
    assert folder.listing().series.to_numpy().tolist() == [
        ["VIX", DAY, "", 14],
        ["rate", DAY, "", 4.5],
        ["short", DAY, "BRK-B", 2.5],
    ]
    assert folder.bars(Request(DAY, DAY))["ticker"].tolist() == ["A"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("date,value\n2024-01-31,1\n2024-01-31,2", "row 3.*a second value"),
        ("date,bid,ask\n2024-01-31,1,2", "no column for value among 'date, bid, ask'"),
    ],
)
def test_an_ambiguous_series_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=f"x.csv: {message}"):
        source(tmp_path, x=content).listing()
