import json
from datetime import timedelta

import pandas as pd
import pytest

from forwardcheck import clock
from forwardcheck.cache import Cache
from forwardcheck.errors import StoreError
from forwardcheck.store import open_store
from forwardcheck.store.ledger import Details, Ledger, Raced, entry_key
from forwardcheck.store.tables import read_parts, to_parquet
from tests.support import ledger_at


class Note(Details, frozen=True):
    kind = "note"
    text: str = ""


@pytest.fixture
def ledger(tmp_path):
    ledger = ledger_at(tmp_path)
    for number in range(3):
        ledger.commit(Note(text=str(number)), folder="things/x", objects={"thing.bin": bytes([number])})
    return ledger


def test_a_ledger_reads_back_as_written(ledger, tmp_path):
    again = ledger_at(tmp_path)
    assert (again.entries, again.head) == (ledger.entries, ledger.head)
    assert again.get(again.entries[1], "thing.bin") == b"\x01"


def test_the_loser_of_a_race_adds_no_entry(ledger, tmp_path):
    rival = ledger_at(tmp_path)
    ledger.commit(Note(text="winner"))
    with pytest.raises(Raced):
        rival.commit(Note(text="loser"))
    assert ledger_at(tmp_path).last(Note).details.text == "winner"


def test_a_write_whose_reply_was_lost_is_no_lost_race(ledger, tmp_path, monkeypatch):
    put = type(ledger.store).put_if_absent
    monkeypatch.setattr(
        type(ledger.store), "put_if_absent", lambda *arguments: put(*arguments) and put(*arguments)
    )
    assert ledger.commit(Note()).number == len(ledger_at(tmp_path).entries) == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"details": {"n": 9}}, "00000003.json does not follow"),
        ({"format": 99}, "Upgrade forwardcheck"),
        ({"folder": "../elsewhere"}, "00000002.json is not a ledger entry"),
    ],
)
def test_an_edited_entry_is_refused(ledger, tmp_path, change, message):
    path = tmp_path / entry_key(2)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(StoreError, match=message):
        ledger_at(tmp_path)


def test_an_edited_object_is_refused(ledger, tmp_path):
    (tmp_path / ledger.entries[0].key("thing.bin")).write_bytes(b"other")
    with pytest.raises(StoreError, match=r"thing\.bin was altered"):
        ledger.get(ledger.entries[0], "thing.bin")


def test_a_clock_set_back_is_refused(ledger, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: ledger.entries[-1].time - timedelta(minutes=5))
    with pytest.raises(StoreError, match="Set the clock right"):
        ledger.commit(Note())


def test_a_long_record_reads_the_same_from_a_warm_cold_or_damaged_cache(tmp_path, monkeypatch):
    ledger, cache = ledger_at(tmp_path / "store"), Cache(tmp_path / "cache")
    for number in range(140):
        part = pd.DataFrame({"name": pd.Categorical([f"T{n}" for n in range(number + 1)]), "value": number})
        ledger.commit(Note(), folder="parts/x", objects={"part.parquet": to_parquet(part)})

    def read():
        table = read_parts(Ledger.read(open_store(str(tmp_path / "store")), cache), "part.parquet")
        return table.astype({"name": "str"})

    cold, fetched, get = read(), [], type(ledger.store).get
    assert cold["name"].tolist() == [f"T{n}" for number in range(140) for n in range(number + 1)]
    assert (cold["entry"] == cold["value"] + 1).all()
    monkeypatch.setattr(type(ledger.store), "get", lambda store, key: fetched.append(key) or get(store, key))
    pd.testing.assert_frame_equal(read(), cold)
    assert len(fetched) < 30
    for path in cache.folder.iterdir():
        path.write_bytes(path.read_bytes()[:-10])
    pd.testing.assert_frame_equal(read(), cold)
