"""The Python interface. The command line and the server are thin layers over it."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from radsift.classifiers.errors import RadsiftError
from radsift.search.embedded.store import ARCHIVE_FILE, EmbeddedStore
from radsift.search.engine import Engine, Example
from radsift.search.failures import Failure, list_failures
from radsift.search.generations import initialise, live
from radsift.search.images import Images, LocalImages, write_whole
from radsift.search.query import Query, Results, explain
from radsift.search.record import Record
from radsift.search.store import Store

# The indexer loads NumPy, Pillow and ONNX Runtime, none of which a search by words needs.
if TYPE_CHECKING:
    from radsift.classifiers.modality.model import ModalityModel
    from radsift.indexer.commit import Tally
    from radsift.indexer.ingest import Progress

StrPath = str | PathLike[str]


class Archive:
    """Safe to share between threads, and to open in several processes at once."""

    def __init__(self, folder: Path, store: Store, images: Images) -> None:
        self.folder, self.store, self.images = folder, store, images
        self.models = folder / "models"
        self.engine = Engine(store)

    def ingest(
        self,
        *paths: StrPath,
        source: str | None = None,
        processes: int | None = None,
        progress: "Progress | None" = None,
    ) -> "Tally":
        """Index manifests, articles, images, and folders or packages of them.

        A bad file raises nothing: it is counted in the result, and listed by `failures`.
        """
        from radsift.indexer.ingest import ingest
        from radsift.indexer.pool import Pool
        from radsift.indexer.readers.walk import Walk

        return ingest(
            self.store,
            Pool(self.models, self.images, processes),
            Walk(self.folder / "scratch", source, self.folder),
            [Path(path) for path in paths],
            progress or (lambda tally, failures: None),
        )

    def search(
        self, words: str | Query = "", *, like: StrPath | bytes | None = None, **filters: Any
    ) -> Results:
        """`filters` are `Query`'s fields. `like` is a record's id, an image file, or its bytes."""
        is_id = isinstance(like, str) and not _is_file(like)
        try:
            given = words.model_dump() if isinstance(words, Query) else {"q": words}
            query = Query.model_validate(given | filters | ({"like": like} if is_id else {}))
        except ValidationError as error:
            raise RadsiftError(f"Bad search: {explain(error)}.") from None
        return self.engine.search(query, None if like is None or is_id else self.example(like))

    def example(self, image: StrPath | bytes) -> Example:
        """The vector of an image. The image is not stored."""
        from radsift.indexer.pictures import read_image_file
        from radsift.indexer.pipeline import embed

        model = self.model()
        try:
            data = image if isinstance(image, bytes) else read_image_file(Path(image))
            return Example(model.versions["embedding"], embed(data, model))
        except RadsiftError as error:
            name = "The example" if isinstance(image, bytes) else image
            raise RadsiftError(f"{name} cannot be searched by: {error}.") from None

    def record(self, id_: str) -> Record:
        return self.engine.record(id_)

    def export(self) -> Iterator[Record]:
        """Every record, in the order of their ids."""
        for batch in live(self.store).scan():
            yield from (entry.record for entry in batch if entry.record)

    def failures(self) -> list[Failure]:
        return list_failures(self.store)

    def rendition(self, sha256: str, longest_px: int) -> bytes:
        """A stored image as a JPEG no larger than this, made once and then kept."""
        from radsift.indexer.pictures import rendition

        cached = self.folder / "renditions" / str(longest_px) / sha256[:2] / sha256
        if not cached.exists() or not cached.stat().st_size:
            write_whole(cached, rendition(self.images.get(sha256), longest_px))
        return cached.read_bytes()

    def model(self) -> "ModalityModel":
        from radsift.indexer.models import model_folder, model_in

        return model_in(model_folder(self.models))

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_archive(path: StrPath, *, create: bool = True) -> Archive:
    """The archive in the data folder `path`."""
    folder = Path(path).expanduser().resolve()
    if not create and not (folder / ARCHIVE_FILE).exists():
        raise RadsiftError(f"{folder} holds no archive; run `radsift ingest`, or pass --data.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise RadsiftError(f"{folder} cannot be a data folder: {error.strerror}.") from error
    store = EmbeddedStore(folder)
    initialise(store)
    return Archive(folder, store, LocalImages(folder / "images"))


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:
        return False
