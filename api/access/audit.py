"""The log of clinical access: a file of JSON lines for each day and machine, only added to."""

import heapq
import os
import socket
from collections.abc import Callable, Iterator
from datetime import date, datetime
from itertools import groupby
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, ValidationError

from radsift.classifiers.errors import UnavailableError
from radsift.search.record import Frozen

_DAY = slice(len("2000-01-01"))


class Access(Frozen):
    """It holds no query, path or upload, since a user may type a patient's name into any."""

    format: Literal[1] = 1
    time: AwareDatetime
    user: str
    via: str
    address: str
    action: str  # The method, and the route's pattern.
    status: int
    read: list[str]
    changed: list[str]
    withheld: list[str]


def log_access(folder: Path, access: Access) -> None:
    """One write in append mode, so that the lines of several processes never mix.

    The line break comes first: a line that a full disk cut short then spoils no other.
    """
    file = f"{folder}/{access.time.date()}-{socket.gethostname()}.jsonl"
    line, flags = f"\n{access.model_dump_json()}".encode(), os.O_WRONLY | os.O_APPEND | os.O_CREAT
    try:
        try:
            descriptor = os.open(file, flags, 0o600)
        except FileNotFoundError:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(file, flags, 0o600)
        with os.fdopen(descriptor, "ab", buffering=len(line)) as opened:
            opened.write(line)
    except OSError as error:
        raise UnavailableError(f"The audit log cannot be written: {error.strerror}.") from error


def read_log(folder: Path, since: date, on_damage: Callable[[str], None]) -> Iterator[Access]:
    """Of every machine, oldest first."""
    files = sorted(file for file in folder.glob("*.jsonl") if file.name[_DAY] >= since.isoformat())
    for _, of_day in groupby(files, lambda file: file.name[_DAY]):
        yield from heapq.merge(*(_lines(file, on_damage) for file in of_day), key=_time)


def _time(access: Access) -> datetime:
    return access.time


def _lines(file: Path, on_damage: Callable[[str], None]) -> Iterator[Access]:
    with file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield Access.model_validate_json(line)
            except ValidationError:
                on_damage(f"{file}, line {number}: it is damaged")
