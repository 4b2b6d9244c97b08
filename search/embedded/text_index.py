"""The tantivy index of a generation: a cache that catches up with the store, or is rebuilt."""

import json
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import tantivy
from filelock import FileLock
from tantivy import Query

from radsift.classifiers.errors import RadsiftError
from radsift.search.embedded.queries import ID_HALVES, SCHEMA, ranking, selecting
from radsift.search.embedded.text_files import checked_position, write_position
from radsift.search.passages import ANALYSIS_VERSION, SPELLINGS, indexed_text
from radsift.search.record import Record
from radsift.search.store import Criteria, Entry, Matches, browse_order, keywords

_WRITER_BYTES = 64_000_000
# Each segment reports all its values, up to tantivy's own limit, so that the sums are exact.
_MAX_BUCKETS = 65_000
_HALF_DIGITS = 12
_COUNTERS = ThreadPoolExecutor(thread_name_prefix="facets")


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
        searcher, query = self.searcher(), selecting(criteria)
        # tantivy lets go of the interpreter, so facets are counted while the hits are ranked.
        counting = _COUNTERS.submit(_facets, searcher, query, criteria, facets) if facets else None
        scored = bool(criteria.words.hints and limit)
        if scored:
            result = searcher.search(ranking(query, criteria.words), limit, offset=offset)
        else:
            result = searcher.search(query, max(limit, 1), True, "order", offset, tantivy.Order.Asc)
        hits = result.hits[:limit]
        addresses = [address for _, address in hits]
        high, low = (searcher.fast_field_values(name, addresses) for name in ID_HALVES)
        ranked = [
            (f"{first:012x}{second:012x}", score if scored else None)
            for first, second, (score, _) in zip(high, low, hits, strict=True)
        ]
        counts = counting.result() if counting else {}
        return Matches(result.count, ranked, counts)  # type: ignore[attr-defined]

    def spellings(self, prefix: str, criteria: Criteria, limit: int) -> dict[str, int]:
        # Even an empty filter is passed, since without one deleted records would count.
        return dict(
            self.searcher().terms_with_prefix(SPELLINGS, prefix, selecting(criteria), limit)
        )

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
                    writer.add_json(_document(entry.record))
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


def _document(record: Record) -> str:
    halves = int(record.id[:_HALF_DIGITS], 16), int(record.id[_HALF_DIGITS:], 16)
    numbers = {"order": browse_order(record), **dict(zip(ID_HALVES, halves, strict=True))}
    age = {} if record.age is None else {"age": record.age}
    return json.dumps({**indexed_text(record), **keywords(record), **numbers, **age})


def _facets(
    searcher: tantivy.Searcher, query: Query, criteria: Criteria, facets: Sequence[str]
) -> dict[str, dict[str, int]]:
    counts = _counts(searcher, query, [name for name in facets if name not in criteria.filters])
    for name in set(facets) & set(criteria.filters):
        counts |= _counts(searcher, selecting(criteria, ignoring=name), [name])
    return counts


def _counts(
    searcher: tantivy.Searcher, query: Query, names: list[str]
) -> dict[str, dict[str, int]]:
    if not names:
        return {}
    request = {name: {"terms": {"field": name, "size": _MAX_BUCKETS}} for name in names}
    return {
        name: {bucket["key"]: bucket["doc_count"] for bucket in result["buckets"]}
        for name, result in searcher.aggregate(query, request).items()
    }
