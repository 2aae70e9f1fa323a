import pytest

from forwardcheck.errors import InputError, StoreError
from forwardcheck.store import open_store
from forwardcheck.store.base import POINTER, MissingObject


@pytest.fixture(params=["folder", "s3", "s3 without a prefix"])
def store(request, tmp_path):
    if request.param == "folder":
        return open_store(str(tmp_path / "a store"))
    return open_store(request.getfixturevalue("bucket") + ("/some/prefix/" if request.param == "s3" else ""))


def test_the_first_write_of_a_key_stands(store):
    assert store.put_if_absent("a/b.bin", b"\x00first")
    assert not store.put_if_absent("a/b.bin", b"second")
    assert store.get("a/b.bin") == b"\x00first"


def test_a_missing_key_is_named(store):
    with pytest.raises(MissingObject, match=r"a/nothing\.bin is missing"):
        store.get("a/nothing.bin")


def test_listing_is_sorted_and_stays_inside_its_folder(store):
    assert store.list("a") == []
    for key in ["a/2", "a/deep/3", "a/1", "ab/1"]:
        store.put_if_absent(key, b"")
    assert store.list("a") == ["a/1", "a/2", "a/deep/3"]


def test_only_the_pointer_is_replaced(store):
    store.point(b"old")
    store.point(b"new")
    assert store.get(POINTER) == b"new"


def test_a_missing_bucket_is_an_error_and_not_an_empty_store(bucket):
    with pytest.raises(StoreError, match="NoSuchBucket"):
        open_store(f"{bucket}-misspelt").list("ledger")


def test_a_file_is_no_store(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="writable folder"):
        open_store(str(tmp_path / "file")).list("ledger")


@pytest.mark.parametrize("address", ["gs://bucket", "s3://key:hunter2@bucket/x", ""])
def test_other_addresses_are_refused_without_being_repeated(address):
    with pytest.raises(InputError, match="a folder or s3://") as refusal:
        open_store(address)
    assert "hunter2" not in str(refusal.value)
