"""A store in a local folder."""

import errno
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from forwardcheck.errors import StoreError
from forwardcheck.store.base import POINTER, MissingObject

NO_LINKS = {errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL, errno.EMLINK}


@dataclass(frozen=True)
class LocalStore:
    root: Path

    @property
    def location(self) -> str:
        return str(self.root)

    def put_if_absent(self, key: str, data: bytes) -> bool:
        target = self.root / key
        with self._explained(), self._draft(data) as draft:
            target.parent.mkdir(parents=True, exist_ok=True)
            if not self._link(draft, target):
                return False
            for folder in Path(key).parents:
                _flush_folder(self.root / folder)
        return True

    def get(self, key: str) -> bytes:
        with self._explained():
            try:
                return (self.root / key).read_bytes()
            except FileNotFoundError:
                raise MissingObject(self.location, key) from None

    def list(self, folder: str) -> list[str]:
        def unless_absent(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):
                raise error

        with self._explained():
            found = os.walk(self.root / folder, onerror=unless_absent)
            places = [(Path(place).relative_to(self.root).as_posix(), names) for place, _, names in found]
        return sorted(f"{place}/{name}" for place, names in places for name in names)

    def point(self, page: bytes) -> None:
        with self._explained(), self._draft(page) as draft:
            draft.replace(self.root / POINTER)

    def require_writable(self) -> None:
        """Leaves nothing behind, not even the folder."""
        with self._explained():
            nearest = next(folder for folder in (self.root, *self.root.parents) if folder.exists())
            with tempfile.TemporaryDirectory(prefix=".forwardcheck-", dir=nearest) as folder:
                (probe := Path(folder, "probe")).touch()
                self._link(probe, Path(folder, "link"))

    def _link(self, draft: Path, target: Path) -> bool:
        """Unlike a rename, a link fails when the name is taken."""
        try:
            os.link(draft, target)
        except FileExistsError:
            return False
        except OSError as error:
            if error.errno not in NO_LINKS:
                raise
            raise StoreError(
                f"{self.root} is on a disk without hard links ({error.strerror}), such as FAT, exFAT or some "
                "shared folders. They keep two runs from writing one entry. Use another disk, or S3."
            ) from None
        return True

    @contextmanager
    def _draft(self, data: bytes) -> Iterator[Path]:
        draft = self.root / ".drafts" / uuid.uuid4().hex
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"{self.root}: {error.strerror}. Check that it is a writable folder with free "
                "space, and run again."
            ) from error


def _flush_folder(folder: Path) -> None:
    """Without this, a power cut could keep a ledger entry and lose the objects that it names."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
