"""How a pull of many symbols paces itself, waits, resumes and reports."""

import logging
from dataclasses import replace

import pandas as pd
import pytest

from forwardcheck.errors import SourceError
from forwardcheck.market.settlements import no_settlements
from forwardcheck.market.sources.base import Request
from forwardcheck.market.sources.delivery import deliver
from tests.vendors import Reply, traded

DAYS = [f"{day:%F}" for day in pd.bdate_range("2023-12-01", "2024-02-02")]
CLOSES = {day: 50.0 + number for number, day in enumerate(DAYS)}
START, END = pd.Timestamp("2020-01-01"), pd.Timestamp("2024-01-31")
FIRST = Request(START, END)
BROKEN = Reply(500, "Internal Server Error")


@pytest.fixture
def members(index):
    def members(service, count, former=None, **options):
        names = [f"M{number:03}" for number in range(count)]
        index(dict.fromkeys(names) | (former or {}), **options)
        service.bars, service.today = dict.fromkeys(names, traded(CLOSES)), END
        return names

    return members


def daily(names, last="2024-01-30"):
    return replace(FIRST, stored=dict.fromkeys(names, pd.Timestamp(last)))


def noted(delivery):
    return dict(zip(delivery.notes["ticker"], delivery.notes["check"], strict=True))


def interrupt(service, request, after):
    """A rate limit that outlasts every wait."""
    service.limits = {after: 5000}
    with pytest.raises(SourceError, match=f"rate limit was reached. {after} of .* will go on from there"):
        service.source().bars(request)
    service.source().pace.sleep(5000)
    service.asked.clear()


def test_every_request_keeps_the_stated_pace_and_the_time_left_is_shown(service, members, caplog):
    members(service, 4)
    service.least_gap = 72
    caplog.set_level(logging.INFO, "forwardcheck")
    service.source(yahoo_per_hour=50, tiingo_per_hour=50).bars(FIRST)
    assert set(pd.Series(service.times).diff().dropna()) == {72}
    assert "asking for 4 symbols at 50 an hour, about 5 min left" in caplog.text
    assert "3 of 4 symbols, about " in caplog.text


def test_a_terminal_gets_a_bar_on_standard_error(tiingo, members, monkeypatch, capsys):
    members(tiingo, 4)
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    tiingo.limits = {2: 30}
    tiingo.source(tiingo_per_hour=30).bars(FIRST)
    shown = capsys.readouterr()
    assert "━" in shown.err and "2/4" in shown.err and "about 4 min left" in shown.err
    assert not shown.out


def test_a_rate_limit_is_waited_out_for_minutes_with_one_request_after_each_wait(service, members, watch):
    members(service, 4)
    service.limits = {2: 20 * 60}
    assert service.source().bars(FIRST)["ticker"].nunique() == 4
    assert [seconds for seconds in watch.slept if seconds > 1] == [60, 120, 300, 600, 900]
    assert [each.status for each in service.asked] == [200] * 2 + [429] * 5 + [200] * 2


def test_a_longer_wait_that_the_vendor_asks_for_is_kept(service, members, watch):
    members(service, 1)
    service.faults["M000"] = [service.LIMITED._replace(headers=[("Retry-After", "400")])]
    service.source().bars(FIRST)
    assert max(watch.slept) == 400


def test_a_pace_that_is_too_quick_slows_down(tiingo, members):
    members(tiingo, 20)
    tiingo.least_gap = 1
    tiingo.source().bars(FIRST)
    assert sum(each.status == 429 for each in tiingo.asked) == 2


def test_an_interrupted_pull_asks_only_for_the_rest_and_for_late_bars(service, members):
    members(service, 5)
    service.bars["M001"] = traded(CLOSES | {"2024-01-31": None})
    interrupt(service, FIRST, after=3)
    service.bars["M001"] = traded(CLOSES)
    resumed = service.source().bars(FIRST)
    assert [each[:2] for each in service.asked] == [
        ("M003", "2020-01-01"),
        ("M004", "2020-01-01"),
        ("M001", "2024-01-09"),
    ]
    pd.testing.assert_frame_equal(resumed, service.source().bars(FIRST))


def test_a_pull_resumed_days_later_equals_a_fresh_one_across_a_split_and_a_dividend(service, members):
    members(service, 5)
    halved = {day: close / 2 for day, close in CLOSES.items() if day > "2024-01-31"}
    service.bars["M000"] = traded(CLOSES | halved, split={"2024-02-01": 2})
    service.bars["M001"] = traded(CLOSES, dividend={"2024-02-02": 0.01})
    interrupt(service, FIRST, after=4)
    service.today = pd.Timestamp("2024-02-02")
    later = replace(FIRST, end=service.today)
    resumed = service.source().bars(later)
    assert [each.ticker for each in service.asked if each.start == "2020-01-01"] == ["M004", "M000", "M001"]
    pd.testing.assert_frame_equal(resumed, service.source().bars(later))


