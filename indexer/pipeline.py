"""The one pipeline: item -> classify and embed -> entry. Every runner, and reindex, calls this."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import numpy as np

from radsift.classifiers.errors import InputError
from radsift.classifiers.modality import MODALITIES
from radsift.classifiers.modality.members import Appearance
from radsift.classifiers.modality.model import ModalityModel
from radsift.indexer.items import Item, Staged
from radsift.indexer.pictures import network_view, open_picture, read_image_file
from radsift.search.failures import Failure
from radsift.search.images import Images, ImageWriter, content_hash
from radsift.search.labels import labelled
from radsift.search.licences import is_reusable
from radsift.search.record import ModalityName, Panel, Record, StoredImage
from radsift.search.store import Entry


@dataclass
class Processed:
    """For each item, its entry (with no version yet) or its failure; and each stage's time."""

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

    The images are durably stored by the time this returns, so no entry can point at nothing.
    """
    batch = _Batch(model, images)
    for item in items:
        try:
            batch.done.outcomes.append(batch.entry(item, known.get(item.id)))
        except InputError as error:
            batch.done.outcomes.append(item.failure(error))
    batch.store_images()
    return batch.done


def is_current(record: Record, versions: dict[str, str]) -> bool:
    return record.models.items() <= versions.items()


def embed(data: bytes, model: ModalityModel) -> bytes:
    """The vector of an image that is not to be stored."""
    return _stored_vector(model.look(network_view(open_picture(data))))


class _Batch:
    def __init__(self, model: ModalityModel, images: Images) -> None:
        self.done = Processed()
        self._model, self._images = model, images
        self._writer = ImageWriter(images.put)

    def entry(self, item: Item, known: Entry | None) -> Entry:
        before = known.record if known else None
        with self.done.timing("read"):
            sha256, data = _image_of(item, before)
        image, seen = None, None
        if known and before and sha256 == (before.image and before.image.sha256):
            if (
                is_current(before, self._model.versions)
                and before.described() == item.description.described()
            ):
                self._keep(sha256, data)
                return known
            by_image = before.models.get("modality-image")
            if _is_figure(item) and by_image == self._model.versions["modality-image"]:
                image, seen = before.image, _known_appearance(known)
        if sha256 and not seen:
            image, seen = self._look(item, sha256, data)
        self._keep(sha256, data)
        with self.done.timing("text"):
            return self._assemble(item, image, seen)

    def store_images(self) -> None:
        with self.done.timing("keep"):
            self._writer.flush()

    def _keep(self, sha256: str | None, data: bytes | None) -> None:
        """Also for an unchanged image, so that ingesting again mends a damaged image store."""
        if sha256 and data:
            self._writer.add(sha256, data)

    def _look(
        self, item: Item, sha256: str, data: bytes | None
    ) -> tuple[StoredImage, Appearance | None]:
        with self.done.timing("read"):
            try:
                data = self._images.get(sha256) if data is None else data
            except FileNotFoundError:
                raise InputError(f"the image store has no image {sha256}") from None
        with self.done.timing("decode"):
            picture = open_picture(data)
            media_type = picture.get_format_mimetype() or "application/octet-stream"
            pixels = network_view(picture)
        with self.done.timing("image"):
            seen = self._model.look(pixels) if _is_figure(item) else None
        return StoredImage(sha256=sha256, media_type=media_type), seen

    def _assemble(self, item: Item, image: StoredImage | None, seen: Appearance | None) -> Entry:
        given, prediction, stages = item.description, None, list[str]()
        if _is_figure(item):
            prediction = self._model.predict(given.caption, given.title or "", seen)
            stages = list(self._model.versions) if seen else ["modality-text"]
        record = Record(
            **given.described(),
            id=item.id,
            source=item.source,
            reusable=is_reusable(given.licence),
            image=image,
            image_missing=image is None,
            panels=(Panel.model_validate({"modality": prediction and prediction.modality}),),
            modality_confidence=round(prediction.confidence, 3) if prediction else None,
            modality_votes=cast(dict[str, ModalityName], prediction.votes if prediction else {}),
            models={stage: self._model.versions[stage] for stage in stages},
        )
        return Entry(
            id=item.id,
            version=0,
            record=labelled(record, None),
            vectors=_stored_vector(seen) if seen else b"",
            image_ballots=seen.ballots.astype("<f4").tobytes() if seen else b"",
        )


def _is_figure(item: Item) -> bool:
    """The modality model and its embedding know journal figures, and nothing else."""
    return item.description.kind == "figure"


def _image_of(item: Item, before: Record | None) -> tuple[str | None, bytes | None]:
    """The image's hash, and its bytes unless the image store has them."""
    if isinstance(item.image, Staged):
        return item.image.sha256, None
    if item.image is None:
        # A text-only copy of the same figure must not cost it the image that it has.
        is_same_figure = before and before.caption == item.description.caption
        return (before.image.sha256 if before and before.image and is_same_figure else None), None
    data = read_image_file(item.image) if isinstance(item.image, Path) else item.image
    return content_hash(data), data


def _stored_vector(seen: Appearance) -> bytes:
    return seen.embedding.astype("<f2").tobytes()


def _known_appearance(entry: Entry) -> Appearance:
    ballots = np.frombuffer(entry.image_ballots, "<f4").reshape(-1, len(MODALITIES))
    return Appearance(np.frombuffer(entry.vectors, "<f2"), ballots)
