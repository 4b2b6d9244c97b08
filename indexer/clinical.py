"""The pipeline's stages for lesions and scans. Their modality is given, never predicted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from radsift.classifiers.errors import InputError
from radsift.classifiers.lesions import MEASURES_VERSION
from radsift.indexer.crops import Crop, decode_crop
from radsift.indexer.models import MODALITY, Toolkit, terms_role
from radsift.indexer.pathology import PATHOLOGY, is_head_ct, regions
from radsift.indexer.tasks import Task
from radsift.search.record import Description, StoredImage


@dataclass
class ClinicalTask(Task):
    crop: Crop | None = None

    def decode(self, sha256: str, read: Callable[[], bytes], toolkit: Toolkit) -> None:
        self.crop = decode_crop(read())
        self.image = StoredImage(sha256=sha256, media_type="image/tiff")


def versions(toolkit: Toolkit) -> dict[str, str]:
    """Of all that a clinical record depends on. A change makes the stored ones outdated."""
    roles = (role for role in toolkit.folders if role != MODALITY)
    return {"lesion": MEASURES_VERSION} | {role: toolkit.version(role) for role in roles}


def describe(tasks: Sequence[ClinicalTask], toolkit: Toolkit) -> None:
    for task in tasks:
        try:
            task.finish(*_described(task.item.description, task.crop, toolkit))
        except InputError as error:
            task.outcome = task.item.failure(error)
        except (ArithmeticError, IndexError, RuntimeError, ValueError) as error:
            # One freak outline must not end an ingest, or hold up its Kafka partition for ever.
            task.outcome = task.item.failure(f"it cannot be measured ({type(error).__name__})")


def _described(
    description: Description, crop: Crop | None, toolkit: Toolkit
) -> tuple[dict[str, Any], bytes]:
    fields: dict[str, Any] = {"panels": (), "modality_confidence": None, "modality_votes": {}}
    models, vector = dict[str, str](), b""
    if crop and description.kind == "lesion":
        # Numba and scikit-image take half a second to load, which figures do without.
        from radsift.indexer.terms import describe_lesion

        if crop.mask is None:
            raise InputError("the lesion's image has no mask as its second page")
        found, vector = describe_lesion(description, crop, toolkit)
        role = terms_role(description.given_modality, description.anatomy)
        fields |= found
        models |= {"lesion": MEASURES_VERSION, role: toolkit.version(role)}
    if crop and is_head_ct(description):
        fields["regions"] = regions(description, crop, toolkit)
        models[PATHOLOGY] = toolkit.version(PATHOLOGY)
    return fields | {"models": models}, vector
