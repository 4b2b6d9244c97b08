"""The producer: stages images by hash, and sends messages that only name them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from radsift.classifiers.errors import InputError
from radsift.indexer.commit import Tally
from radsift.indexer.ingest import Progress, batches, forget_mended, require_paths
from radsift.indexer.items import Deletion, Document, Item, Staged
from radsift.indexer.pictures import open_picture, read_image_file
from radsift.indexer.readers.walk import Walk
from radsift.indexer.stream.messages import encode
from radsift.search.cluster.broker import MAX_MESSAGE_BYTES, Broker, Outgoing
from radsift.search.failures import Failure, record_failures
from radsift.search.images import Images, ImageWriter, content_hash
from radsift.search.retrying import patiently
from radsift.search.store import Store, version_now

_PATIENCE_SECONDS = 600
_MESSAGES_PER_SEND = 250
# A message shares its limit with its key and its batch's header.
_ENVELOPE_BYTES = 1_000


@dataclass(frozen=True)
class Producer:
    broker: Broker
    store: Store
    images: Images
    on_wait: Callable[[Exception], None] | None = None

    def submit(self, walk: Walk, paths: Sequence[Path], progress: Progress) -> Tally:
        """A broker that is absent at the start is an error. One that goes away is waited for."""
        require_paths(paths)
        self.broker.create_topics()
        started, tally = version_now(), Tally()
        failures: list[Failure] = []
        messages: list[Outgoing] = []
        writer = ImageWriter(lambda files: self._patiently(partial(self.images.put, files)))

        def flush() -> None:
            writer.flush()
            self._patiently(partial(self.broker.send, self.broker.ingest_topic, messages))
            self._patiently(partial(record_failures, self.store, failures))
            tally.failed += len(failures)
            progress(tally, tuple(failures))
            messages.clear()
            failures.clear()

        for documents in batches(walk.read(paths), failures):
            for document in documents:
                key_id = walk.pseudonyms.key_id if document.is_clinical else None
                if isinstance(message := _message(document, writer, key_id), Failure):
                    failures.append(message)
                    continue
                messages.append(message)
                tally.submitted += len(document.items)
                tally.missing_images += sum(item.image is None for item in document.items)
            if len(messages) + len(failures) >= _MESSAGES_PER_SEND:
                flush()
        flush()
        self._patiently(partial(forget_mended, self.store, walk, paths, started))
        tally.passed_over = dict(walk.passed_over)
        return tally

    def _patiently(self, action: Callable[[], None]) -> None:
        patiently(action, _PATIENCE_SECONDS, self.on_wait)


def send_deletions(broker: Broker, deletions: Sequence[Deletion]) -> None:
    broker.send(broker.ingest_topic, [Outgoing(d.key.encode(), encode(d, None)) for d in deletions])


def _message(document: Document, writer: ImageWriter, key_id: str | None) -> Outgoing | Failure:
    items = []
    for item in document.items:
        try:
            # An article with one bad image is still sent: leaving the figure out would delete it.
            items.append(_staged(item, writer, checked=not document.article_names))
        except InputError as error:
            return item.failure(error)
    try:
        value = encode(replace(document, items=tuple(items)), key_id)
        if len(value) > MAX_MESSAGE_BYTES - _ENVELOPE_BYTES:
            raise InputError(f"its text is larger than {MAX_MESSAGE_BYTES >> 20} MiB")
    except InputError as error:
        return Failure(place=document.place, cause=str(error))
    return Outgoing(document.routing_key.encode(), value)


def _staged(item: Item, writer: ImageWriter, *, checked: bool) -> Item:
    data = read_image_file(item.image) if isinstance(item.image, Path) else item.image
    if not isinstance(data, bytes):
        return item
    if checked:
        open_picture(data)
    writer.add(sha256 := content_hash(data), data)
    return replace(item, image=Staged(sha256))
