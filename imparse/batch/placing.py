"""Which folder each image's result goes to."""

from __future__ import annotations

import glob
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from imparse.document.header import BYTE_ORDER_MARK, read_header
from imparse.errors import InputError
from imparse.results.folder import DOCUMENT, Folder
from imparse.runtime.files import cause, content_hash, located, owner_of, read_file

from .jobs import Job

DEFAULT_OUT = Path("imparse-out")


def check_writable(out: Path) -> None:
    """Fail before any work if results could not be written, and leave nothing behind."""
    nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"cannot write to the output folder {out}: {cause(error)}") from None


def output_root(job: Job, folder: Path) -> Path:
    """The output folder that a result folder was made in; the folder itself if it is not named after its image."""
    folder = Path(os.path.abspath(folder))
    named = folder.parent if job.page > 1 else folder
    levels = job.name.count("/")
    return named.parents[levels] if named.name.startswith(os.path.basename(job.name)) and levels < len(named.parents) else folder


class Placer:
    """Gives each image its own folder, even where names clash within this run or with an earlier one."""

    def __init__(self, out: Path | None) -> None:
        """Without `out`, a document stays in its own folder."""
        self.out = out
        self.claims: dict[str, str] = {}

    def place(self, job: Job) -> Job:
        if job.error:
            return job
        identity = job.embedded_hash or located(job.path)
        if (
            self.out is None
            and job.home
            and ((job.home / DOCUMENT).exists() or job.page == 1)
            and self._claim(job.home, job, identity)
        ):
            return replace(job, folder=job.home)
        folder = (self.out or job.home or DEFAULT_OUT) / job.name
        own = folder.with_name(f"{folder.name}~{content_hash(os.fsencode(identity))[:8]}")
        if not Folder(own).owner:
            for other in self._candidates(folder):
                if self._claim(other, job, identity):
                    return replace(job, folder=other)
        return replace(job, folder=own)

    @staticmethod
    def _candidates(folder: Path) -> Iterator[Path]:
        """The folder of that name, then those that other images of that name got: this image may be one of them, moved."""
        yield folder
        yield from (other for other in sorted(folder.parent.glob(f"{glob.escape(folder.name)}~*")) if Folder(other).owner)

    def _claim(self, folder: Path, job: Job, identity: str) -> bool:
        owner, own = Folder(folder).owner, folder == job.home and os.path.basename(job.label) == DOCUMENT
        is_anothers = owner not in ("", owner_of(job.path, job.embedded_hash, folder)) and not _has_moved(folder, owner, job)
        if not own and (folder.is_file() or is_anothers):
            return False
        # Names that differ only in case are one folder on many disks.
        return self.claims.setdefault(os.path.abspath(folder).casefold(), identity) == identity


def _has_moved(folder: Path, owner: str, job: Job) -> bool:
    """Whether the folder's image is no longer where it was, and the job's has its content."""

    def hash_of(path: str | Path) -> str | None:
        return content_hash(read_file(path)) if os.path.isfile(path) else None

    try:
        recorded = read_header(read_file(folder / DOCUMENT).removeprefix(BYTE_ORDER_MARK)).image
        return not recorded.data and hash_of(job.path) == recorded.sha256 != hash_of(folder / owner)
    except InputError:
        return False
