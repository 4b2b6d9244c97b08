"""The one pipeline: item -> classify, describe, embed -> entry. Runners and reindex call this."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from radsift.classifiers.errors import InputError
from radsift.indexer import clinical, figures
from radsift.indexer.clinical import ClinicalTask
from radsift.indexer.figures import FigureTask
from radsift.indexer.items import Item, Staged
from radsift.indexer.models import NO_MODEL, Toolkit
from radsift.indexer.pictures import read_image_file
from radsift.search.failures import Failure
from radsift.search.images import Images, ImageWriter, content_hash
from radsift.search.passages import ANALYSIS_VERSION
from radsift.search.record import Description, Record, StoredImage
from radsift.search.store import Entry

_ITEMS_AT_ONCE = 128


@dataclass
class Processed:
    """Each item's entry (with the known one's version) or failure, and each stage's time."""

    outcomes: list[Entry | Failure] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - start


def process(
    items: Sequence[Item], known: Mapping[str, Entry], toolkit: Toolkit, images: Images
) -> Processed:
    """Runs only the stages whose input or model differs from the `known` entry's.

    Each stage runs over many items before the next starts, which keeps its code and weights in
    the processor's cache. The images are durably stored by the time this returns, so no entry
    can point at nothing.
    """
    done, writer, versions = Processed(), ImageWriter(images.put), current_versions(toolkit)

    for start in range(0, len(items), _ITEMS_AT_ONCE):
        tasks = [_task(item, known.get(item.id)) for item in items[start : start + _ITEMS_AT_ONCE]]
        with done.timing("decode"):
            for task in tasks:
                with _failing(task):
                    _decode(task, versions, toolkit, images, writer)
            for task in tasks:
                if isinstance(task, FigureTask):
                    with _failing(task):
                        task.cut()
        due = [task for task in tasks if task.outcome is None]
        due_figures = [task for task in due if isinstance(task, FigureTask)]
        # Storing is mostly waiting for a disk or a bucket, so it goes on beside the models.
        with ThreadPoolExecutor(1) as background:
            stored = background.submit(writer.flush)
            with done.timing("image"):
                figures.look(due_figures, toolkit)
            with done.timing("clinical"):
                clinical.describe([task for task in due if isinstance(task, ClinicalTask)], toolkit)
            with done.timing("keep"):
                stored.result()
        with done.timing("text"):
            figures.classify(due_figures, toolkit)
        done.outcomes += [task.outcome for task in tasks if task.outcome is not None]
    return done


def current_versions(toolkit: Toolkit) -> dict[str, str]:
    return figures.versions(toolkit) | clinical.versions(toolkit) | {"words": ANALYSIS_VERSION}


def is_current(used: Mapping[str, str], versions: Mapping[str, str]) -> bool:
    """Whether a record made by the `used` versions needs no stage run again."""
    return all(versions.get(stage, NO_MODEL) == version for stage, version in used.items())


def inherited_image(text_only: Description, before: Record | None) -> StoredImage | None:
    """A text-only copy of the same figure must not cost it the image that it has."""
    is_same_figure = before and text_only.kind == "figure" and before.caption == text_only.caption
    return before.image if before and is_same_figure else None


@contextmanager
def _failing(task: FigureTask | ClinicalTask) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        task.outcome = task.item.failure(error)


def _task(item: Item, known: Entry | None) -> FigureTask | ClinicalTask:
    return (FigureTask if item.description.kind == "figure" else ClinicalTask)(item, known)


def _decode(
    task: FigureTask | ClinicalTask,
    versions: Mapping[str, str],
    toolkit: Toolkit,
    images: Images,
    writer: ImageWriter,
) -> None:
    item, before = task.item, task.known.record if task.known else None
    sha256, data = _image_of(item, before)
    if (
        before
        and sha256 == (before.image and before.image.sha256)
        and is_current(before.models, versions)
        and before.described() == item.description.described()
    ):
        task.outcome = task.known
    elif sha256:
        task.decode(sha256, lambda: _staged(images, sha256) if data is None else data, toolkit)
    # Also for an unchanged image, so that ingesting again mends a damaged image store.
    if sha256 and data:
        writer.add(sha256, data)


def _staged(images: Images, sha256: str) -> bytes:
    try:
        return images.get(sha256)
    except FileNotFoundError:
        raise InputError(f"the image store has no image {sha256}") from None


def _image_of(item: Item, before: Record | None) -> tuple[str | None, bytes | None]:
    """The image's hash, and its bytes unless the image store has them."""
    if isinstance(item.image, Staged):
        return item.image.sha256, None
    if item.image is None:
        image = inherited_image(item.description, before)
        return (image.sha256 if image else None), None
    data = read_image_file(item.image) if isinstance(item.image, Path) else item.image
    return content_hash(data), data
