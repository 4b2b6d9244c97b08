"""An archive's models. Trained ones live in its stores, so every worker and server finds them.

Each has a role: `modality`, `pathology`, or for one modality and anatomy such as `terms:ct:lung`.
"""

import json
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from radsift.classifiers import terms
from radsift.classifiers.errors import UnavailableError
from radsift.classifiers.modality.model import SHIPPED, ModalityModel, load_model
from radsift.search.generations import SHELF as ARCHIVE_SHELF
from radsift.search.images import Images, content_hash, write_whole
from radsift.search.record import Frozen
from radsift.search.store import Store

SHELF = "models"
MODALITY = "modality"
SHIPPED_NAME = "shipped"
# The version that a record holds for a role without a model, so that training one outdates it.
NO_MODEL = "none"

_IN_USE = "models"


class StoredModel(Frozen):
    format: Literal[1] = 1
    role: str
    files: dict[str, str]  # The hash of each, in the image store.


@dataclass(frozen=True)
class Toolkit:
    """Where the model of each role is on this machine. It is small enough to send to a process."""

    folders: Mapping[str, Path]

    @property
    def modality(self) -> ModalityModel:
        return _modality_in(self.folders[MODALITY])

    def version(self, role: str) -> str:
        return _version_of(self.folders[role]) if role in self.folders else NO_MODEL


@dataclass(frozen=True)
class Models:
    store: Store
    images: Images
    cache: Path
    _checked: set[str] = field(default_factory=set)  # The names whose copies have been verified.

    def in_use(self) -> dict[str, str]:
        """The name of the model of each role that has one."""
        chosen: dict[str, str] = json.loads(self._choices() or "{}")
        return dict.fromkeys(_shipped(), SHIPPED_NAME) | chosen

    def toolkit(self) -> Toolkit:
        return Toolkit({role: self._folder(role, name) for role, name in self.in_use().items()})

    def modality(self, name: str | None = None) -> ModalityModel:
        """The modality model of this name, or the one in use."""
        return _modality_in(self._folder(MODALITY, name or self.in_use()[MODALITY]))

    def trained(self) -> dict[str, StoredModel]:
        notes = self.store.notes(SHELF)
        return {name: StoredModel.model_validate_json(note) for name, note in notes.items()}

    def find_modality(self, versions: Mapping[str, str]) -> str | None:
        """The name of a model, preferably the one in use, that agrees with these versions."""

        def agrees(name: str) -> bool:
            own = self.modality(name).versions
            return all(versions.get(stage, version) == version for stage, version in own.items())

        if agrees(name := self.in_use()[MODALITY]):
            return name
        others = (name for name, model in self.trained().items() if model.role == MODALITY)
        return next(filter(agrees, (SHIPPED_NAME, *others)), None)

    def install(self, role: str, save: Callable[[Path], None]) -> str:
        """Keep what `save` writes in a folder, and use it. Earlier models stay, for a rollback."""
        with tempfile.TemporaryDirectory() as scratch:
            save(Path(scratch))
            contents = {file.name: file.read_bytes() for file in sorted(Path(scratch).iterdir())}
            name = f"{role.replace(':', '-')}-{_digest(Path(scratch))}"
        files = {file: content_hash(data) for file, data in contents.items()}
        self.images.put([(files[file], data) for file, data in contents.items()])
        self.store.put_notes(SHELF, {name: StoredModel(role=role, files=files).model_dump_json()})
        self._use(role, name)
        return name

    def restore(self, versions: Mapping[str, str]) -> bool:
        """Go back to the models that made these versions. False if the modality model is gone."""
        trained = self.trained()
        for role in self.in_use().keys() & versions.keys():
            names = (n for n, m in trained.items() if m.role == role and n.endswith(versions[role]))
            self._use(role, next(names, SHIPPED_NAME))
        if name := self.find_modality(versions):
            self._use(MODALITY, name)
        return name is not None

    def _choices(self) -> str | None:
        return self.store.notes(ARCHIVE_SHELF, [_IN_USE]).get(_IN_USE)

    def _use(self, role: str, name: str) -> None:
        while True:
            old = self._choices()
            chosen = json.loads(old or "{}") | {role: name}
            new = json.dumps({role: name for role, name in chosen.items() if name != SHIPPED_NAME})
            if self.store.swap_note(ARCHIVE_SHELF, _IN_USE, old, new):
                return

    def _folder(self, role: str, name: str) -> Path:
        if name == SHIPPED_NAME:
            return _shipped()[role]
        folder = self.cache / name
        if name not in self._checked:
            for file, sha256 in self.trained()[name].files.items():
                copy = folder / Path(file).name
                try:
                    if not copy.exists() or content_hash(copy.read_bytes()) != sha256:
                        write_whole({copy: self.images.get(sha256)}, durably=True)
                except FileNotFoundError:
                    raise UnavailableError(f"Model {name} is lost; train it again.") from None
            self._checked.add(name)
        return folder


def terms_role(modality: str | None, anatomy: str | None) -> str:
    return f"terms:{modality or ''}:{anatomy or ''}"


@cache
def _shipped() -> dict[str, Path]:
    folders = sorted(file.parent for file in terms.SHIPPED.glob("*/model.json"))
    return {MODALITY: SHIPPED} | {terms_role(*f.name.split("-", 1)): f for f in folders}


def _digest(folder: Path) -> str:
    files = sorted(file for file in folder.iterdir() if file.suffix in (".json", ".npz", ".onnx"))
    return content_hash(b"".join(file.read_bytes() for file in files))[:12]


# A model's folder never changes, so each is read once.
_modality_in = lru_cache(maxsize=3)(load_model)
_version_of = lru_cache(_digest)
