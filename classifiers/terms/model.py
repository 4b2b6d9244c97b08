"""A trained model for one modality and anatomy, and its files: `model.json` and `weights.npz`."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.lesions import MEASURES_VERSION
from radsift.classifiers.terms.lesion_model import LesionModel
from radsift.classifiers.terms.patch_model import PatchModel, PatchSvms
from radsift.classifiers.terms.vocabulary import Location, Vocabulary

FORMAT = 1


@dataclass(frozen=True)
class TermModel:
    vocabulary: Vocabulary
    locations: dict[str, Location]  # Of the terms that it learned, in the order of its arrays.
    is_hu: bool
    lesions: LesionModel  # Gives the probabilities.
    patches: PatchModel  # Gives the likelihood maps, the ontology and the Riesz vector.
    report: dict[str, Any]  # What it learned from, and each term's out-of-fold AUC.

    @property
    def terms(self) -> list[str]:
        return list(self.locations)


def save_model(model: TermModel, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    parts: dict[str, Any] = {"lesions": model.lesions} | model.patches.svms
    arrays = {
        f"{prefix}.{field.name}": getattr(part, field.name)
        for prefix, part in parts.items()
        for field in fields(part)
    }
    arrays["lesions.landmarks"] = model.lesions.landmarks.astype(np.float16)
    np.savez_compressed(folder / "weights.npz", riesz=model.patches.weights, **arrays)
    description = {
        "format": FORMAT,
        "measures": MEASURES_VERSION,
        "vocabulary": model.vocabulary.model_dump(exclude_defaults=True),
        "locations": model.locations,
        "is_hu": model.is_hu,
        "report": model.report,
    }
    (folder / "model.json").write_text(json.dumps(description) + "\n")


def load_model(folder: Path) -> TermModel:
    described = json.loads((folder / "model.json").read_bytes())
    if (described["format"], described["measures"]) != (FORMAT, MEASURES_VERSION):
        raise RadsiftError(f"The model in {folder} was made by another version of Radsift.")
    with np.load(folder / "weights.npz") as file:
        arrays = dict(file)
    arrays["lesions.landmarks"] = arrays["lesions.landmarks"].astype(np.float32)

    def part(prefix: str, kind: type[Any]) -> Any:
        return kind(*(arrays[f"{prefix}.{field.name}"] for field in fields(kind)))

    svms = {location: part(location, PatchSvms) for location in described["locations"].values()}
    return TermModel(
        Vocabulary.model_validate(described["vocabulary"]),
        described["locations"],
        described["is_hu"],
        part("lesions", LesionModel),
        PatchModel("steered+histogram", arrays["riesz"], svms),
        described["report"],
    )
