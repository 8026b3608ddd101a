"""The files behind one parse, read when a stage first needs them and checked against their hashes."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from imparse.document.hints import Hint, read_hints
from imparse.document.model import File, Source
from imparse.document.template import Template
from imparse.errors import InputError
from imparse.image import Image
from imparse.runtime.files import content_hash, read_file

from .formats import count_pages, read_labels, read_pixels
from .metadata import for_embedding
from .roles import ROLES
from .templates import template_bytes, templates_in


@contextmanager
def _naming(role: str, path: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"the {ROLES[role].noun} {path}: {error}") from None


def _content(role: str, path: str) -> bytes:
    return template_bytes(path) if role in ROLES and ROLES[role].content == "templates" else read_file(path)


def companions(paths: Mapping[str, str]) -> dict[str, File]:
    """Records of the right view, label image and calibration that go with an image."""
    files = {}
    for role, path in paths.items():
        with _naming(role, path):
            files[role] = File(path=path, sha256=content_hash(_content(role, path)))
    return files


def array_file(data: bytes) -> File:
    """The record of an encoded array, which travels in the document."""
    return File(path="array", sha256=content_hash(data), data=base64.b64encode(data).decode())


def _checked(file: File, what: str, role: str = "") -> bytes:
    if file.data:
        return base64.b64decode(file.data)
    if not Path(file.path).exists():
        raise InputError(f"the {what} {file.path} is gone (not found)")
    data = _content(role, file.path)
    if content_hash(data) != file.sha256:
        raise InputError(f"the {what} {file.path} has changed since the document was made")
    return data


@dataclass
class Sources:
    source: Source
    inputs: dict[str, File]
    megapixels: float
    notes: list[str] = field(default_factory=list)
    pixels: np.ndarray | None = None
    """The decoded image, if it is at hand."""
    hints: list[Hint] = field(default_factory=list)

    @classmethod
    def decode(
        cls, data: bytes, path: str, page: int, inputs: dict[str, File], megapixels: float, embed: bool = False
    ) -> Sources:
        pixels, notes = read_pixels(data, page)
        embedded = base64.b64encode(for_embedding(data, pixels)).decode() if embed else None
        source = Source(
            path=path, sha256=content_hash(data), width=pixels.shape[1], height=pixels.shape[0], page=page, data=embedded
        )
        return cls(source, inputs, megapixels, notes, pixels)

    def verify(self) -> bytes:
        """The image's file, which must be the one that the document was made from."""
        return _checked(self.source, "image")

    @cached_property
    def image(self) -> Image:
        pixels, self.pixels = self.pixels, None
        if pixels is None:
            data = self.verify()
            is_alone = self.source.data and count_pages(data) == 1  # a document embeds only its own page
            pixels = read_pixels(data, 1 if is_alone else self.source.page)[0]
        if pixels.shape[:2] != (self.source.height, self.source.width):
            raise InputError("malformed document: its size is not its image's")
        return Image.of(pixels, self.megapixels)

    def _read(self, role: str) -> bytes:
        return _checked(self.inputs[role], ROLES[role].noun, role)

    def add_hints(self, more: Sequence[Hint]) -> None:
        """A file of hints takes the place of those that a document brought, and then travels in the document itself."""
        if "hints" in self.inputs:
            with _naming("hints", self.inputs["hints"].path):
                self.hints = read_hints(self._read("hints"))
            self.inputs = {role: file for role, file in self.inputs.items() if role != "hints"}
        self.hints = self.hints + [hint for index, hint in enumerate(more) if hint not in [*self.hints, *more[:index]]]

    def right(self) -> Image | None:
        if "right" not in self.inputs:
            return None
        data = self._read("right")
        with _naming("right", self.inputs["right"].path):
            return Image.of(read_pixels(data)[0], self.megapixels)

    def calibration(self) -> str | None:
        return self._read("calib").decode("utf-8-sig", "replace") if "calib" in self.inputs else None

    def templates(self) -> list[Template]:
        return templates_in(self._read("template")) if "template" in self.inputs else []

    def labels(self) -> np.ndarray:
        data = self._read("regions")
        with _naming("regions", self.inputs["regions"].path):
            labels = read_labels(data)
            if labels.shape != (self.source.height, self.source.width):
                raise InputError(
                    f"it is {labels.shape[1]} x {labels.shape[0]}, but the image is {self.source.width} x {self.source.height}"
                )
        return labels
