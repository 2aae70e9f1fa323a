"""A store is probed before it is written to, and never when it is only read."""

import errno

import pytest

from forwardcheck.errors import StoreError
from forwardcheck.record.entries import Retired
from forwardcheck.store import open_store
from tests.services import s3_service
from tests.support import ledger_at

CONDITION = "HTTP_IF_NONE_MATCH"


def ignoring(request):
    request.pop(CONDITION, None)


def failing(status, code, when):
    return lambda request: (status, code) if when(request) else None


def conditional(request):
    return CONDITION in request


def writing(request):
    return request["REQUEST_METHOD"] != "GET"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (ignoring, r"ignores conditional writes \(If-None-Match\)"),
        (failing(501, "NotImplemented", conditional), r"refuses conditional writes \(If-None-Match\)"),
        (failing(400, "BadDigest", writing), "S3 failed with BadDigest"),
        (failing(403, "AccessDenied", writing), "S3 failed with AccessDenied"),
    ],
)
def test_an_unfit_service_can_be_read_and_takes_no_entry(monkeypatch, fault, message):
    faults = []
    with s3_service(monkeypatch, lambda request: faults and faults[0](request)) as bucket:
        ledger_at(f"{bucket}/old").commit(Retired(reason=""))
        faults.append(fault)
        for name, entries in {"old": 1, "new": 0}.items():
            ledger = ledger_at(f"{bucket}/{name}")
            with pytest.raises(StoreError, match=message):
                ledger.commit(Retired(reason=""))
            assert len(ledger.store.list("ledger")) == entries


def test_a_probe_leaves_nothing_behind(bucket, tmp_path):
    open_store(f"{bucket}/new").require_writable()
    open_store(str(tmp_path / "new")).require_writable()
    assert open_store(bucket).list("new") == list(tmp_path.iterdir()) == []


def test_a_store_needs_no_right_to_delete(monkeypatch):
    denied = failing(403, "AccessDenied", lambda request: request["REQUEST_METHOD"] == "DELETE")
    with s3_service(monkeypatch, denied) as bucket:
        assert ledger_at(bucket).commit(Retired(reason="")).number == 1


def test_a_disk_without_hard_links_is_named_and_can_be_read(tmp_path, monkeypatch):
    def as_on_fat(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    ledger_at(tmp_path).commit(Retired(reason=""))
    monkeypatch.setattr("os.link", as_on_fat)
    ledger = ledger_at(tmp_path)
    for write in (ledger.store.require_writable, lambda: ledger.commit(Retired(reason=""))):
        with pytest.raises(StoreError, match="without hard links"):
            write()
