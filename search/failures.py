"""What could not be indexed, and why. A failure is kept until its input is read again."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from radsift.search.record import Frozen
from radsift.search.store import Store, version_now

SHELF = "failures"


class Failure(Frozen):
    format: Literal[1] = 1
    place: str = Field(description="The file, or the message, that was being read")
    part: str | None = Field(
        default=None, description="The row, figure or archive member within it"
    )
    cause: str
    time_us: int = Field(default_factory=version_now)

    @property
    def key(self) -> str:
        return hashlib.sha256(repr((self.place, self.part)).encode()).hexdigest()[:24]

    def __str__(self) -> str:
        return f"{self.place}{f', {self.part}' if self.part else ''}: {self.cause}"


def record_failures(store: Store, failures: Sequence[Failure]) -> None:
    if failures:
        store.put_notes(SHELF, {failure.key: failure.model_dump_json() for failure in failures})


def list_failures(store: Store) -> list[Failure]:
    failures = map(Failure.model_validate_json, store.notes(SHELF).values())
    return sorted(failures, key=lambda failure: (failure.place, failure.time_us))


def forget_failures(store: Store, failures: Sequence[Failure]) -> None:
    if failures:
        store.remove_notes(SHELF, [failure.key for failure in failures])
