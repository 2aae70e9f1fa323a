"""Immutable objects, and the ledger that orders them."""

from pathlib import Path

from forwardcheck.errors import InputError
from forwardcheck.store.base import Store
from forwardcheck.store.local import LocalStore


def open_store(location: str) -> Store:
    if location.startswith("s3://") and "@" not in location:
        from forwardcheck.store.s3 import S3Store  # boto3 is slow to import

        return S3Store(location)
    if "://" in location or not location:
        raise InputError("A store is a folder or s3://bucket/prefix, with no credentials in the address.")
    return LocalStore(Path(location).expanduser().resolve())