def test_a_first_pull_finishes_under_a_daily_quota_on_the_day_that_all_names_reach(service, members, watch):
    members(service, 7)
    service.today = pd.Timestamp.max
    service.bars["M000"] = traded(CLOSES | {"2024-02-02": 47.5}, split={"2024-02-02": 2})
    whole = service.source().bars(FIRST)
    service.asked.clear()
    interrupt(service, FIRST, after=3)
    service.limits = {3: 5000}
    with pytest.raises(SourceError, match="rate limit"):
        service.source().bars(replace(FIRST, end=pd.Timestamp("2024-02-01")))
    watch.sleep(5000)
    service.limits = {len(service.asked) + 1: 5000}
    delivery = service.source().deliver(replace(FIRST, end=pd.Timestamp("2024-02-02")))
    pd.testing.assert_frame_equal(delivery.bars, whole)
    assert delivery.notes.empty


@pytest.mark.parametrize("stored", [[], ["M000", "M001"]])
def test_a_later_try_sees_a_corrected_bar(service, members, stored):
    members(service, 2)
    source = service.source()
    source.bars(daily(stored))
    service.bars["M000"] = traded(CLOSES | {"2024-01-31": 7.0})
    assert source.bars(daily(stored)).query("ticker == 'M000'")["close"].iloc[-1] == 7


def test_a_stored_ticker_is_asked_for_with_an_overlap(service, members):
    service.source().bars(daily(members(service, 1), "2024-01-24"))
    assert service.asked == [("M000", "2024-01-03", 200)]


def test_a_second_study_asks_for_nothing_and_a_run_does_not_use_its_replies(tiingo, members):
    members(tiingo, 2)
    study = replace(FIRST, for_study=True)
    pd.testing.assert_frame_equal(tiingo.source().bars(study), tiingo.source().bars(study))
    assert len(tiingo.asked) == 2
    tiingo.source().bars(FIRST)
    assert len(tiingo.asked) == 4


def test_a_symbol_that_keeps_failing_is_a_note_and_is_asked_for_again(service, members):
    names = members(service, 3, {"GONE": "2021-01-04"})
    service.bars["GONE"], service.faults["GONE"] = traded({"2020-01-02": 9.0}), [BROKEN] * 4
    delivery = service.source().deliver(FIRST)
    assert noted(delivery) == {"GONE": "unanswered"}
    assert "HTTP 500" in delivery.notes["detail"][0]
    assert set(delivery.bars["ticker"]) == set(names)
    healed = service.source().deliver(daily(names))
    assert healed.notes.empty and "GONE" in set(healed.bars["ticker"])


def test_neighbours_that_fail_are_not_taken_for_an_outage(tiingo, members):
    names = members(tiingo, 20)
    tiingo.faults = {name: [BROKEN] * 99 for name in names[:7]}
    assert noted(tiingo.source().deliver(daily(names))) == dict.fromkeys(names[:7], "unanswered")


def test_a_first_pull_is_not_delivered_without_more_than_a_few(tiingo, members):
    names = members(tiingo, 20)
    tiingo.faults = {name: [BROKEN] * 99 for name in names[:2]}
    with pytest.raises(SourceError, match=r"M000 and 1 more.*HTTP 500.*18 of 20 symbols came"):
        tiingo.source().bars(FIRST)


def test_an_outage_ends_the_pull_after_a_few_requests(service, members, watch):
    members(service, 100)
    service.outage = BROKEN
    with pytest.raises(SourceError, match=r"HTTP 500.*0 of 100"):
        service.source().bars(FIRST)
    assert len(service.asked) == 7 and watch.seconds < 65


def test_a_daily_pull_that_is_cut_off_keeps_its_bars_and_the_next_begins_with_the_rest(
    tiingo, members, watch
):
    names = members(tiingo, 5)
    tiingo.limits = {3: 1200}
    delivery = tiingo.source().deliver(daily(names))
    assert noted(delivery) == dict.fromkeys(names[3:], "unanswered")
    assert watch.seconds < 20 * 60
    watch.sleep(1200)
    tiingo.asked.clear()
    stored = daily(names).stored | delivery.bars.groupby("ticker")["date"].max().to_dict()
    tiingo.source().bars(replace(FIRST, stored=stored))
    assert [each.ticker for each in tiingo.asked[:2]] == names[3:]


def test_most_members_unknown_is_an_outage_and_nobody_is_remembered_as_dead(service, members):
    names = members(service, 3, {"GONE": "2021-01-04"})
    everything, service.bars = service.bars | {"GONE": traded({"2020-01-02": 9.0})}, {"M000": traded(CLOSES)}
    with pytest.raises(SourceError, match="no bars for 2 of 3 members"):
        service.source().bars(FIRST)
    service.bars = everything
    assert set(service.source().bars(FIRST)["ticker"]) == {*names, "GONE"}


