"""A folder that a command fills with a page and tables. No file in it is replaced unless we wrote it.

The page ends in a comment, its seal, with the SHA-256 of the page above it and of each table.
"""

import hashlib
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, cast

import pandas as pd

from forwardcheck.cache import sha256
from forwardcheck.errors import InputError
from forwardcheck.report.files import replacing, write_as
from forwardcheck.store.ledger import entry_key

PAGE = "index.html"
SEAL = b"\n<!-- Written by forwardcheck:\n"

# Version 0.1 sealed nothing. Its output is known by the page's title, and each table's start and time.
UNSEALED = {
    "Validation": {"bars.csv": b"date,ticker,open,high,low,close,", "findings.csv": b"date,ticker,check,"},
    "Study of ": {
        "metrics.csv": b"spec,subject,",
        "constants.csv": b"spec,claim,",
        "forecasts.parquet": b"PAR1",
    },
}
SECONDS_BEFORE_PAGE, SECONDS_AFTER_PAGE = 120, 1

Digests = dict[str, str]  # a file's name -> its SHA-256


def require_output_folder(out: Path, tables: Iterable[str]) -> None:
    """Asked before the work, which can take a long time."""
    folder = out.resolve()
    nearest = next(path for path in [folder, *folder.parents] if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{out}: {nearest} is not a folder that can be written to. Choose another --out.")
    if (folder / entry_key(1)).exists():
        raise InputError(f"{out} is a store, whose {PAGE} points to its reports. Choose another --out.")
    _require_own(out, [*tables, PAGE])


def write_output(out: Path, page: str, tables: Mapping[str, pd.DataFrame]) -> None:
    """Nothing is replaced until every table is whole."""
    own = _require_own(out, [*tables, PAGE])
    with ExitStack() as stack:
        for name, table in tables.items():
            file = _Hashing(stack.enter_context(replacing(out / name)))
            write_as(Path(name).suffix, table, cast(BinaryIO, file))
            own[name] = file.hash.hexdigest()
    _write_sealed(out, page.encode(), own)


@contextmanager
def adding(out: Path, name: str) -> Iterator[BinaryIO]:
    """One more file, written while the block works out the rest and calls `write_output`."""
    with replacing(out / name) as draft:
        file = _Hashing(draft)
        yield cast(BinaryIO, file)
        own = _require_own(out, [name, PAGE]) | {name: file.hash.hexdigest()}
    page, _, _ = (out / PAGE).read_bytes().rpartition(SEAL)
    _write_sealed(out, page, own)


def _write_sealed(out: Path, page: bytes, own: Digests) -> None:
    lines = [f"{digest}  {name}\n" for name, digest in sorted((own | {PAGE: sha256(page)}).items())]
    with replacing(out / PAGE) as file:
        file.write(page + SEAL + "".join(lines).encode() + b"-->\n")


def _require_own(out: Path, names: Iterable[str]) -> Digests:
    own = _own_files(out)
    if others := [name for name in names if name not in own and os.path.lexists(out / name)]:
        raise InputError(
            f"{out} holds {' and '.join(others)}, which forwardcheck did not write, or which changed since. "
            "Choose another --out, or move what would be replaced."
        )
    return own


def _own_files(out: Path) -> Digests:
    """The files that are as a command left them."""
    if not (out / PAGE).is_file():
        return {}
    content = (out / PAGE).read_bytes()
    page, sealed, seal = content.rpartition(SEAL)
    if not sealed:
        return {name: _digest(out / name) for name in _unsealed_output(out, content)}
    if not re.fullmatch(rb"([0-9a-f]{64}  [\w.]+\n)+-->\n", seal):
        return {}
    listed = {name: digest for digest, name in re.findall(r"(\w+)  (.+)", seal.decode())}
    found = {name: _digest(out / name) for name in listed if (out / name).is_file()} | {PAGE: sha256(page)}
    return {name: digest for name, digest in listed.items() if found.get(name) == digest}


def _unsealed_output(out: Path, page: bytes) -> list[str]:
    title = re.search(rf"<title>({'|'.join(UNSEALED)}).* · forwardcheck</title>".encode(), page)
    if not (title and page.endswith(b"</html>")):
        return []
    written = (out / PAGE).stat().st_mtime

    def came_with_the_page(path: Path, start: bytes) -> bool:
        if not (
            path.is_file() and -SECONDS_BEFORE_PAGE < path.stat().st_mtime - written < SECONDS_AFTER_PAGE
        ):
            return False
        with path.open("rb") as file:
            return file.read(len(start)) == start

    tables = UNSEALED[title[1].decode()]
    return [PAGE, *(name for name, start in tables.items() if came_with_the_page(out / name, start))]


def _digest(path: Path) -> str:
    state = path.stat()
    return _digest_in_state(
        path.resolve(), (state.st_ino, state.st_size, state.st_ctime_ns, state.st_mtime_ns)
    )


@lru_cache(maxsize=16)
def _digest_in_state(path: Path, state: tuple[int, ...]) -> str:
    """A large table is asked about before the work and after it, and read once."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Hashing(io.BufferedIOBase):
    """Hashes what passes through, on the thread that writes it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.hash = file, hashlib.sha256()

    def write(self, data: Any) -> int:
        self.hash.update(data)
        return self._file.write(data)

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._file.tell()
