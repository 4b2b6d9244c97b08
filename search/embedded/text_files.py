"""Checks the files of a tantivy index, which believes whatever it reads. Damage is a ValueError."""

import json
import mmap
import struct
import zlib
from contextlib import suppress
from pathlib import Path

from radsift.search.checksums import CHECKSUM_BYTES, sealed, unsealed
from radsift.search.images import write_whole

_POSITION, _META = "position", "meta.json"
# Each file of a segment ends in a footer of JSON, the footer's length, and a magic number.
_TAIL = struct.Struct("<II")


def write_position(folder: Path, position: int) -> None:
    """The number of the last write indexed, which holds only with the segments as they now are."""
    write_whole({folder / _POSITION: sealed((folder / _META).read_text(), b"%d" % position)})


def checked_position(folder: Path, checked: set[str]) -> int:
    """A segment's file never changes, so those named in `checked` are not read again."""
    meta = (folder / _META).read_text()
    if not (position := unsealed(meta, (folder / _POSITION).read_bytes())):
        raise ValueError("the list of segments is damaged")
    segments = {segment["segment_id"].replace("-", "") for segment in json.loads(meta)["segments"]}
    for file in folder.iterdir():
        if file.name not in checked and file.name.partition(".")[0] in segments:
            _check(file)
            checked.add(file.name)
    return int(position)


def is_at_position(folder: Path, position: int) -> bool:
    """Unlike `checked_position`, it can be asked while the segments are changing."""
    with suppress(OSError):
        stored = (folder / _POSITION).read_bytes()
        return stored[:-CHECKSUM_BYTES] == b"%d" % position
    return False


def _check(file: Path) -> None:
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as data:
        footer_end = len(data) - _TAIL.size
        if footer_end > 0:
            end = max(footer_end - _TAIL.unpack(data[footer_end:])[0], 0)
            with memoryview(data)[:end] as body:
                if data[end:footer_end].endswith(b'"crc":%d}' % zlib.crc32(body)):
                    return
    raise ValueError(f"{file.name} is damaged")
