import pandas as pd
import pytest

from forwardcheck.expectations.inspection import checked, read_source
from forwardcheck.expectations.trading_days import infer_calendar
from forwardcheck.market.calendar import Calendar
from forwardcheck.settings import Settings
from tests.expectations.markets import quiet_bars

WEEKDAYS = pd.bdate_range("2023-06-01", "2023-12-29", unit="us")
NEW_YORK = WEEKDAYS.drop(
    pd.to_datetime(["2023-06-19", "2023-07-04", "2023-09-04", "2023-11-23", "2023-12-25"])
)
LONDON = WEEKDAYS.drop(pd.to_datetime(["2023-08-28", "2023-12-25", "2023-12-26"]))
DHAKA = pd.bdate_range("2023-06-01", "2023-12-28", freq="C", weekmask="Sun Mon Tue Wed Thu", unit="us")
SATURDAY = pd.Timestamp("2023-08-12")


def bars_on(days, tickers):
    return quiet_bars(tickers, len(days)).assign(date=list(days) * len(tickers))


@pytest.mark.parametrize(
    ("days", "tickers", "name"),
    [
        (NEW_YORK, "AB", "XNYS"),
        (LONDON, ["A.L"], "XLON"),
        (LONDON, "AB", "XLON"),
        (WEEKDAYS, "AB", "observed"),
        (DHAKA, "ABCDE", "observed"),
    ],
)
def test_absent_days_and_a_stray_saturday_are_found_with_no_calendar_named(tmp_path, days, tickers, name):
    bars = bars_on(days[days.month != 10], tickers)
    pd.concat([bars, bars[:1].assign(date=SATURDAY)]).to_parquet(tmp_path / "bars.parquet")
    _, market = read_source(str(tmp_path / "bars.parquet"), None, Settings())
    found = checked(market, Settings()).findings.set_index("check")
    assert market.calendar.name == name
    assert found.loc["no_bars", "date"].tolist() == days[days.month == 10].tolist()
    assert found.drop("no_bars")[["date", "ticker"]].to_numpy().tolist() == [[SATURDAY, tickers[0]]]


def test_a_saturday_on_which_the_market_trades_is_a_session():
    days = LONDON.union([SATURDAY])
    assert infer_calendar(bars_on(days, "ABC")).days.tolist() == days.tolist()


@pytest.mark.parametrize("days", [[SATURDAY], [NEW_YORK[0]], pd.date_range("2023-06-01", periods=30)])
def test_a_single_day_and_a_market_that_never_closes_keep_their_days(days):
    bars = bars_on(days, "A")
    assert infer_calendar(bars).days.tolist() == Calendar().sessions(bars["date"]).tolist()
