"""Tells clinical files from others, without importing any library that reads them."""

import re
import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from radsift.indexer import pictures

Format = Literal["dicom", "volume", "aim", "osirix"]

VOLUME_SUFFIXES = (".nii", ".nii.gz", ".nrrd")
HEAD_BYTES = 16_384

_DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")
# Old files have no preamble, and start with one of the first attributes of group 2 or 8.
_BARE_DICOM = re.compile(rb"[\x02\x08]\0[\0-\x18]\0(?:UL|OB|CS|UI|DA|[\0-\xff]\0\0\0)")
_AIM = re.compile(rb'<(?:\w{1,20}:)?ImageAnnotation|"ImageAnnotationCollection"')
_COLUMN = re.compile(rb'(?im)(?:^|[,;\t|{\xbf\xfe])[ "]{0,9}(?:patient|mask)[ "]{0,9}[,;\t|:\r\n]')
_MEMBER = re.compile(rb"(?i)DICM|dicom|\.(?:dcm|nii|nrrd)")


@dataclass(frozen=True)
class Found:
    path: Path
    kind: Format
    place: str  # Hidden, and so fit for a failure.
    name: str  # What it is known by in its source, if it has no UID.


def format_of(name: str, head: bytes) -> Format | None:
    """From a file's name and its first bytes. DICOM files often have no suffix."""
    name = name.lower()
    if name.endswith(VOLUME_SUFFIXES):
        return "volume"
    if name.endswith(_DICOM_SUFFIXES) or head[128:132] == b"DICM" or _BARE_DICOM.match(head):
        return "dicom"
    if name.endswith((".xml", ".json", ".aim")):
        text = head.replace(b"\0", b"")
        if _AIM.search(text):
            return "aim"
        if b"<plist" in text and b"<key>ROIs</key>" in text:
            return "osirix"
    return None


def file_format(file: Path) -> Format | None:
    is_picture = file.name.lower().endswith(pictures.SUFFIXES)
    return None if is_picture else format_of(file.name, _head(file))


def seems_clinical(file: Path) -> bool:
    """For a table or package that could not be read, going by what its first bytes show."""
    head = _head(file)
    with suppress(zlib.error, struct.error):
        is_zip = head.startswith(b"PK")
        start = 30 + sum(struct.unpack_from("<HH", head, 26)) if is_zip else 0
        head += zlib.decompressobj(-15 if is_zip else 31).decompress(head[start:], HEAD_BYTES)
    return bool(_MEMBER.search(head) or _COLUMN.search(head.replace(b"\0", b"")))


def _head(file: Path) -> bytes:
    # Opening a pipe would wait for ever.
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(HEAD_BYTES)
    return b""
