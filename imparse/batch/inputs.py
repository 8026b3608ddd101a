"""From what the user typed to jobs: images, folders, documents and standard input."""

from __future__ import annotations

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path, PurePosixPath

from imparse.document.header import is_json, read_header, split_documents
from imparse.errors import InputError, SettingsError
from imparse.reading.roles import ROLES
from imparse.results.earlier import EARLIER
from imparse.results.folder import DOCUMENT, LEDGER, Folder
from imparse.runtime.files import cause, content_hash, found_from, read_file

from .jobs import Job

_IMAGES = re.compile(r"\.(jpe?g|jpe|jfif|a?png|tiff?|webp|hei[cf]|hif|avif|bmp|gif|p[nbgpf]m)$", re.IGNORECASE)
_DOCUMENTS = (".json", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class Found:
    """A file to read, with its name below the output folder."""

    path: str
    name: str
    error: str = ""

    @property
    def is_stream(self) -> bool:
        """Whether it may hold any number of documents."""
        return self.path == "-" or (self.path.lower().endswith(_DOCUMENTS) and os.path.basename(self.path) != DOCUMENT)


def read_list(source: str) -> list[str]:
    """The paths in a file, or on standard input, one a line."""
    try:
        text = (sys.stdin.buffer.read() if source == "-" else read_file(source)).decode("utf-8-sig", "surrogateescape")
    except InputError as error:
        raise SettingsError(f"--files-from {source}: {error}") from None
    if "\0" in text:
        raise SettingsError(f"--files-from {source}: not UTF-8 text with one path a line")
    lines = [line.removesuffix("\r") for line in text.split("\n") if line.strip()]
    return [line if os.path.exists(line) else line.strip().strip('"') for line in lines]


def find_files(typed: Iterable[str], documents: bool, out: Path | None) -> list[Found]:
    """The files named, and those in the folders named: images, or for `render` and `export` documents."""
    found: list[Found] = []
    for path in typed:
        if path != "-" and os.path.isdir(path):
            barred = {os.path.realpath(out)} - {os.path.realpath(path)} if out and not documents else set()
            inside = [file for file in _walk(path, "", barred, not documents) if file.error or _is_wanted(file.name, documents)]
            found += inside or [Found(path, "", f"no {'documents' if documents else 'images'} in this folder")]
        else:
            found.append(Found(path, "stdin" if path == "-" else os.path.basename(path)))
    return found


def _is_wanted(name: str, documents: bool) -> bool:
    return PurePosixPath(name).name == DOCUMENT if documents else bool(_IMAGES.search(name))


def _walk(folder: str, below: str, barred: set[str], without_results: bool) -> Iterator[Found]:
    """Files in sorted order, without hidden ones or the `barred` folders. Links are followed, but not in circles."""
    if (real := os.path.realpath(folder)) in barred:
        return
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError as error:
        yield Found(folder, below, cause(error))
        return
    written = Folder(Path(folder)).keys
    results = {below + name for name in written} if without_results else set()
    names = [name for name in names if not (written and name == EARLIER and any(Path(folder, name).glob(f"*/{LEDGER}")))]
    for name in names:
        path = os.path.join(folder, name)
        inside = (
            _walk(path, f"{below}{name}/", barred | {real}, without_results)
            if os.path.isdir(path)
            else [Found(path, below + name)]
        )
        yield from (file for file in inside if file.name not in results)


def jobs_of(file: Found, documents_only: bool) -> Iterator[Job]:
    """One job for an image, and one for each document in a file or stream."""
    try:
        if file.error:
            raise InputError(file.error)
        if file.path == "-":
            yield from _jobs_in(iter(sys.stdin.buffer.readline, b""), file, documents_only)
        elif documents_only or file.path.lower().endswith(_DOCUMENTS) or not os.path.isfile(file.path):
            with open(file.path, "rb") as stream:
                yield from _jobs_in(iter(stream), file, documents_only)
        else:
            yield Job(file.path, file.name)
    except (InputError, OSError) as error:
        yield Job("stdin" if file.path == "-" else file.path, error=cause(error) if isinstance(error, OSError) else str(error))


def _jobs_in(lines: Iterator[bytes], file: Found, documents_only: bool) -> Iterator[Job]:
    first = next((line for line in lines if line.strip()), b"")
    if is_json(first):
        home = Path(file.path).parent if os.path.isfile(file.path) else None
        for number, text in enumerate(split_documents(chain([first], lines)), 1):
            label = "stdin" if file.path == "-" else file.path
            yield _document_job(text, home, label if number == 1 else f"{label}, document {number}")
    elif not first:
        raise InputError("it is empty")
    elif documents_only or file.path.lower().endswith(_DOCUMENTS):
        raise InputError("not a document, such as `imparse parse` or a stage command wrote")
    else:
        data = b"".join([first, *lines])
        yield Job(file.name if file.path == "-" else file.path, file.name, data=data, embedded_hash=content_hash(data))


def _document_job(text: bytes, home: Path | None, label: str) -> Job:
    try:
        header = read_header(text)
    except InputError as error:
        return Job(label, error=str(error))
    image = header.image
    if header.error:
        return Job(image.path, error=header.error)
    embedded = image.sha256 if image.data else None
    path = found_from(home, image.path) if home and not embedded else image.path
    parts = (image.name or os.path.basename(image.path)).replace("\\", "/").split("/")
    name = (
        "/".join(part for part in parts if part.strip(".") and not Path(part).drive) or "image"
    )  # never leads out of the folder
    return Job(path, name, label if home else "", embedded_hash=embedded, document=text, home=home, page=image.page)


class Companion:
    """The file of --right, --regions or --calib for each input: one for all, or from a folder by relative path and stem."""

    def __init__(self, role: str, path: str) -> None:
        self.role, self.path = role, path
        by_stem = os.path.isdir(path) and ROLES[role].content != "templates"
        self.index: dict[str, list[str]] | None = defaultdict(list) if by_stem else None
        for file in _walk(path, "", set(), False) if self.index is not None else ():
            if self.index is not None and (ROLES[role].content == "text") != _is_wanted(file.name, documents=False):
                self.index[os.path.splitext(file.name)[0]].append(file.path)

    def attach(self, job: Job) -> Job:
        matches = [self.path] if self.index is None else self.index.get(os.path.splitext(job.name)[0], [])
        if job.error or len(matches) == 1:
            return job if job.error else replace(job, companions=job.companions | {self.role: matches[0]})
        problem = f"several files match: {', '.join(matches)}" if matches else f"no file in {self.path} matches it"
        return replace(job, error=f"--{self.role}: {problem}")
