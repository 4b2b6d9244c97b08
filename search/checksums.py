"""Stored bytes end in a CRC-32, so that a flipped bit is noticed instead of believed."""

import zlib

CHECKSUM_BYTES = 4


def sealed(name: str, data: bytes) -> bytes:
    """The checksum covers `name` too, so the bytes cannot pass for those of another name."""
    return data + _checksum(name, data)


def unsealed(name: object, stored: object) -> bytes | None:
    """None if it is damaged. Damage can even change the type that SQLite gives a value."""
    if not (isinstance(name, str) and isinstance(stored, bytes)):
        return None
    data = stored[:-CHECKSUM_BYTES]
    return data if _checksum(name, data) == stored[-CHECKSUM_BYTES:] else None


def _checksum(name: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(CHECKSUM_BYTES)
