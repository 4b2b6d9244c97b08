"""The pipeline's stages for journal figures: modality, and a vector to search by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from radsift.classifiers.modality import MODALITIES
from radsift.classifiers.modality.members import Appearance, Clues
from radsift.classifiers.modality.model import ModalityModel
from radsift.indexer.models import Toolkit
from radsift.indexer.pictures import network_view, open_picture
from radsift.indexer.tasks import Task
from radsift.search.record import StoredImage
from radsift.search.store import Entry


@dataclass
class FigureTask(Task):
    pixels: np.ndarray | None = None
    seen: Appearance | None = None

    def decode(self, sha256: str, read: Callable[[], bytes], toolkit: Toolkit) -> None:
        """An image that this network has already seen is not even read."""
        before = self.known.record if self.known else None
        if (
            self.known
            and before
            and sha256 == (before.image and before.image.sha256)
            and before.models.get("modality-image") == toolkit.modality.versions["modality-image"]
        ):
            self.image, self.seen = before.image, _known_appearance(self.known)
            return
        picture = open_picture(read())
        media_type = picture.get_format_mimetype() or "application/octet-stream"
        self.image = StoredImage(sha256=sha256, media_type=media_type)
        self.pixels = network_view(picture)


def versions(toolkit: Toolkit) -> dict[str, str]:
    """Of all that a figure's record depends on. A change makes the stored ones outdated."""
    return toolkit.modality.versions


def look(tasks: Sequence[FigureTask], toolkit: Toolkit) -> None:
    # With nothing to look at, the network is not even loaded.
    if tasks := [task for task in tasks if task.pixels is not None]:
        pictures = [task.pixels for task in tasks if task.pixels is not None]
        for task, seen in zip(tasks, toolkit.modality.look(pictures), strict=True):
            task.seen = seen


def classify(tasks: Sequence[FigureTask], toolkit: Toolkit) -> None:
    if not tasks:
        return
    model = toolkit.modality
    clues = [
        Clues(task.item.description.caption, task.item.description.title or "", task.seen)
        for task in tasks
    ]
    for task, prediction in zip(tasks, model.predict(clues), strict=True):
        seen = task.seen
        stages = model.versions if seen else ["modality-text"] if prediction else []
        computed = {
            "panels": [{"modality": prediction and prediction.modality}],
            "predicted_modality": prediction and prediction.modality,
            "modality_confidence": round(prediction.confidence, 3) if prediction else None,
            "modality_votes": prediction.votes if prediction else {},
            "models": {stage: model.versions[stage] for stage in stages},
        }
        if seen:
            task.finish(computed, _stored_vector(seen), seen.ballots.astype("<f4").tobytes())
        else:
            task.finish(computed)


def embed(data: bytes, model: ModalityModel) -> bytes:
    """The vector of an image that is not to be stored."""
    return _stored_vector(model.look([network_view(open_picture(data))])[0])


def _stored_vector(seen: Appearance) -> bytes:
    return seen.embedding.astype("<f2").tobytes()


def _known_appearance(entry: Entry) -> Appearance:
    ballots = np.frombuffer(entry.image_ballots, "<f4").reshape(-1, len(MODALITIES))
    return Appearance(np.frombuffer(entry.vectors, "<f2"), ballots)
