"""The embedded runner: from files to searchable records, through the process pool."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.commit import Tally, Work, commit, entries_of
from radsift.indexer.discarding import restock
from radsift.indexer.items import Deletion, Document, Item
from radsift.indexer.models import Models
from radsift.indexer.pipeline import Processed
from radsift.indexer.pool import BATCH_ITEMS, Job, Pool
from radsift.indexer.pseudonyms import WrongKeyError
from radsift.indexer.readers.clinical.places import Places, is_hidden
from radsift.indexer.readers.folders import printable
from radsift.indexer.readers.pdf.merging import merge_pdfs
from radsift.indexer.readers.walk import Walk
from radsift.search.caches import erasure_stamp
from radsift.search.failures import Failure, forget_failures, list_failures, record_failures
from radsift.search.generations import live
from radsift.search.store import Store, version_now

_COMMIT_EVERY_SECONDS = 1.0
_BATCH_BYTES = 16 << 20

Progress = Callable[[Tally, Sequence[Failure]], None]


def ingest(
    store: Store, models: Models, pool: Pool, walk: Walk, paths: Sequence[Path], progress: Progress
) -> Tally:
    """Each commit is whole, and unchanged items are skipped, so running it again resumes it."""
    require_paths(paths)
    started, tally = version_now(), Tally()
    works: list[Work] = []
    failures: list[Failure] = []
    items_by_stamp = defaultdict[str, list[Item]](list)

    def jobs() -> Iterator[Job[tuple[list[Document], str]]]:
        for documents in batches(walk.read(paths), failures):
            items = [item for document in documents for item in document.items]
            known = live(store).entries([item.id for item in items])
            yield Job((documents, erasure_stamp(store)), models.toolkit(), items, known)

    def flush() -> None:
        merged = merge_pdfs(works, models)
        failures.extend(commit(store, merged, tally, may_be_late=False))
        while items_by_stamp:
            stamp, items = items_by_stamp.popitem()
            restock(store, pool.images, items, entries_of(merged), stamp)
        live(store).refresh()
        record_failures(store, failures)
        tally.failed += len(failures)
        progress(tally, tuple(failures))
        works.clear()
        failures.clear()

    flushed = time.monotonic()
    for (documents, stamp), processed in pool.run(jobs()):
        items_by_stamp[stamp] += [item for document in documents for item in document.items]
        works += paired(documents, processed)
        if time.monotonic() - flushed > _COMMIT_EVERY_SECONDS:
            flush()
            flushed = time.monotonic()
    flush()
    forget_mended(store, walk, paths, started)
    tally.passed_over = dict(walk.passed_over)
    return tally


def require_paths(paths: Sequence[Path]) -> None:
    if not any(path.exists() for path in paths):
        raise RadsiftError(f"{paths[0]} does not exist." if paths else "Name something to read.")


def batches(
    read: Iterable[Document | Failure], failures: list[Failure]
) -> Iterator[list[Document]]:
    """Documents in batches of bounded size. Failures are added to `failures`."""
    batch: list[Document] = []
    count = size = 0
    for document in read:
        count += 1 if isinstance(document, Failure) else len(document.items) or 1
        if isinstance(document, Failure):
            failures.append(document)
        else:
            batch.append(document)
            size += sum(len(i.image) for i in document.items if isinstance(i.image, bytes))
        if count >= BATCH_ITEMS or size > _BATCH_BYTES:
            yield batch
            batch, count, size = [], 0, 0
    if batch:
        yield batch


def paired(changes: Sequence[Document | Deletion], processed: Processed) -> list[Work]:
    outcomes = iter(processed.outcomes)
    return [
        (c, list(islice(outcomes, len(c.items))) if isinstance(c, Document) else [])
        for c in changes
    ]


def forget_mended(store: Store, walk: Walk, paths: Sequence[Path], started: int) -> None:
    """Drop earlier failures under `paths` that a reading begun at `started` did not repeat."""
    roots, failures = {path.resolve() for path in paths}, list_failures(store)
    # A producer of figures alone need not have the key, and has mended nothing clinical.
    with suppress(WrongKeyError):
        if any(is_hidden(failure.place) for failure in failures):
            places = Places(walk.pseudonyms)
            roots |= {Path(places.hidden(printable(root))) for root in roots}
    mended = [
        failure
        for failure in failures
        if failure.time_us < started
        and not roots.isdisjoint((Path(failure.place), *Path(failure.place).parents))
    ]
    forget_failures(store, mended)
