"""Which staged images the messages that are still to be stored will need."""

import re
from collections.abc import Collection, Iterator
from contextlib import closing

from radsift.classifiers.errors import InputError
from radsift.indexer.deleting import undeleted
from radsift.indexer.items import Document, Staged
from radsift.indexer.stream.messages import decode
from radsift.search.cluster.broker import Broker
from radsift.search.store import Store

_HASH = re.compile(rb'"([0-9a-f]{64})"')
_POLL_MS = 20_000


def awaited_images(broker: Broker, store: Store, hashes: Collection[str]) -> set[str]:
    """Those of `hashes` that a waiting message or dead letter names, unless it is deleted too."""
    awaited = set[str]()
    for value in _waiting(broker):
        named = {sha256 for found in _HASH.findall(value) if (sha256 := found.decode()) in hashes}
        awaited |= named and named & _needed(store, value, named)
    return awaited


def _needed(store: Store, value: bytes, named: set[str]) -> set[str]:
    try:
        change = decode(value, "", (), store)
    except InputError:
        return named  # A worker, with its roots, may make more of it.
    documents, _ = undeleted(store, [change] if isinstance(change, Document) else [])
    images = (item.image for document in documents for item in document.items)
    return {image.sha256 for image in images if isinstance(image, Staged)}


def _waiting(broker: Broker) -> Iterator[bytes]:
    """All the starts are noted before the ends, since a message may move between the topics."""
    groups = {
        broker.ingest_topic: broker.workers_group,
        broker.dead_letter_topic: broker.replay_group,
    }
    earlier, later = (
        {p: offsets for pair in groups.items() for p, offsets in broker.backlog(*pair).items()}
        for _ in range(2)
    )
    spans = {p: range(offsets.start, later[p].stop) for p, offsets in earlier.items()}
    if not any(spans.values()):
        return
    with closing(broker.consumer()) as consumer, broker.reaching():
        for partition, span in spans.items():
            consumer.assign([partition])
            consumer.seek(partition, span.start)
            while (position := consumer.position(partition)) < span.stop:
                messages = consumer.poll(_POLL_MS).get(partition, ())
                if consumer.position(partition) == position:
                    raise TimeoutError("the waiting messages did not arrive")
                yield from (message.value or b"" for message in messages)
