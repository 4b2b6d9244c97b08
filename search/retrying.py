"""Waiting out an outage."""

import random
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from radsift.classifiers.errors import UnavailableError

_LONGEST_PAUSE_SECONDS = 5

Result = TypeVar("Result")


def pauses() -> Iterator[float]:
    """Seconds that double up to a limit, with jitter so that workers do not return together."""
    pause = 0.1
    while True:
        yield pause * random.uniform(0.5, 1)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def patiently(
    action: Callable[[], Result], seconds: float, on_wait: Callable[[Exception], None] | None = None
) -> Result:
    """`action` must be safe to repeat."""
    deadline, waits = time.monotonic() + seconds, pauses()
    while True:
        try:
            return action()
        except UnavailableError as error:
            if time.monotonic() > deadline:
                raise
            if on_wait:
                on_wait(error)
            time.sleep(next(waits))
