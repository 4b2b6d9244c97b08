"""The model that a data folder uses: the one trained in it, or else the one that ships."""

import shutil
import uuid
from functools import lru_cache
from pathlib import Path

from radsift.classifiers.modality.model import SHIPPED, ModalityModel, load_model, save_model
from radsift.search.images import write_whole

_POINTER = "modality"


def model_folder(models: Path) -> Path:
    pointer = models / _POINTER
    return models / pointer.read_text().strip() if pointer.exists() else SHIPPED


@lru_cache(maxsize=2)
def model_in(folder: Path) -> ModalityModel:
    """A model's folder never changes, so each is loaded once."""
    return load_model(folder)


def install_model(models: Path, model: ModalityModel) -> Path:
    """Switch in one step. The model it replaces stays, for processes that are still using it."""
    replaced, folder = model_folder(models), models / f"{_POINTER}-{uuid.uuid4().hex[:8]}"
    save_model(model, folder)
    write_whole(models / _POINTER, folder.name.encode(), durably=True)
    for older in set(models.glob(f"{_POINTER}-*")) - {folder, replaced}:
        shutil.rmtree(older)
    return folder
