"""An archive's models. Trained ones live in its stores, so every worker and server finds them."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from radsift.classifiers.errors import UnavailableError
from radsift.classifiers.modality.model import SHIPPED, ModalityModel, load_model, save_model
from radsift.search.generations import SHELF as ARCHIVE_SHELF
from radsift.search.images import Images, content_hash, write_whole
from radsift.search.record import Frozen
from radsift.search.store import Store

SHELF = "models"
SHIPPED_NAME = "shipped"

_IN_USE = "model"


class StoredModel(Frozen):
    format: Literal[1] = 1
    files: dict[str, str]  # The hash of each, in the image store.
    versions: dict[str, str]


@lru_cache(maxsize=3)
def model_in(folder: Path) -> ModalityModel:
    """A model's folder never changes, so each is loaded once."""
    return load_model(folder)


@dataclass(frozen=True)
class Models:
    store: Store
    images: Images
    cache: Path

    def name_in_use(self) -> str:
        return self.store.notes(ARCHIVE_SHELF, [_IN_USE]).get(_IN_USE, SHIPPED_NAME)

    def use(self, name: str) -> None:
        self.store.put_notes(ARCHIVE_SHELF, {_IN_USE: name})

    def folder(self, name: str | None = None) -> Path:
        """Where the files of this model, or of the one in use, are on this machine."""
        if (name := name or self.name_in_use()) == SHIPPED_NAME:
            return SHIPPED
        folder = self.cache / name
        if not (folder / "complete").exists():
            for file, sha256 in self.trained()[name].files.items():
                try:
                    write_whole({folder / Path(file).name: self.images.get(sha256)}, durably=True)
                except FileNotFoundError:
                    raise UnavailableError(f"The image store lacks model {name}.") from None
            (folder / "complete").touch()
        return folder

    def load(self, name: str | None = None) -> ModalityModel:
        return model_in(self.folder(name))

    def trained(self) -> dict[str, StoredModel]:
        notes = self.store.notes(SHELF)
        return {name: StoredModel.model_validate_json(note) for name, note in notes.items()}

    def find(self, is_wanted: Callable[[dict[str, str]], bool]) -> str | None:
        """The name of a model, preferably the one in use, whose versions are wanted."""
        for name in (self.name_in_use(), SHIPPED_NAME):
            if is_wanted(self.load(name).versions):
                return name
        return next((n for n, model in self.trained().items() if is_wanted(model.versions)), None)

    def install(self, model: ModalityModel) -> str:
        """Keep the model and put it to use. Earlier ones stay, for a rollback."""
        with tempfile.TemporaryDirectory() as scratch:
            save_model(model, Path(scratch))
            contents = {file.name: file.read_bytes() for file in sorted(Path(scratch).iterdir())}
            versions = load_model(Path(scratch)).versions
        files = {name: content_hash(data) for name, data in contents.items()}
        self.images.put([(files[name], data) for name, data in contents.items()])
        note = StoredModel(files=files, versions=versions).model_dump_json()
        name = f"modality-{content_hash(note.encode())[:12]}"
        self.store.put_notes(SHELF, {name: note})
        self.use(name)
        return name
