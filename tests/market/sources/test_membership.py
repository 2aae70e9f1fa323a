from datetime import UTC, datetime

import pandas as pd
import pytest

from forwardcheck import clock
from forwardcheck.errors import InputError
from forwardcheck.market.sources.membership import Index, missed_change


@pytest.fixture
def amended(tmp_path):
    def amended(*rows):
        (tmp_path / "changes.csv").write_text("\n".join(["Effective date,Added,Removed", *rows]))
        return Index(tmp_path / "changes.csv").listing

    return amended


def spells(listing):
    return sorted(listing.membership.astype(str).fillna("").to_numpy().tolist())


def test_the_packages_membership_is_dated_and_in_our_spelling():
    listing = Index().listing
    members = listing.membership.set_index("ticker")
    assert members.loc["TSLA", "start"] == pd.Timestamp("2020-12-21")
    assert "BRK-B" in members.index
    assert 495 < members["end"].isna().sum() < 510
    assert listing.as_of >= members["start"].max()


@pytest.mark.parametrize(
    ("as_of", "day", "missed"),
    [
        ("2026-10-06", "2026-12-18", None),
        ("2026-10-06", "2026-12-21", "2026-12-21"),
        ("2026-12-17", "2026-12-31", "2026-12-21"),
        ("2026-12-18", "2027-03-19", None),  # a list that dates the change by its Friday
        ("2026-12-21", "2027-03-19", None),
        ("2026-07-01", "2027-01-04", "2026-09-21"),
    ],
)
def test_a_list_is_stale_from_the_first_quarterly_change_that_it_lacks(as_of, day, missed):
    assert missed_change(pd.Timestamp(as_of), pd.Timestamp(day)) == (missed and pd.Timestamp(missed))


def test_a_users_changes_end_and_begin_spells(index, amended):
    index({"AAA": None, "BRK.B": None, "BACK": "2020-06-22"})
    listing = amended("2024-06-24,BACK,new", "2024-03-18,NEW,brk.b", "2024-09-23,,")
    assert spells(listing) == [
        ["AAA", "2023-12-18", ""],
        ["BACK", "2000-01-03", "2020-06-22"],
        ["BACK", "2024-06-24", ""],
        ["BRK-B", "2023-12-18", "2024-03-18"],
        ["NEW", "2024-03-18", "2024-06-24"],
    ]
    assert listing.as_of == pd.Timestamp("2024-09-23")


def test_changes_that_an_upgraded_package_has_too_are_not_made_twice(index, amended):
    index({"NEWER": None, "OUT": "2023-12-18"}, events=[("2024-05-01", "ticker_change", "NEW", "NEWER")])
    assert spells(amended("2023-12-15,NEW,OUT")) == spells(Index().listing)


def test_an_announced_change_does_not_make_the_list_current(index, amended, monkeypatch):
    index({"AAA": None})
    monkeypatch.setattr(clock, "now", lambda: datetime(2024, 6, 10, tzinfo=UTC))
    assert amended("2024-06-24,NEW,").as_of == pd.Timestamp("2023-12-18")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-03-18,NEW,AAB", "row 2 removes AAB, which is not a member on 2024-03-18"),
        ("2024-03-18,AAA,AAA", "row 2 both adds and removes AAA"),
        ('2024-03-18,"NEW, NEWER",AAA', "row 2.*is not one symbol"),
    ],
)
def test_a_mistaken_change_is_refused_by_its_row(index, amended, row, message):
    index({"AAA": None})
    with pytest.raises(InputError, match=f"changes.csv: {message}"):
        amended(row)
