from datetime import datetime

import pandas as pd
import pytest

from forwardcheck import clock
from forwardcheck.errors import InputError
from forwardcheck.market.calendar import Calendar

NEW_YORK = Calendar("XNYS")


@pytest.mark.parametrize(
    ("moment", "day"),
    [
        ("2024-07-09T11:00-04:00", "2024-07-08"),
        ("2024-07-09T16:10-04:00", "2024-07-08"),
        ("2024-07-09T16:30-04:00", "2024-07-09"),
        ("2024-07-03T14:00-04:00", "2024-07-03"),  # an early close
        ("2025-01-09T20:00-05:00", "2025-01-08"),  # a day of mourning
    ],
)
def test_a_bar_counts_once_its_close_has_settled(moment, day):
    assert NEW_YORK.last_finished(datetime.fromisoformat(moment)) == pd.Timestamp(day)


def test_the_next_open_skips_holidays():
    assert NEW_YORK.next_open(pd.DatetimeIndex(["2024-07-03"]))[0] == pd.Timestamp(
        "2024-07-05 13:30", tz="UTC"
    )
    assert NEW_YORK.overdue_at(pd.Timestamp("2024-07-03")) == pd.Timestamp("2024-07-08 13:30", tz="UTC")


def test_with_unknown_hours_a_day_finishes_too_late_to_be_live():
    day, observed = pd.Timestamp("2024-07-09"), Calendar()
    assert observed.last_finished(observed.next_open(pd.DatetimeIndex([day]))[0]) < day


def test_an_unknown_calendar_is_named():
    with pytest.raises(InputError, match="MOON is not a calendar"):
        Calendar("MOON").sessions([pd.Timestamp("2024-07-09")])


def test_a_calendar_whose_holidays_have_run_out_asks_for_an_upgrade(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat("2100-01-04T12:00Z"))
    shanghai = Calendar("XSHG")
    with pytest.raises(InputError, match="Upgrade exchange_calendars"):
        shanghai.overdue_at(shanghai.last_finished(clock.now()))
