"""The pipeline's stages for lesions and scans. Their modality is given, never predicted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from radsift.indexer.crops import Crop, decode_crop
from radsift.indexer.models import Toolkit
from radsift.indexer.tasks import Task
from radsift.search.record import StoredImage


@dataclass
class ClinicalTask(Task):
    crop: Crop | None = None

    def decode(self, sha256: str, read: Callable[[], bytes], toolkit: Toolkit) -> None:
        self.crop = decode_crop(read())
        self.image = StoredImage(sha256=sha256, media_type="image/tiff")


def versions(toolkit: Toolkit) -> dict[str, str]:
    """Of all that a clinical record depends on. A change makes the stored ones outdated."""
    return {}


def describe(tasks: Sequence[ClinicalTask], toolkit: Toolkit) -> None:
    for task in tasks:
        task.finish({"panels": (), "modality_confidence": None, "modality_votes": {}, "models": {}})
