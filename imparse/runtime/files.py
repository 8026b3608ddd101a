"""Reading and writing whole files, with errors in the user's terms."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from imparse.errors import InputError

TEMPORARY = ".imparse-*.tmp"


def cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read_file(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(cause(error)) from None


def write_file(path: Path, data: bytes) -> None:
    """Write all of the data or none, whenever the process is stopped."""
    temporary = path.with_name(TEMPORARY.replace("*", str(os.getpid())))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary.write_bytes(data)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {cause(error)}") from None


def located(path: str | Path) -> str:
    """An absolute path that is the same however its folder was reached. A link to a file keeps its own name."""
    return os.path.join(os.path.realpath(os.path.dirname(path) or "."), os.path.basename(path))


def relative_to(path: str, folder: Path) -> str:
    """The way from a folder to a file, with forward slashes; the absolute path if they are on different drives."""
    target, start = located(path), os.path.realpath(folder)
    return Path(os.path.relpath(target, start) if Path(target).drive == Path(start).drive else target).as_posix()


def found_from(folder: Path, path: str) -> str:
    """The file that a document in a folder means. A document saved from a stream names it as it was typed."""
    beside = os.path.normpath(os.path.join(os.path.realpath(folder), path))
    return path if os.path.exists(path) and not os.path.exists(beside) else relative_to(beside, Path())


def owner_of(path: str, embedded_hash: str | None, folder: Path) -> str:
    """How a result folder names its image: by its path from there, or by its content if it has no file."""
    return f"sha256:{embedded_hash}" if embedded_hash else relative_to(path, folder).encode(errors="backslashreplace").decode()