def test_no_request_goes_to_a_symbol_known_to_be_dead(service, members):
    former = dict.fromkeys(["DEAD", "ENDED", "TRADING", "RETIRED"], "2021-01-04")
    former |= {"EARLY": "2015-01-02", "LATELY": "2024-01-02"}
    members(service, 1, former, events=[("2021-01-04", "delisting", "RETIRED", None)])
    old = {"2020-01-02": 9.0}
    service.bars |= {"ENDED": traded(old), "RETIRED": traded(old), "TRADING": traded(old | CLOSES)}
    source = service.source()
    bars = source.bars(FIRST)
    delisted = {"RETIRED"} if source.kind == "tiingo" else set()
    assert {each.ticker for each in service.asked} == {
        "M000",
        "DEAD",
        "ENDED",
        "TRADING",
        "LATELY",
        *delisted,
    }

    service.asked.clear()
    service.source().bars(replace(FIRST, stored=bars.groupby("ticker")["date"].max().to_dict()))
    assert {each.ticker for each in service.asked} == {"M000", "TRADING", "LATELY"}
    pd.testing.assert_frame_equal(service.source().bars(FIRST), bars)  # a new store gets the ended ones too


def test_a_former_members_symbol_in_other_hands_is_left_out(service, members):
    former = dict.fromkeys(["REUSED", "RETIRED"], "2021-01-04")
    members(service, 1, former, events=[("2021-01-04", "delisting", "RETIRED", None)])
    service.bars |= {"REUSED": traded(CLOSES), "RETIRED": traded({"2020-01-02": 9.0} | CLOSES)}
    assert set(service.source().bars(FIRST)["ticker"]) == {"M000"}
    assert "REUSED" in set(service.source().bars(replace(FIRST, tickers=("REUSED",)))["ticker"])


def test_a_member_whose_symbol_stopped_is_a_likely_rename_until_that_is_settled(service, members, caplog):
    names = members(service, 7)
    del service.bars["M000"]
    service.bars["M001"] = traded(CLOSES).query("date < '2024-01-20'")
    service.bars["M002"] = traded(CLOSES).query("date < '2024-01-31'")  # merely late
    delivery = deliver(service.source(), daily(names, "2024-01-19"), no_settlements())
    assert noted(delivery) == {"M000": "likely_rename", "M001": "likely_rename"}
    assert "has no bars after 2024-01-19 for this member" in caplog.text
    settled = pd.DataFrame({"ticker": ["M000", "M001"], "kind": ["rename", "split"]})
    assert noted(deliver(service.source(), daily(names), settled)) == {"M001": "likely_rename"}


def test_a_member_that_has_yet_to_join_is_no_rename(tiingo, members):
    members(tiingo, 3, joined="2024-02-05")
    del tiingo.bars["M000"]
    assert tiingo.source().deliver(FIRST).notes.empty


def test_a_stored_symbol_that_an_upgraded_list_has_renamed_is_named_with_its_successor(tiingo, members):
    members(tiingo, 1, events=[("2024-01-22", "ticker_change", "OLD", "M000")])
    notes = tiingo.source().deliver(daily(["OLD"])).notes
    assert notes["ticker"].tolist() == ["OLD"]
    assert "as M000 since 2024-01-22" in notes["detail"][0]


def test_tiingo_is_not_asked_for_an_index_and_the_note_gives_the_setting(tiingo, members):
    members(tiingo, 1)
    notes = tiingo.source().deliver(replace(FIRST, tickers=("^NDX",))).notes
    assert [each.ticker for each in tiingo.asked] == ["M000"]
    assert 'borrow = { "^NDX" = "yahoo" }' in notes["detail"].item()


def test_a_stale_list_is_flagged_before_the_first_request_and_the_remedy_clears_it(
    tiingo, members, caplog, tmp_path
):
    members(tiingo, 2, joined="2023-10-02")
    tiingo.bars["NEW"] = traded(CLOSES)
    december, said = replace(FIRST, end=pd.Timestamp("2023-12-18")), []
    tiingo.on_request = lambda: said.append(caplog.text)
    assert noted(tiingo.source().deliver(december)) == {"": "stale_membership"}
    assert "change of 2023-12-18. 2024's universe" in said[0] and "membership_changes" in said[0]

    (tmp_path / "changes.csv").write_text("date,added,removed\n2023-12-18,NEW,M001\n")
    delivery = tiingo.source(membership_changes=tmp_path / "changes.csv").deliver(december)
    assert delivery.notes.empty and "NEW" in set(delivery.bars["ticker"])
