"""Backing up, restoring and checking an archive, with the files of its data folder."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.backups.layout import AUDIT, Backup, Copied
from radsift.indexer.backups.restoring import restore_backup
from radsift.indexer.backups.saving import save_backup
from radsift.indexer.discarding import image_of
from radsift.indexer.migrate import carried_notes, lost_images, model_files
from radsift.indexer.pseudonyms import KEY_FILE, WrongKeyError, stored_key_id
from radsift.indexer.readers.clinical.wording import OWN_WORDS_FILE
from radsift.indexer.readers.packages import clear_scratch
from radsift.search.caches import RENDITIONS
from radsift.search.failures import Failure
from radsift.search.generations import live
from radsift.search.images import Images, clear_partial
from radsift.search.settings import SETTINGS_FILE
from radsift.search.store import Criteria

if TYPE_CHECKING:
    from radsift.api.archive import Archive

Progress = Callable[[int, int], None]


def back_up(archive: "Archive", path: Path, progress: Progress) -> Copied:
    if path.is_relative_to(archive.folder):
        raise RadsiftError("A backup must be outside the data folder, or it would be lost with it.")
    done = save_backup(archive.store, archive.images, lambda: _files(archive), path, progress)
    return replace(done, failures=done.failures + _key_failures(archive, "backup"))


def restore(archive: "Archive", backup: Backup, progress: Progress) -> Copied:
    """The settings are not put back: they could make the copy write to the original's cluster."""
    places = {}
    for name in backup.contents.files:
        if name in (KEY_FILE, OWN_WORDS_FILE):
            places[name] = archive.folder / name
        elif name.startswith(f"{AUDIT}/"):
            places[name] = _audit_folder(archive) / Path(name).name
    return restore_backup(backup, archive.store, archive.images, places, progress)


def check(archive: "Archive", progress: Progress) -> tuple[int, list[Failure]]:
    """The number of records, and the files that are lost. A damaged store raises an error."""
    archive.store.check_notes()
    (generation := live(archive.store)).check()
    lost = _lost(archive.images, model_files(carried_notes(archive.store)))
    total, seen = generation.match(Criteria(), 0, 0).total, 0
    for batch in generation.scan():
        lost += _lost(archive.images, {entry.id: image_of(entry) for entry in batch})
        progress(seen := seen + sum(entry.record is not None for entry in batch), total)
    archive.images.clear_partial()
    clear_scratch(archive.folder / "scratch")
    for name in (RENDITIONS, "models"):
        clear_partial(archive.folder / name)
    return seen, lost_images("check", lost) + _key_failures(archive, "check")


def _lost(images: Images, hashes: Mapping[str, str | None]) -> list[str]:
    lost = []
    for key, sha256 in hashes.items():
        try:
            if sha256:
                images.get(sha256)
        except FileNotFoundError:
            lost.append(key)
    return lost


def _files(archive: "Archive") -> dict[str, Path | bytes]:
    files: dict[str, Path | bytes] = {
        f"{AUDIT}/{file.name}": file for file in _audit_folder(archive).glob("[!.]*.jsonl")
    }
    for name in (KEY_FILE, OWN_WORDS_FILE, SETTINGS_FILE):
        if (archive.folder / name).exists():
            files[name] = archive.folder / name
    if key := archive.settings.pseudonym_key:
        files[KEY_FILE] = key.get_secret_value().encode()
    return files


def _key_failures(archive: "Archive", place: str) -> list[Failure]:
    """A server of a cluster need not have the key, but someone must keep it."""
    with suppress(WrongKeyError):
        if not stored_key_id(archive.store) or archive.pseudonyms.key_id:
            return []
    return [Failure(place=place, part=KEY_FILE, cause="this machine lacks the archive's key")]


def _audit_folder(archive: "Archive") -> Path:
    return archive.folder / archive.settings.audit_folder
