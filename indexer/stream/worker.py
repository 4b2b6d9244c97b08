"""The consumer: reads a batch, runs the pipeline, writes durably, and only then commits."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kafka import KafkaConsumer, errors

from radsift.classifiers.errors import InputError, UnavailableError
from radsift.indexer.commit import Tally, commit
from radsift.indexer.ingest import paired
from radsift.indexer.items import Deletion, Document
from radsift.indexer.models import Models
from radsift.indexer.pipeline import process
from radsift.indexer.stream import metrics
from radsift.indexer.stream.dead_letters import bury, place_of
from radsift.indexer.stream.messages import decode
from radsift.search.cluster.broker import Broker
from radsift.search.failures import Failure
from radsift.search.generations import live
from radsift.search.images import Images
from radsift.search.retrying import pauses
from radsift.search.store import Store

_BATCH_MESSAGES = 250
_BATCH_BYTES = 2 << 20
_POLL_MS = 250
# A killed worker's partitions wait this long for another.
_SESSION_MS = 10_000
_PROBE_EVERY_SECONDS = 5

_log = logging.getLogger(__name__)


@dataclass
class Worker:
    broker: Broker
    store: Store
    images: Images
    models: Models
    roots: Sequence[Path]
    stopping: threading.Event = field(default_factory=threading.Event)
    is_ready: bool = False
    tally: Tally = field(default_factory=Tally)

    def run(self, *, until_idle: bool = False) -> None:
        """Until `stopping` is set. An outage is waited out, however long it lasts."""
        consumer: KafkaConsumer | None = None
        waits, probed = pauses(), 0.0
        try:
            while not self.stopping.is_set():
                try:
                    consumer = consumer or self._join()
                    is_idle = not self._step(consumer)
                    # A poll is silent about a broker that has gone, so ask now and then.
                    if (until_idle and is_idle) or time.monotonic() - probed > _PROBE_EVERY_SECONDS:
                        waiting, probed = self._probe(), time.monotonic()
                        self.is_ready = True
                        if until_idle and not waiting:
                            return
                    waits = pauses()
                except UnavailableError as error:
                    self.is_ready, probed = False, 0.0
                    metrics.OUTAGES.inc()
                    _log.warning("%s Trying again.", error)
                    self.stopping.wait(next(waits))
        finally:
            if consumer:
                # Leaving the group hands the partitions over at once.
                with suppress(errors.KafkaError):
                    consumer.close(autocommit=False, timeout_ms=3_000)

    def _join(self) -> KafkaConsumer:
        self.models.load().network  # noqa: B018  Loaded now, so that the first message is quick.
        consumer = self.broker.consumer(
            self.broker.workers_group,
            max_poll_records=_BATCH_MESSAGES,
            fetch_max_bytes=_BATCH_BYTES,
            fetch_max_wait_ms=_POLL_MS,
            session_timeout_ms=_SESSION_MS,
            heartbeat_interval_ms=1_000,
        )
        consumer.subscribe([self.broker.ingest_topic])
        return consumer

    def _probe(self) -> int:
        live(self.store)
        waiting = self.broker.waiting(self.broker.ingest_topic, self.broker.workers_group)
        metrics.LAG.set(waiting)
        return waiting

    def _step(self, consumer: KafkaConsumer) -> bool:
        """Whether there was anything to do."""
        with self.broker.reaching():
            polled = consumer.poll(_POLL_MS)
        if not polled:
            return False
        try:
            self._handle([message for messages in polled.values() for message in messages])
            with self.broker.reaching(), metrics.timing("acknowledge"):
                consumer.commit(timeout_ms=_SESSION_MS)
        except UnavailableError:
            # Polling again, rather than retrying here, keeps this worker in its group.
            for partition, messages in polled.items():
                # A partition that has moved to another worker starts at its last commit anyway.
                with suppress(AssertionError, ValueError, errors.KafkaError):
                    consumer.seek(partition, messages[0].offset)
            raise
        return True

    def _handle(self, messages: list[Any]) -> None:
        failures: list[Failure] = []
        changes: list[Document | Deletion] = []
        for message in messages:
            try:
                changes.append(decode(message.value, place_of(message), self.roots, self.store))
            except InputError as error:
                failures.append(Failure(place=place_of(message), cause=str(error)))
        items = [item for c in changes if isinstance(c, Document) for item in c.items]
        with metrics.timing("look_up"):
            known = live(self.store).entries([item.id for item in items])
        processed = process(items, known, self.models.load(), self.images)
        tally = Tally()
        with metrics.timing("write"):
            failures += commit(self.store, paired(changes, processed), tally, may_be_late=True)
            # Under load, the index's own refresh each second is cheaper.
            if len(messages) < _BATCH_MESSAGES // 4 or self.store.has_atomic_writes:
                live(self.store).refresh()
        by_place = defaultdict(list)
        for failure in failures:
            by_place[failure.place].append(failure)
            _log.warning("Dead letter: %s", failure)
        bury(
            self.broker,
            self.store,
            [(m, by_place[place_of(m)]) for m in messages if place_of(m) in by_place],
        )
        tally.failed = len(failures)
        metrics.record_batch(processed.seconds, tally, len(messages), len(by_place))
        self.tally.include(tally)
