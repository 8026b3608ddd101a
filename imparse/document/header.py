"""What can be known of a document without loading any numerical library: its image, or that it records a failure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from imparse.errors import InputError, NewerDocumentError

VERSION = 1
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class ImageHeader(msgspec.Struct):
    path: str
    name: str | None = None
    page: int = 1
    sha256: str = ""
    data: msgspec.Raw = msgspec.Raw()


class Header(msgspec.Struct):
    image: ImageHeader
    error: str | None = None


class _Stamp(msgspec.Struct):
    format: object = None
    version: object = None


def is_json(start: bytes) -> bool:
    if start.startswith((b"\xff\xfe{", b"\xfe\xff\x00{")):
        raise InputError("the document is saved as UTF-16; save it as UTF-8")
    return start.removeprefix(BYTE_ORDER_MARK).lstrip().startswith(b"{")


def read_header(text: bytes) -> Header:
    try:
        stamp = msgspec.json.decode(text, type=_Stamp)
        if stamp.format != "imparse":
            raise InputError('not an imparse document: it lacks "format": "imparse"')
        if isinstance(stamp.version, int) and stamp.version > VERSION:
            raise NewerDocumentError(
                f"the document is from a newer version of imparse (format {stamp.version}); upgrade to read it"
            )
        return msgspec.json.decode(text, type=Header)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"malformed document: {error}") from None
    except RecursionError:
        raise InputError("malformed document: it is nested too deeply") from None


def split_documents(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The documents in a stream: one a line, or indented over many lines as jq and editors leave them."""
    pending: list[bytes] = []
    for line in chain((line.removeprefix(BYTE_ORDER_MARK) for line in lines), [b""]):
        if line.strip() == b"{" or (pending and line and not line.startswith(b"}")):
            pending.append(line)
        elif pending or line.strip():
            yield b"".join([*pending, line])
            pending = []


def failure_line(path: str, error: str) -> bytes:
    """What stands for a failed input in a stream."""
    path, error = (text.encode(errors="backslashreplace").decode() for text in (path, error))
    return msgspec.json.encode({"format": "imparse", "version": VERSION, "image": {"path": path}, "error": error}) + b"\n"
