"""A local cache that may be deleted at any time. A key must cover all that its value depends on."""

import contextlib
import hashlib
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

KEPT_DAYS = 30


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Cache:
    folder: Path | None = None  # None caches nothing

    def fetch(self, key: str, make: Callable[[], bytes]) -> bytes:
        data = self.get(key)
        if data is None:
            data = make()
            self.put(key, data)
        return data

    def get(self, key: str) -> bytes | None:
        if self.folder is None:
            return None
        path = self.folder / sha256(key.encode())
        with contextlib.suppress(OSError):
            checksum, _, data = path.read_bytes().partition(b"\n")
            if checksum == sha256(data).encode():
                path.touch()
                return data
        return None

    def put(self, key: str, data: bytes) -> None:
        if self.folder is None:
            return
        path = self.folder / sha256(key.encode())
        # A full or read-only disk costs speed, never the result.
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            draft = path.with_suffix(f".{uuid.uuid4().hex}")
            draft.write_bytes(sha256(data).encode() + b"\n" + data)
            draft.replace(path)

    def drop(self, key: str) -> None:
        if self.folder is not None:
            with contextlib.suppress(OSError):
                (self.folder / sha256(key.encode())).unlink()

    def prune(self) -> None:
        for path in self.folder.glob("[0-9a-f]" * 64 + "*") if self.folder else ():
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > KEPT_DAYS * 86_400:
                    path.unlink()
