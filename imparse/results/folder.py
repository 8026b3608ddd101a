"""A result folder, with the ledger that says which image it belongs to and which of its files imparse wrote."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import locket
import msgspec

from imparse.errors import InputError
from imparse.runtime.files import TEMPORARY, cause, content_hash, write_file

from .earlier import EARLIER, two_folders_down

DOCUMENT = "parse.json"
LEDGER = ".imparse"
_LOCK = ".imparse.lock"


class _Record(msgspec.Struct, omit_defaults=True):
    key: str
    """What the file was made from."""
    sha256: str
    before: str = ""
    """The hash of the file that it is replacing, for as long as a crash could leave either."""


class _Ledger(msgspec.Struct):
    owner: str = ""
    files: dict[str, _Record] = {}


def kept_note(copy: Path, what: str) -> str:
    return f"kept {what} in {copy}"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._ledger = msgspec.json.decode((path / LEDGER).read_bytes(), type=_Ledger)
        except (OSError, msgspec.DecodeError):
            self._ledger = _Ledger()

    @classmethod
    @contextmanager
    def locked(cls, path: Path) -> Iterator[Folder]:
        """The folder as it is now, with other commands kept out of it."""
        try:
            path.mkdir(parents=True, exist_ok=True)
            (path / _LOCK).open("a").close()
        except OSError as error:
            raise InputError(f"cannot write {path}: {cause(error)}") from None
        with locket.lock_file(path / _LOCK):
            yield cls(path)

    @property
    def owner(self) -> str:
        """The image's path from here; empty if the folder has no result."""
        return self._ledger.owner

    @property
    def keys(self) -> dict[str, str]:
        return {name: record.key for name, record in self._ledger.files.items()}

    def _hash_of(self, name: str) -> str:
        """Empty if there is no such file."""
        try:
            with open(self.path / name, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except OSError as error:
            raise InputError(f"cannot use {self.path / name}: {cause(error)}") from None

    def read(self, name: str, key: str | None = None) -> bytes | None:
        """A file as imparse wrote it, from `key` if one is given. The document may have been edited since."""
        record = self._ledger.files.get(name)
        digest = self._hash_of(name) if record and key in (None, record.key) else ""
        return (self.path / name).read_bytes() if record and digest and (name == DOCUMENT or digest == record.sha256) else None

    def holds(self, name: str, key: str) -> bool:
        """Whether the file made from `key` is here, even if the user has since edited it."""
        record = self._ledger.files.get(name)
        if record and record.before:
            return self.read(name, key) is not None
        return bool(record and record.key == key and (self.path / name).is_file() and (self.path / name).stat().st_size)

    def is_edited(self, name: str) -> bool:
        record = self._ledger.files.get(name)
        return bool(record and self._hash_of(name) not in ("", record.sha256, record.before))

    def update(
        self,
        files: Mapping[str, tuple[str, bytes]],
        owner: str = "",
        stale: Collection[str] = (),
        force: bool = False,
        keep: Collection[str] = (),
    ) -> Path | None:
        """Write (key, content) files in order and delete the stale ones, or do nothing if that would lose the user's work.

        The files in `keep`, and edited ones that `force` replaces, are first copied to a folder, which is returned.
        The ledger is written first, and knows both the old and the new files, so that a later run can finish the job.
        """
        found = {name: digest for name in (*files, *stale) if (digest := self._hash_of(name))}
        records = dict(self._ledger.files)
        ours = {
            name for name, digest in found.items() if name in records and digest in (records[name].sha256, records[name].before)
        }
        changing = {name: data for name, (_, data) in files.items() if found.get(name) != content_hash(data)}
        edited = sorted(changing.keys() & found.keys() - ours)
        for name in edited:
            self._check_replaceable(name, force)
        kept = self._keep([*keep, *(name for name in edited if name != DOCUMENT)])
        for name, (key, data) in files.items():
            records[name] = _Record(key, content_hash(data), found.get(name, "") if name in changing else "")
        self._save(owner, records)
        for name in ours.intersection(stale):
            (self.path / name).unlink()
        for name, data in changing.items():
            write_file(self.path / name, data)
        for folder in {self.path, self.path / "data", *((self.path / name).parent for name in files)}:
            for temporary in folder.glob(TEMPORARY):
                temporary.unlink(missing_ok=True)
        gone = set(stale) - (found.keys() - ours)
        self._save(
            owner,
            {
                name: _Record(r.key, r.sha256, "" if self._settled(name, r) else r.before)
                for name, r in records.items()
                if name not in gone
            },
        )
        for folder in {(self.path / name).parent for name in stale} - {self.path}:
            with suppress(OSError):
                folder.rmdir()
        return kept

    def _keep(self, names: Collection[str]) -> Path | None:
        """Copy files to the next `earlier/N/`, a result folder in its own right; or to the last, if that has them already."""
        files = {name: (self.keys[name], (self.path / name).read_bytes()) for name in names if (self.path / name).is_file()}
        if not files:
            return None
        if DOCUMENT in files:
            files[DOCUMENT] = "", two_folders_down(files[DOCUMENT][1])
        taken = [int(path.name) for path in (self.path / EARLIER).glob("*") if path.name.isascii() and path.name.isdigit()]
        copy = Folder(self.path / EARLIER / str(max(taken, default=1)))
        if any(copy._hash_of(name) != content_hash(data) for name, (_, data) in files.items()):
            copy = Folder(self.path / EARLIER / str(max(taken, default=0) + 1))
            copy.update(files)
        return copy.path

    def _settled(self, name: str, record: _Record) -> bool:
        return not record.before or self._hash_of(name) != record.before

    def _check_replaceable(self, name: str, force: bool) -> None:
        if name not in self._ledger.files:
            raise InputError(
                f"{self.path / name} is in the way, and imparse did not write it; move it, or choose another folder with -o"
            )
        if not force and name != DOCUMENT:
            raise InputError(f"{self.path / name} has been edited; use --force to replace it")

    def _save(self, owner: str, records: dict[str, _Record]) -> None:
        ledger = _Ledger(owner or self.owner, records)
        if ledger != self._ledger:
            write_file(self.path / LEDGER, msgspec.json.encode(ledger, order="sorted"))
            self._ledger = ledger
