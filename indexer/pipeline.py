"""The one pipeline: item -> classify and embed -> entry. Every runner, and reindex, calls this."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from radsift.classifiers.errors import InputError
from radsift.classifiers.modality import MODALITIES
from radsift.classifiers.modality.members import Appearance, Clues
from radsift.classifiers.modality.model import ModalityModel, Prediction
from radsift.indexer.items import Item, Staged
from radsift.indexer.pictures import network_view, open_picture, read_image_file
from radsift.search.failures import Failure
from radsift.search.images import Images, ImageWriter, content_hash
from radsift.search.labels import labelled
from radsift.search.licences import is_reusable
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
    items: Sequence[Item], known: Mapping[str, Entry], model: ModalityModel, images: Images
) -> Processed:
    """Runs only the stages whose input or model differs from the `known` entry's.

    Each stage runs over many items before the next starts, which keeps its code and weights in
    the processor's cache. The images are durably stored by the time this returns, so no entry
    can point at nothing.
    """
    done, stages = Processed(), _Stages(model, images, ImageWriter(images.put))

    for start in range(0, len(items), _ITEMS_AT_ONCE):
        tasks = [_Task(item, known.get(item.id)) for item in items[start : start + _ITEMS_AT_ONCE]]
        with done.timing("decode"):
            for task in tasks:
                try:
                    stages.decode(task)
                except InputError as error:
                    task.outcome = task.item.failure(error)
        # Storing is mostly waiting for a disk or a bucket, so it goes on beside the network.
        with ThreadPoolExecutor(1) as background:
            stored = background.submit(stages.writer.flush)
            with done.timing("image"):
                stages.look([t for t in tasks if t.pixels is not None and _is_figure(t.item)])
            with done.timing("keep"):
                stored.result()
        with done.timing("text"):
            stages.classify([task for task in tasks if task.outcome is None])
        done.outcomes += [task.outcome for task in tasks if task.outcome is not None]
    return done


def is_current(record: Record, versions: dict[str, str]) -> bool:
    return record.models.items() <= versions.items()


def inherited_image(text_only: Description, before: Record | None) -> StoredImage | None:
    """A text-only copy of the same figure must not cost it the image that it has."""
    return before.image if before and before.caption == text_only.caption else None


def embed(data: bytes, model: ModalityModel) -> bytes:
    """The vector of an image that is not to be stored."""
    return _stored_vector(model.look([network_view(open_picture(data))])[0])


@dataclass
class _Task:
    """An item on its way through the stages. It skips the rest once it has an outcome."""

    item: Item
    known: Entry | None
    image: StoredImage | None = None
    pixels: np.ndarray | None = None
    seen: Appearance | None = None
    outcome: Entry | Failure | None = None


@dataclass(frozen=True)
class _Stages:
    model: ModalityModel
    images: Images
    writer: ImageWriter

    def decode(self, task: _Task) -> None:
        item, known = task.item, task.known
        before, versions = known.record if known else None, self.model.versions
        sha256, data = _image_of(item, before)
        if known and before and sha256 == (before.image and before.image.sha256):
            if is_current(before, versions) and before.described() == item.description.described():
                task.outcome = known
            elif (
                _is_figure(item)
                and before.models.get("modality-image") == versions["modality-image"]
            ):
                task.image, task.seen = before.image, _known_appearance(known)
        if sha256 and not (task.outcome or task.seen):
            picture = open_picture(self._staged(sha256) if data is None else data)
            media_type = picture.get_format_mimetype() or "application/octet-stream"
            task.image = StoredImage(sha256=sha256, media_type=media_type)
            task.pixels = network_view(picture)
        # Also for an unchanged image, so that ingesting again mends a damaged image store.
        if sha256 and data:
            self.writer.add(sha256, data)

    def look(self, tasks: list[_Task]) -> None:
        # With nothing to look at, the network is not even loaded.
        pictures = [task.pixels for task in tasks if task.pixels is not None]
        for task, seen in zip(tasks, self.model.look(pictures) if tasks else (), strict=True):
            task.seen = seen

    def classify(self, tasks: list[_Task]) -> None:
        clues = [
            Clues(task.item.description.caption, task.item.description.title or "", task.seen)
            if _is_figure(task.item)
            else Clues("", "", None)
            for task in tasks
        ]
        for task, prediction in zip(tasks, self.model.predict(clues), strict=True):
            task.outcome = self._entry(task, prediction)

    def _entry(self, task: _Task, prediction: Prediction | None) -> Entry:
        item, given, seen = task.item, task.item.description, task.seen
        stages = self.model.versions if seen else ["modality-text"] if prediction else []
        computed = {
            "id": item.id,
            "source": item.source,
            "reusable": is_reusable(given.licence),
            "image": task.image,
            "image_missing": task.image is None,
            "panels": [{"modality": prediction and prediction.modality}],
            "modality_confidence": round(prediction.confidence, 3) if prediction else None,
            "modality_votes": prediction.votes if prediction else {},
            "models": {stage: self.model.versions[stage] for stage in stages},
        }
        return Entry(
            id=item.id,
            version=task.known.version if task.known else 0,
            record=labelled(Record.model_validate(given.described() | computed), None),
            vectors=_stored_vector(seen) if seen else b"",
            image_ballots=seen.ballots.astype("<f4").tobytes() if seen else b"",
        )

    def _staged(self, sha256: str) -> bytes:
        try:
            return self.images.get(sha256)
        except FileNotFoundError:
            raise InputError(f"the image store has no image {sha256}") from None


def _is_figure(item: Item) -> bool:
    """The modality model and its embedding know journal figures, and nothing else."""
    return item.description.kind == "figure"


def _image_of(item: Item, before: Record | None) -> tuple[str | None, bytes | None]:
    """The image's hash, and its bytes unless the image store has them."""
    if isinstance(item.image, Staged):
        return item.image.sha256, None
    if item.image is None:
        image = inherited_image(item.description, before)
        return (image.sha256 if image else None), None
    data = read_image_file(item.image) if isinstance(item.image, Path) else item.image
    return content_hash(data), data


def _stored_vector(seen: Appearance) -> bytes:
    return seen.embedding.astype("<f2").tobytes()


def _known_appearance(entry: Entry) -> Appearance:
    ballots = np.frombuffer(entry.image_ballots, "<f4").reshape(-1, len(MODALITIES))
    return Appearance(np.frombuffer(entry.vectors, "<f2"), ballots)
