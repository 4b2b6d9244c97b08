"""The Python interface. The command line and the server are thin layers over it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from radsift.api.vocabularies import Vocabularies
from radsift.classifiers.errors import InputError, RadsiftError
from radsift.search.caches import RENDITIONS, cached
from radsift.search.collections import Collections
from radsift.search.embedded.store import ARCHIVE_FILE, EmbeddedStore
from radsift.search.engine import Engine
from radsift.search.examples import Example
from radsift.search.failures import Failure, list_failures
from radsift.search.generations import live
from radsift.search.images import Images, LocalImages
from radsift.search.labels import Correction
from radsift.search.query import Query, Results, Suggestion, explain
from radsift.search.record import Record
from radsift.search.settings import Settings, read_settings
from radsift.search.store import SNAPSHOT_AFTER_CHANGES, Store

# The indexer loads NumPy, Pillow and ONNX Runtime, and the cluster loads two clients. A search by
# words in an embedded archive needs none of them, so each method imports its own.
if TYPE_CHECKING:
    from radsift.api.lectures.export import Exported
    from radsift.api.lesions import Lesions
    from radsift.api.status import Status
    from radsift.indexer.backups.layout import Backup, Copied
    from radsift.indexer.commit import Tally
    from radsift.indexer.erasing import Eraser
    from radsift.indexer.ingest import Progress
    from radsift.indexer.items import Deletion
    from radsift.indexer.models import Models
    from radsift.indexer.pseudonyms import Pseudonyms
    from radsift.indexer.readers.walk import Walk
    from radsift.indexer.reindex import Reindexed
    from radsift.indexer.stream.worker import Worker
    from radsift.search.cluster.broker import Broker

StrPath = str | PathLike[str]

# An ingest gets the time that searches leave over, and a reindex what both do.
INGEST_NICENESS, REINDEX_NICENESS = 9, 19


def _ignore(*_: object) -> None:
    pass


class Archive:
    """Safe to share between threads, and to open in several processes at once."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self._broker: Broker | None = None
        self.store = self._open_store()
        self.images = self._open_images()
        self.engine = Engine(self.store)
        self.collections = Collections(self.store)
        self.vocabularies = Vocabularies(self.store)

    def ingest(
        self,
        *paths: StrPath,
        source: str | None = None,
        anatomy: str | None = None,
        processes: int | None = None,
        progress: "Progress" = _ignore,
    ) -> "Tally":
        """Index manifests, articles, images, and folders or packages of them.

        A bad file raises nothing: it is counted in the result, and listed by `failures`.
        """
        from radsift.indexer.ingest import ingest
        from radsift.indexer.pool import Pool

        pool, walk = Pool(self.images, processes, INGEST_NICENESS), self._walk(source, anatomy)
        tally = ingest(self.store, self.models, pool, walk, list(map(Path, paths)), progress)
        self._warm(tally.added + tally.updated)
        return tally

    def submit(
        self,
        *paths: StrPath,
        source: str | None = None,
        anatomy: str | None = None,
        progress: "Progress" = _ignore,
        on_wait: Callable[[Exception], None] = _ignore,
    ) -> "Tally":
        """Like `ingest`, but through Kafka. Returns once the broker has every message."""
        from radsift.indexer.stream.submit import Producer

        producer = Producer(self.broker(), self.store, self.images, on_wait)
        return producer.submit(self._walk(source, anatomy), list(map(Path, paths)), progress)

    def worker(self) -> "Worker":
        from radsift.indexer.stream.worker import Worker

        roots = self.settings.roots
        return Worker(self.broker(), self.store, self.images, self.models, roots, self._eraser())

    def replay(self) -> int:
        from radsift.indexer.stream.dead_letters import replay

        return replay(self.broker(), self.store)

    def search(
        self, words: str | Query = "", *, like: StrPath | bytes | None = None, **filters: Any
    ) -> Results:
        """`filters` are `Query`'s fields. `like` is a record's id, an image file, or its bytes."""
        is_id = isinstance(like, str) and not _is_file(like)
        query = _query(words, filters | ({"like": like} if is_id else {}))
        if like is None or is_id:
            return self.engine.search(query)
        return self.engine.search(query, lambda embedding: self._example(like, embedding))

    def suggest(self, words: str | Query, **filters: Any) -> list[Suggestion]:
        """Ways to finish the last word, from the records that pass the filters."""
        return self.engine.suggest(_query(words, filters))

    def record(self, id_: str) -> Record:
        return self.engine.record(id_)

    def export(self) -> Iterator[Record]:
        """Every record, in the order of their ids."""
        for batch in live(self.store).scan():
            yield from (entry.record for entry in batch if entry.record)

    def export_collection(
        self, name: str, path: StrPath, *, unflagged_only: bool = False, overwrite: bool = False
    ) -> "Exported":
        """Write PowerPoint slides or a zip, as the suffix of `path` says."""
        from radsift.api.lectures.export import export_to_path

        file = Path(path).expanduser()
        return export_to_path(self, name, file, unflagged_only=unflagged_only, overwrite=overwrite)

    def correct(
        self, id_: str, *, modality: str | None = None, terms: Mapping[str, bool] | None = None
    ) -> Record:
        """Say for good what a figure's modality is, or which terms are present and which absent.

        That adds to what was said before. With neither, all of it is withdrawn.
        """
        from radsift.indexer.editing import correct

        try:
            said = Correction.model_validate({"modality": modality or None, "terms": terms or {}})
        except ValidationError as error:
            raise RadsiftError(f"Bad correction: {explain(error)}.") from None
        return self.record(correct(self.store, id_, said if modality or terms else None))

    def delete(
        self,
        *names: str,
        source: str | None = None,
        patients: str | Sequence[str] = (),
        later: bool = False,
    ) -> int:
        """Erase records by id, by article, by their ids in `source`, or by patient; and count them.

        With `later` they only leave searches and exports, and the next delete erases them too.
        """
        from radsift.indexer.deleting import delete

        wanted = self._deletions(names, source, patients)
        count = delete(self.store, wanted) if wanted else 0
        if not later and (erased := self._eraser().finish()):
            self._warm(self.search(limit=0, facet=()).total)
            return max(count, erased)
        return count

    def submit_deletes(
        self, *names: str, source: str | None = None, patients: str | Sequence[str] = ()
    ) -> int:
        """Like `delete`, but through Kafka. Counts the messages."""
        from radsift.indexer.stream.submit import send_deletions

        send_deletions(self.broker(), wanted := self._deletions(names, source, patients))
        return len(wanted)

    def backup(self, path: StrPath, progress: Callable[[int, int], None] = _ignore) -> "Copied":
        """Copy the archive into the new folder `path`, while it stays in use."""
        from radsift.api.keeping import back_up

        return back_up(self, Path(path).expanduser().resolve(), progress)

    def restore(
        self, backup: "StrPath | Backup", progress: Callable[[int, int], None] = _ignore
    ) -> "Copied":
        """Fill this archive, which must be empty, from a backup."""
        from radsift.api.keeping import restore
        from radsift.indexer.backups.layout import Backup, checked_backup

        return restore(
            self, backup if isinstance(backup, Backup) else checked_backup(backup), progress
        )

    def check(self, progress: Callable[[int, int], None] = _ignore) -> tuple[int, list[Failure]]:
        """Read everything against its checksum. Returns the number of records, and what is lost."""
        from radsift.api.keeping import check

        return check(self, progress)

    def reindex(
        self,
        *,
        rollback: bool = False,
        processes: int | None = None,
        progress: Callable[["Reindexed"], None] = _ignore,
    ) -> "Reindexed | None":
        """None if the rollback abandoned an unfinished reindex."""
        from radsift.indexer.pool import Pool
        from radsift.indexer.reindex import reindex, roll_back

        pool = Pool(self.images, processes, REINDEX_NICENESS)
        done = (roll_back if rollback else reindex)(self.store, self.models, pool, progress)
        self._warm(done.seen if done else 0)
        return done

    def migrate(self, progress: Callable[[int, int], None] = _ignore) -> tuple[int, list[Failure]]:
        """Copy the data folder's embedded archive into the cluster that the settings name."""
        from radsift.indexer.migrate import migrate

        if not self.settings.search_url:
            raise RadsiftError("Set search_url, kafka and images_url to say where to migrate to.")
        _require_embedded(self.folder)
        with closing(EmbeddedStore(self.folder)) as embedded:
            images = LocalImages(self.folder / "images")
            return migrate((embedded, images), (self.store, self.images), progress)

    def failures(self) -> list[Failure]:
        return list_failures(self.store)

    def status(self) -> "Status":
        from radsift.api.status import status_of

        return status_of(self)

    def rendition(self, record: Record, longest_px: int) -> bytes:
        """Its image as a JPEG no larger than this. A figure's is made once, and then kept."""
        from radsift.indexer import crops, displays
        from radsift.indexer.pictures import rendition

        assert record.image
        sha256 = record.image.sha256
        if record.kind != "figure":
            return displays.rendition(
                record, crops.decode_crop(self.images.get(sha256)), longest_px
            )
        file = self.folder / RENDITIONS / str(longest_px) / sha256[:2] / sha256
        return cached(file, lambda: rendition(self.images.get(sha256), longest_px))

    @cached_property
    def lesions(self) -> "Lesions":
        from radsift.api.lesions import Lesions

        return Lesions(self)

    @cached_property
    def models(self) -> "Models":
        from radsift.indexer.models import Models

        return Models(self.store, self.images, self.folder / "models")

    @property
    def pseudonyms(self) -> "Pseudonyms":
        from radsift.indexer.pseudonyms import Pseudonyms

        key = self.settings.pseudonym_key
        return Pseudonyms(self.store, self.folder, key.get_secret_value() if key else None)

    def broker(self) -> "Broker":
        from radsift.search.cluster.broker import Broker

        if not self.settings.kafka:
            raise RadsiftError("No broker is set: give RADSIFT_KAFKA, or `kafka` in radsift.toml.")
        self._broker = self._broker or Broker(self.settings)
        return self._broker

    def close(self) -> None:
        self.store.close()
        if self._broker:
            self._broker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _warm(self, changes: int) -> None:
        """After many changes, save the vector index now, so that the next server starts quickly."""
        if changes >= SNAPSHOT_AFTER_CHANGES and live(self.store).cache_folder():
            Engine(self.store).catch_up()

    def _open_store(self) -> Store:
        if not self.settings.search_url:
            return EmbeddedStore(self.folder)
        from radsift.search.cluster.store import ClusterStore

        return ClusterStore(self.settings, self.broker())

    def _open_images(self) -> Images:
        url = (self.settings.images_url or "images").removeprefix("file://")
        if "://" not in url:
            folder = self.folder / Path(url).expanduser()
            if not self.settings.images_url:
                folder.mkdir(exist_ok=True)
            return LocalImages(folder)
        from radsift.search.cluster.images import RemoteImages

        return RemoteImages(url, self.settings.images_options)

    def _deletions(
        self, names: Sequence[str], source: str | None, patients: str | Sequence[str]
    ) -> list["Deletion"]:
        from radsift.indexer.deleting import named, of_patients

        store, patients = self.store, [patients] if isinstance(patients, str) else patients
        return named(store, names, source) + of_patients(store, self.pseudonyms, patients, source)

    def _eraser(self) -> "Eraser":
        from radsift.indexer.erasing import Eraser

        broker = self.broker() if self.settings.kafka else None
        return Eraser(self.store, self.images, self.folder, broker)

    def _walk(self, source: str | None, anatomy: str | None) -> "Walk":
        from radsift.indexer.readers.walk import Walk

        return Walk(self.folder, self.pseudonyms, source, anatomy)

    def _example(self, image: StrPath | bytes, embedding: str | None) -> Example:
        """By the network that made the stored vectors, which until a reindex may be an old one."""
        from radsift.indexer.figures import embed
        from radsift.indexer.pictures import read_image_file

        model = self.models.modality(
            self.models.find_modality({"embedding": embedding} if embedding else {})
        )
        try:
            data = image if isinstance(image, bytes) else read_image_file(Path(image))
            return Example(model.versions["embedding"], embed(data, model))
        except InputError as error:
            name = "The example" if isinstance(image, bytes) else image
            raise RadsiftError(f"{name} cannot be searched by: {error}.") from None


def open_archive(path: StrPath, *, create: bool = True, **settings: Any) -> Archive:
    """The archive of the data folder `path`. `settings` outrank its file and the environment."""
    folder = Path(path).expanduser().resolve()
    chosen = read_settings(folder, settings)
    if not (create or chosen.search_url):
        _require_embedded(folder)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise RadsiftError(f"{folder} cannot be a data folder: {error.strerror}.") from error
    return Archive(folder, chosen)


def _query(words: str | Query, fields: dict[str, Any]) -> Query:
    given = words.model_dump() if isinstance(words, Query) else {"q": words}
    try:
        return Query.model_validate(given | fields)
    except ValidationError as error:
        raise RadsiftError(f"Bad search: {explain(error)}.") from None


def _require_embedded(folder: Path) -> None:
    if not (folder / ARCHIVE_FILE).exists():
        raise RadsiftError(f"{folder} holds no archive; run `radsift ingest`, or pass --data.")


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:
        return False
