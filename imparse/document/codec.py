"""The document as JSON, and its schema."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from imparse.errors import InputError
from imparse.runtime.files import found_from, relative_to

from .checks import check
from .header import BYTE_ORDER_MARK, read_header
from .migrations import current_settings
from .model import SECTIONS, Document
from .units import Frame

_Parts = dict[str, msgspec.Raw]


def _array(kind: type, value: Any) -> np.ndarray:
    array = np.asarray(value)
    if array.ndim == 0 or array.dtype.kind not in "if":
        raise ValueError("Expected an array of numbers")
    return array


def _with_paths(document: Document, move: Callable[[str], str]) -> Document:
    def moved(file: Any) -> Any:
        return file if file.data else replace(file, path=move(file.path))

    inputs = {role: moved(file) for role, file in (document.inputs or {}).items()}
    return replace(document, image=moved(document.image), inputs=inputs or None)


def encode(document: Document, folder: Path | None = None) -> bytes:
    """One line of JSON. For a document that will lie in a folder, paths are made relative to it."""
    if folder is not None:
        document = _with_paths(document, lambda path: relative_to(path, folder))
    try:
        return msgspec.json.encode(document, enc_hook=np.ndarray.tolist) + b"\n"
    except UnicodeEncodeError:
        raise InputError("its path is not valid UTF-8, so JSON cannot hold it; rename the file") from None


def decode(text: bytes, folder: Path | None = None) -> Document:
    """A document whose paths lead from the current folder; `folder` is where it lay."""
    text = text.removeprefix(BYTE_ORDER_MARK)
    if error := read_header(text).error:
        raise InputError(error)
    try:
        document = msgspec.json.decode(text, type=Document, dec_hook=_array)
    except msgspec.DecodeError as error:
        raise InputError(f"malformed document: {error}") from None
    except RecursionError:
        raise InputError("malformed document: it is nested too deeply") from None
    check(document)
    # Tools such as jq write 1.0 as 1; mapping each part onto itself gives its numbers their types again.
    sections = Frame(document.frame.full, document.frame.full).to_full({key: getattr(document, key) for key in SECTIONS})
    document = replace(document, settings=current_settings(document.settings), **sections)
    return document if folder is None else _with_paths(document, lambda path: found_from(folder, path))


def without_results(text: bytes, stages: Collection[str]) -> bytes:
    """A document's text with all results left out, if they are all of these stages. That is much quicker to decode."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, KeyError, RecursionError):  # `decode` says what is wrong with it
        parts = msgspec.json.decode(text, type=_Parts)
        if msgspec.json.decode(parts["recipes"], type=_Parts).keys() <= set(stages):
            return msgspec.json.encode({key: part for key, part in parts.items() if key not in (*SECTIONS, "graph")})
    return text


def as_builtins(part: Any) -> Any:
    """Any part of a document as plain dictionaries and lists."""
    return msgspec.to_builtins(part, enc_hook=np.ndarray.tolist)


def schema() -> dict[str, Any]:
    body = msgspec.json.schema(Document, schema_hook=lambda kind: {"type": "array"})
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **body}
