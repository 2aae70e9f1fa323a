"""What a store must do. Keys are relative paths with forward slashes."""

from typing import Protocol

from forwardcheck.errors import StoreError

POINTER = "index.html"  # the only object that is ever overwritten


class MissingObject(StoreError):
    def __init__(self, location: str, key: str) -> None:
        super().__init__(
            f"{location}: {key} is missing. Restore it from a backup; `verify` lists all damage."
        )


class Store(Protocol):
    @property
    def location(self) -> str: ...

    def put_if_absent(self, key: str, data: bytes) -> bool:
        """Writes all of `data` or nothing. False if the key was taken: of racing writers, one wins."""

    def get(self, key: str) -> bytes:
        """Raises MissingObject."""

    def list(self, folder: str) -> list[str]:
        """The keys under a folder, sorted."""

    def require_writable(self) -> None:
        """Raises a StoreError unless `put_if_absent` can keep its promise. It leaves nothing behind."""

    def point(self, page: bytes) -> None:
        """Replaces POINTER."""
