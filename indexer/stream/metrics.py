"""A worker's Prometheus metrics."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from prometheus_client import Counter, Gauge, Histogram

from radsift.indexer.commit import Tally

_OUTCOMES = ("added", "updated", "unchanged", "outdated", "removed", "failed")

STAGE_SECONDS = Histogram("radsift_stage_seconds", "Time that a batch spent in a stage", ["stage"])
RECORDS = Counter("radsift_records", "Records, by what became of them", ["outcome"])
MESSAGES = Counter("radsift_messages", "Messages processed")
DEAD_LETTERS = Counter("radsift_dead_letters", "Messages sent to the dead-letter topic")
OUTAGES = Counter("radsift_retries", "Waits for a broker or store that could not be used")
LAG = Gauge("radsift_lag_messages", "Messages that the workers' group has yet to commit")


@contextmanager
def timing(stage: str) -> Iterator[None]:
    with STAGE_SECONDS.labels(stage).time():
        yield


def record_batch(seconds: Mapping[str, float], tally: Tally, messages: int, dead: int) -> None:
    for stage, spent in seconds.items():
        STAGE_SECONDS.labels(stage).observe(spent)
    for outcome in _OUTCOMES:
        RECORDS.labels(outcome).inc(getattr(tally, outcome))
    MESSAGES.inc(messages)
    DEAD_LETTERS.inc(dead)
