"""The tantivy index of a generation: a cache that catches up with the store, or is rebuilt."""

import json
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import tantivy
from filelock import FileLock, Timeout

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.panels.fingerprints import hash_number
from radsift.search.embedded.counting import set_columns
from radsift.search.embedded.matching import find_matches
from radsift.search.embedded.queries import SCHEMA, id_halves, selecting
from radsift.search.embedded.text_files import checked_position, is_at_position, write_position
from radsift.search.passages import ANALYSIS_VERSION, SPELLINGS, indexed_text
from radsift.search.record import Record
from radsift.search.store import Criteria, Entry, Matches, browse_order, keywords

_WRITER_BYTES = 64_000_000


class TextIndex:
    """tantivy allows one writer, so whichever process finds the index behind takes a file lock.

    The file `position` holds the number of the last write indexed. It is written after the
    commit; an index that does not agree with it is rebuilt.
    """

    def __init__(
        self,
        folder: Path,
        last_write: Callable[[], int],
        writes_after: Callable[[int], Iterator[tuple[int, Entry]]],
    ) -> None:
        self.folder = folder / f"text-{ANALYSIS_VERSION}"
        self._file_lock = FileLock(folder / "text.lock")
        self._lock = threading.Lock()
        self._last_write, self._writes_after = last_write, writes_after
        self._loaded: tuple[int, tantivy.Searcher] | None = None
        self._checked: set[str] = set()

    def searcher(self) -> tantivy.Searcher:
        """A view that holds every write so far."""
        with self._lock:
            if not self._loaded or self._loaded[0] != self._last_write():
                with self._file_lock:
                    try:
                        self._loaded = self._caught_up()
                    except BaseException as error:
                        if not _is_damage(error):
                            raise
                        self._loaded = self._rebuilt()
            return self._loaded[1]

    @contextmanager
    def dropped(self) -> Iterator[None]:
        """Keeps every process from the index while its files are removed."""
        with self._lock, self._file_lock:
            self._loaded = None
            yield

    def match(self, criteria: Criteria, offset: int, limit: int, facets: Sequence[str]) -> Matches:
        return find_matches(self._fresh_enough(), criteria, offset, limit, facets)

    def spellings(self, prefix: str, criteria: Criteria, limit: int) -> dict[str, int]:
        # Even an empty filter is passed, since without one deleted records would count.
        return dict(
            self._fresh_enough().terms_with_prefix(SPELLINGS, prefix, selecting(criteria), limit)
        )

    def _fresh_enough(self) -> tantivy.Searcher:
        """It holds all that was ever indexed, but does not wait for what is being indexed now."""
        if loaded := self._loaded:
            position, searcher = loaded
            if position == self._last_write():
                return searcher
            try:
                self._file_lock.acquire(blocking=False)
                self._file_lock.release()
            except Timeout:
                if is_at_position(self.folder, position):
                    return searcher
        return self.searcher()

    def _caught_up(self) -> tuple[int, tantivy.Searcher]:
        position, last = checked_position(self.folder, self._checked), self._last_write()
        if position > last:
            raise ValueError("the index is ahead of the store, which must have been restored")
        index = tantivy.Index.open(str(self.folder))
        index.config_reader("manual")
        if position < last:
            writer = index.writer(_WRITER_BYTES, 1)
            is_empty = position == 0 and not index.searcher().num_docs
            for position, entry in self._writes_after(position):  # noqa: B020
                if not is_empty or position > last:
                    writer.delete_documents_by_term("id", entry.id)
                if entry.record:
                    writer.add_json(_document(entry.record, entry.fingerprint))
            writer.commit()
            writer.wait_merging_threads()
            write_position(self.folder, position)
            index.reload()
        return position, index.searcher()

    def _rebuilt(self) -> tuple[int, tantivy.Searcher]:
        for outdated in self.folder.parent.glob("text-*"):
            shutil.rmtree(outdated)
        self.folder.mkdir()
        try:
            tantivy.Index(SCHEMA, str(self.folder))
            write_position(self.folder, 0)
            return self._caught_up()
        except ValueError as error:
            raise RadsiftError(f"The index in {self.folder} cannot be built: {error}") from error


def _is_damage(error: BaseException) -> bool:
    # Some damage makes Rust panic, with an exception class that cannot be imported.
    is_panic = type(error).__name__ == "PanicException"
    return is_panic or isinstance(error, ValueError | FileNotFoundError)


def _document(record: Record, fingerprint: bytes) -> str:
    numbers = {"order": browse_order(record), **id_halves(record.id)}
    optional = {"age": record.age, "hash": hash_number(fingerprint)}
    known = {name: value for name, value in optional.items() if value is not None}
    values = keywords(record)
    return json.dumps({**indexed_text(record), **values, **set_columns(values), **numbers, **known})
