"""The templates behind --template: one file, or all in a folder."""

from __future__ import annotations

from pathlib import Path

from imparse.document.template import NotTemplateError, Template, decode_template
from imparse.errors import InputError
from imparse.runtime.files import read_file

_BETWEEN = b"\0"  # JSON cannot hold it


def template_bytes(path: str) -> bytes:
    """The checked files, joined, which is what a document keeps the hash of. A folder's other JSON files are passed over."""
    if not Path(path).is_dir():
        text = read_file(path)
        decode_template(text)
        return text
    texts = []
    for file in sorted(Path(path).glob("[!.]*.[jJ][sS][oO][nN]")):
        try:
            texts.append(template_bytes(str(file)) if file.is_file() else b"")
        except NotTemplateError:
            continue
        except InputError as error:
            raise InputError(f"{file.name}: {error}") from None
    if not any(texts):
        raise InputError("no templates in this folder")
    return joined([text for text in texts if text])


def joined(texts: list[bytes]) -> bytes:
    return _BETWEEN.join(texts)


def templates_in(data: bytes) -> list[Template]:
    return [decode_template(text) for text in data.split(_BETWEEN)]
