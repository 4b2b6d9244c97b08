"""Printing. Results go to standard output, and progress to standard error."""

import json
import re
import sys
import time
from collections.abc import Iterable, Sequence
from typing import NoReturn

import typer

MOST_FAILURES_SHOWN = 50

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_LOG_EVERY_SECONDS = 5


def harmless(text: object) -> str:
    """Text from a file must not move the cursor or recolour the terminal."""
    return _CONTROL.sub(" ", str(text))


def warn(message: object) -> None:
    print(("\r\x1b[K" if sys.stderr.isatty() else "") + harmless(message), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_result(value: object, text: str, *, as_json: bool) -> None:
    print(json.dumps(value) if as_json else text)


def exit_for(failures: Sequence[object]) -> NoReturn:
    for failure in failures[:MOST_FAILURES_SHOWN]:
        warn(f"failed: {failure}")
    raise typer.Exit(1 if failures else 0)


def print_table(rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """The first columns hold text and align left; the rest hold numbers and align right."""
    cells = [[harmless(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell.ljust(width) if place < text_columns else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        print("  ".join(padded).rstrip())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class ProgressLine:
    """One line that is rewritten in a terminal, and logged now and then elsewhere."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._started = time.monotonic()
        self._logged = self._started - _LOG_EVERY_SECONDS

    def show(self, done: int, total: int | None = None) -> None:
        now = time.monotonic()
        rate = done / max(now - self._started, 1e-3)
        line = f"{done:,}{f' of {total:,}' if total else ''} {self._unit}, {rate:,.0f} a second"
        if total and rate:
            minutes, seconds = divmod(round(max(total - done, 0) / rate), 60)
            line += f", {minutes} min {seconds:02} s left"
        if sys.stderr.isatty():
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif now - self._logged >= _LOG_EVERY_SECONDS:
            self._logged = now
            warn(line)

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *exception: object) -> None:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
