"""What passes between the command and its workers."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from imparse.document.hints import Hint


@dataclass(frozen=True)
class Request:
    """What is to be done to every input."""

    command: str
    preset: dict[str, Any] | None = None
    """The changes that --pipeline makes to the defaults. Without it, a document's own settings are the base."""
    changes: dict[str, Any] = field(default_factory=dict)
    skip: tuple[str, ...] = ()
    form: str = ""
    """The format to export to."""
    pictures: bool = True
    stream: bool = False
    force: bool = False
    hints: tuple[Hint, ...] = ()
    choices: dict[str, Any] = field(default_factory=dict)
    """The keywords for the format's maker."""

    @property
    def on_documents(self) -> bool:
        return self.command in ("render", "export")


@dataclass(frozen=True)
class Job:
    """One input. It is an image unless it has a `document`."""

    path: str
    """The image's path, as typed."""
    name: str = ""
    """Where its result belongs below the output folder."""
    label: str = ""
    """What messages call it, if not its path."""
    data: bytes | None = None
    """An image from standard input."""
    embedded_hash: str | None = None
    document: bytes | None = None
    home: Path | None = None
    """The folder that the document lay in."""
    page: int = 1
    companions: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None
    error: str = ""
    """Why it has failed already."""

    def without_content(self) -> Job:
        """What an outcome needs of it, so that no image or document is sent back."""
        return replace(self, data=None, document=None)


@dataclass(frozen=True)
class Outcome:
    """One page of an input: done, or failed."""

    job: Job
    line: bytes = b""
    """The document, if it is to be streamed."""
    summary: str = ""
    warnings: tuple[str, ...] = ()
    error: str = ""
    ends_run: bool = False
    notes: tuple[str, ...] = ()
    """What was done to the user's files."""
    folder: Path | None = None
    shares: dict[str, Any] = field(default_factory=dict)
    """By file, its part of the exports that gather a whole folder; None if the part that is there no longer holds."""


def failed(job: Job, error: str, ends_run: bool = False) -> list[Outcome]:
    return [Outcome(job.without_content(), error=error, ends_run=ends_run)]


def page_folder(folder: Path, page: int) -> Path:
    return folder if page == 1 else folder / f"page-{page}"
