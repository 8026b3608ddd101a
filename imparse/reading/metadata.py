"""JPEG, PNG and WebP files without their metadata, which may be private, and which decoders stumble over.

Only what says how to show the pixels is kept: the colour profile and the orientation.
"""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

import cv2
import numpy as np

PNG = b"\x89PNG\r\n\x1a\n"
_PNG_KEPT = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"iCCP", b"acTL", b"fcTL", b"fdAT"}
_WEBP_KEPT = {b"VP8 ", b"VP8L", b"ALPH", b"ICCP", b"ANIM", b"ANMF"}
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_START_OF_SCAN, _END_OF_IMAGE, _COMMENT = 0xDA, 0xD9, 0xFE
_EXIF = b"Exif\0\0"
_ORIENTATION = 274
_XMP_ORIENTATION = re.compile(rb'tiff:Orientation(?:="|>)([1-8])')
_MOST_TEXT = 1 << 20  # bytes of a compressed text in which the orientation is looked for


def stripped(data: bytes) -> bytes | None:
    """The file with its pixels' bytes untouched, or None if it has another format. Damage is left for the decoder to find."""
    if data.startswith(b"\xff\xd8\xff"):
        return _jpeg(data)
    if data.startswith(PNG):
        return _png(data)
    return _webp(data) if data.startswith(b"RIFF") and data[8:12] == b"WEBP" else None


def for_embedding(data: bytes, pixels: np.ndarray) -> bytes:
    """What a document may hold of a file that was read as `pixels`. Other formats can hide metadata anywhere, and become PNG."""
    return stripped(data) or cv2.imencode(".png", pixels[..., [2, 1, 0, 3][: pixels.shape[2]]])[1].tobytes()


def _exif_orientation(exif: bytes) -> int | None:
    """Only this one entry is read, so the others may be as odd as they like."""
    exif = exif.removeprefix(_EXIF)
    order = "<" if exif.startswith(b"II") else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(order + "I", exif, 4)
        for index in range(struct.unpack_from(order + "H", exif, start)[0]):
            tag, kind, _, field = struct.unpack_from(order + "HHI4s", exif, start + 2 + 12 * index)
            if tag == _ORIENTATION:
                return struct.unpack_from(order + {3: "H", 8: "H", 4: "I", 9: "I"}.get(kind, "B"), field)[0]
    return None


def _bare_exif(exifs: list[bytes], texts: list[bytes]) -> bytes:
    """An EXIF block with nothing but the orientation that these blocks or XMP texts give; empty for an upright image."""
    found = [_exif_orientation(exif) for exif in exifs]
    found += [int(match[1]) for text in texts if (match := _XMP_ORIENTATION.search(text))]
    orientation = next((value for value in found if value is not None), 1)
    return struct.pack("<2sHIHHHIII", b"II", 42, 8, 1, _ORIENTATION, 3, 1, orientation, 0) if 1 < orientation <= 8 else b""


def _jpeg_segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def _jpeg(data: bytes) -> bytes:
    """Whatever follows the image's end, such as a second picture or a video, goes too."""
    kept: list[bytes] = []
    exifs: list[bytes] = []
    texts: list[bytes] = []
    position, in_scan = 2, False
    while match := _JPEG_MARKER.search(data, position):
        start, marker = match.start(), match[0][1]
        if in_scan:
            kept.append(data[position:start])
        if marker == _END_OF_IMAGE:
            kept.append(match[0])
            break
        position = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        content, in_scan = data[start + 4 : position], marker == _START_OF_SCAN
        if marker == 0xE1:
            (exifs if content.startswith(_EXIF) else texts).append(content)
        elif marker == 0xE0 and content.startswith(b"JFIF\0"):
            kept.append(_jpeg_segment(marker, content[:12] + b"\0\0"))  # without its thumbnail
        elif marker == 0xEE and content.startswith(b"Adobe"):  # it says how the colours are coded
            kept.append(_jpeg_segment(marker, content[:12]))
        elif not (0xE0 <= marker <= 0xEF or marker == _COMMENT) or content.startswith(b"ICC_PROFILE\0"):
            kept.append(data[start:position])
    else:
        kept.append(data[position:] if in_scan else b"")
    if exif := _bare_exif(exifs, texts):
        kept.insert(kept[0].startswith(b"\xff\xe0"), _jpeg_segment(0xE1, _EXIF + exif))
    return b"".join([data[:2], *kept])


def _png_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each one's kind, and the whole of it."""
    position, kind = len(PNG), b""
    while position < len(data) and kind != b"IEND":
        end = position + 12 + int.from_bytes(data[position : position + 4])
        kind = data[position + 4 : position + 8]
        yield kind, data[position:end]
        position = end


def _png_text(kind: bytes, content: bytes) -> bytes:
    text = content.partition(b"\0")[2]
    if kind == b"tEXt" or (kind == b"iTXt" and text.startswith(b"\0")):
        return text
    return zlib.decompressobj().decompress(text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[-1], _MOST_TEXT)


def _png(data: bytes) -> bytes:
    kept: list[bytes] = []
    exifs: list[bytes] = []
    texts: list[bytes] = []
    for kind, chunk in _png_chunks(data):
        content = chunk[8:-4]
        if kind in _PNG_KEPT:
            kept.append(chunk)
        elif kind == b"eXIf":
            exifs.append(content)
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            with suppress(zlib.error, ValueError):
                if content.startswith(b"XML:com.adobe.xmp\0"):
                    texts.append(_png_text(kind, content))
                elif content.startswith(b"Raw profile type exif\0"):  # ImageMagick's: a name, a length, and lines of hex
                    exifs.append(bytes.fromhex(_png_text(kind, content).split(b"\n", 3)[-1].decode()))
    if exif := _bare_exif(exifs, texts):
        kept.insert(1, len(exif).to_bytes(4) + b"eXIf" + exif + zlib.crc32(b"eXIf" + exif).to_bytes(4))
    return b"".join([PNG, *kept])


def _riff_chunk(kind: bytes, content: bytes) -> bytes:
    return kind + len(content).to_bytes(4, "little") + content + b"\0" * (len(content) % 2)


def _webp(data: bytes) -> bytes:
    kept: list[bytes] = []
    others: dict[bytes, bytes] = {}
    position, end = 12, min(8 + int.from_bytes(data[4:8], "little"), len(data))
    while position < end:
        kind, size = data[position : position + 4], int.from_bytes(data[position + 4 : position + 8], "little")
        if kind in _WEBP_KEPT:
            kept.append(data[position : position + 8 + size + size % 2])
        else:
            others[kind] = data[position + 8 : position + 8 + size]
        position += 8 + size + size % 2
    if header := others.get(b"VP8X"):
        exif = _bare_exif([others.get(b"EXIF", b"")], [others.get(b"XMP ", b"")])
        flags = header[0] & ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP) | _WEBP_HAS_EXIF * bool(exif)
        kept = [_riff_chunk(b"VP8X", bytes([flags]) + header[1:]), *kept, _riff_chunk(b"EXIF", exif) if exif else b""]
    return _riff_chunk(b"RIFF", b"".join([b"WEBP", *kept]))
