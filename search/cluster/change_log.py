"""The ordered log of which ids were written, which a search server does not keep.

It names ids and holds no values. A follower reads each id's present entry from the store, so it
ends up right whatever order two workers' writes, or their log messages, arrived in.
"""

import json
import threading
import time
from collections.abc import Sequence

from kafka import KafkaConsumer, TopicPartition, errors

from radsift.classifiers.errors import UnavailableError
from radsift.search.cluster.broker import Broker, Outgoing

_IDS_PER_MESSAGE = 1_000
_WAIT_MS = 2_000
_REST_SECONDS = 5


class PositionLostError(Exception):
    """Kafka no longer has the messages from there on, so the follower must scan the store."""


class ChangeLog:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._partition = TopicPartition(broker.changes_topic, 0)
        self._consumer: KafkaConsumer | None = None
        self._lock = threading.RLock()
        self._rest_until = 0.0

    def announce(self, generation: int, ids: Sequence[str]) -> None:
        batches = (ids[at : at + _IDS_PER_MESSAGE] for at in range(0, len(ids), _IDS_PER_MESSAGE))
        values = (json.dumps({"format": 1, "generation": generation, "ids": b}) for b in batches)
        self._broker.send(self._partition.topic, [Outgoing(None, v.encode()) for v in values])

    def end(self) -> int:
        with self._lock, self._broker.reaching():
            return int(self._reader().end_offsets([self._partition], _WAIT_MS)[self._partition])

    def read(self, generation: int, position: int) -> tuple[list[str], int]:
        """Some ids written since `position`, or none if it is the end; and the next position.

        While Kafka is down no write can finish, so a follower rightly goes on with what it has.
        """
        with self._lock:
            if time.monotonic() < self._rest_until:
                return [], position
            try:
                with self._broker.reaching():
                    return self._read(generation, position)
            except UnavailableError:
                self._rest_until = time.monotonic() + _REST_SECONDS
                return [], position

    def close(self) -> None:
        with self._lock:
            if self._consumer:
                self._consumer.close(timeout_ms=_WAIT_MS)
                self._consumer = None

    def _read(self, generation: int, position: int) -> tuple[list[str], int]:
        end, reader, ids = self.end(), self._reader(), list[str]()
        if position > end:
            raise PositionLostError
        while position < end and not ids:
            reader.seek(self._partition, position)
            try:
                messages = reader.poll(_WAIT_MS).get(self._partition)
            except errors.OffsetOutOfRangeError:
                raise PositionLostError from None
            if not messages:
                raise errors.KafkaTimeoutError("the change log gave no answer")
            position = messages[-1].offset + 1
            changes = [json.loads(message.value) for message in messages]
            ids = [id_ for c in changes if c["generation"] == generation for id_ in c["ids"]]
        return ids, position

    def _reader(self) -> KafkaConsumer:
        if not self._consumer:
            # A fetch that waits for data would hold up the next request on the same connection.
            self._consumer = self._broker.consumer(auto_offset_reset="none", fetch_max_wait_ms=0)
            self._consumer.assign([self._partition])
        return self._consumer
