"""The consumer: reads a batch, runs the pipeline, writes durably, and only then commits."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition, errors

from radsift.classifiers.errors import InputError, RadsiftError, UnavailableError
from radsift.indexer.commit import Tally, commit, entries_of
from radsift.indexer.deleting import take_deletions
from radsift.indexer.discarding import restock
from radsift.indexer.erasing import Eraser
from radsift.indexer.ingest import paired
from radsift.indexer.items import Deletion, Document
from radsift.indexer.models import Models
from radsift.indexer.pipeline import process
from radsift.indexer.readers.pdf.merging import merge_pdfs
from radsift.indexer.stream import metrics
from radsift.indexer.stream.dead_letters import bury, place_of
from radsift.indexer.stream.messages import decode
from radsift.search.caches import erasure_stamp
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
_STALLED_AFTER_SECONDS = 12

_log = logging.getLogger(__name__)


@dataclass
class Worker:
    broker: Broker
    store: Store
    images: Images
    models: Models
    roots: Sequence[Path]
    eraser: Eraser
    stopping: threading.Event = field(default_factory=threading.Event)
    is_ready: bool = False
    tally: Tally = field(default_factory=Tally)
    _waits: Iterator[float] = field(default_factory=pauses)
    _erasing: threading.Thread = field(default_factory=threading.Thread)

    def run(self, *, until_idle: bool = False) -> None:
        """Until `stopping` is set. An outage is waited out, however long it lasts.

        After any trouble it joins its group anew, and so starts again from the last commit.
        """
        while not self.stopping.is_set():
            try:
                consumer = self._join()
                try:
                    self._consume(consumer, until_idle=until_idle)
                    return
                finally:
                    # Leaving the group hands the partitions over at once.
                    with suppress(errors.KafkaError):
                        consumer.close(autocommit=False, timeout_ms=3_000)
            except UnavailableError as error:
                self.is_ready = False
                metrics.OUTAGES.inc()
                _log.warning("%s Trying again.", error)
                self.stopping.wait(next(self._waits))

    def _consume(self, consumer: KafkaConsumer, *, until_idle: bool) -> None:
        probed, progressed = 0.0, time.monotonic()
        before: dict[TopicPartition, int] = {}
        while not self.stopping.is_set():
            if was_busy := self._step(consumer):
                self._waits, progressed = pauses(), time.monotonic()
            if time.monotonic() - probed < _PROBE_EVERY_SECONDS and (was_busy or not until_idle):
                continue
            # A poll is silent about a broker that has gone, a commit that was lost, and a
            # partition that was given to nobody. All show as messages that stay where they are.
            waiting, probed = self._probe(), time.monotonic()
            self.is_ready = True
            if until_idle and not waiting:
                self.eraser.finish()
                return
            # One worker is enough, and beside its batches, since an erasure takes a while.
            is_first = any(partition.partition == 0 for partition in consumer.assignment())
            if is_first and not (until_idle or self._erasing.is_alive()):
                self._erasing = threading.Thread(target=self._erase, daemon=True)
                self._erasing.start()
            stuck = {partition for partition, _ in waiting.items() & before.items()}
            if stuck.isdisjoint(consumer.assignment() or stuck):
                progressed = probed
            elif probed - progressed > _STALLED_AFTER_SECONDS:
                raise UnavailableError("Messages are waiting, but none arrives.")
            before = waiting

    def _erase(self) -> None:
        try:
            self.eraser.finish()
        except (RadsiftError, OSError) as error:
            _log.warning("An erasure is unfinished: %s", error)

    def _join(self) -> KafkaConsumer:
        self.models.modality().network  # noqa: B018  Loaded now, so that the first message is quick.
        consumer = self.broker.consumer(
            self.broker.workers_group,
            max_poll_records=_BATCH_MESSAGES,
            fetch_max_bytes=_BATCH_BYTES,
            fetch_max_wait_ms=_POLL_MS,
            session_timeout_ms=_SESSION_MS,
            heartbeat_interval_ms=1_000,
            # A topic that another process has only just created can look empty at first.
            metadata_max_age_ms=_SESSION_MS,
        )
        consumer.subscribe([self.broker.ingest_topic])
        return consumer

    def _probe(self) -> dict[TopicPartition, int]:
        """The first waiting offset of each partition that has one."""
        live(self.store)
        backlog = self.broker.backlog(self.broker.ingest_topic, self.broker.workers_group)
        metrics.LAG.set(sum(map(len, backlog.values())))
        return {partition: offsets.start for partition, offsets in backlog.items() if offsets}

    def _step(self, consumer: KafkaConsumer) -> bool:
        """Whether there was anything to do."""
        with self.broker.reaching():
            polled = consumer.poll(_POLL_MS)
        if not polled:
            return False
        self._handle([message for messages in polled.values() for message in messages])
        done = {p: OffsetAndMetadata(messages[-1].offset + 1) for p, messages in polled.items()}
        # If the group is rebalancing, the batch comes again, which is harmless.
        with suppress(errors.KafkaError), metrics.timing("acknowledge"):
            consumer.commit(done, _SESSION_MS)
        return True

    def _handle(self, messages: list[Any]) -> None:
        failures: list[Failure] = []
        changes: list[Document | Deletion] = []
        for message in messages:
            try:
                changes.append(decode(message.value, place_of(message), self.roots, self.store))
            except InputError as error:
                failures.append(Failure(place=place_of(message), cause=str(error)))
        tally = Tally()
        with metrics.timing("look_up"):
            documents, stamp = take_deletions(self.store, changes, tally), erasure_stamp(self.store)
            items = [item for document in documents for item in document.items]
            known = live(self.store).entries([item.id for item in items])
        processed = process(items, known, self.models.toolkit(), self.images)
        with metrics.timing("write"):
            works = merge_pdfs(paired(documents, processed), self.models)
            failures += commit(self.store, works, tally, may_be_late=True)
            restock(self.store, self.images, items, entries_of(works), stamp)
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
