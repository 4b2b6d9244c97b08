"""Answers a query from either store: by words, or by likeness under any filter."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from radsift.classifiers.errors import RadsiftError
from radsift.search.generations import live, read_state
from radsift.search.likeness import nearest_passing
from radsift.search.query import FACETS, Hit, Query, Results
from radsift.search.record import Record
from radsift.search.store import (
    MAX_FACET_VALUES,
    Criteria,
    Entry,
    Generation,
    Matches,
    Store,
    embedding_version,
    matching_ids,
)
from radsift.search.text import highlights, parse_words

if TYPE_CHECKING:
    from radsift.search.vectors import VectorIndex


class UnknownRecordError(RadsiftError):
    def __init__(self, id_: str) -> None:
        super().__init__(f"No record has the id {id_!r}.")


@dataclass(frozen=True)
class Example:
    """A vector to rank by, as it is stored, and the version of the model that made it."""

    embedding: str
    vectors: bytes


# Is told the commonest version among the stored vectors, if there are any.
Embedder = Callable[[str | None], Example]


class Engine:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._following: tuple[int, VectorIndex] | None = None
        self._lock = threading.Lock()

    def search(self, query: Query, embed: Embedder | None = None) -> Results:
        """With `embed`, rank by likeness to an image from outside the archive."""
        number = read_state(self._store).live
        generation = self._store.generation(number)
        criteria = Criteria(parse_words(query.q), query.filters(), query.age_range())
        criteria = _with_stored_spellings(generation, criteria)
        example = None
        if embed:
            example = embed(next(iter(self._vectors(number).versions()), None))
        elif query.like:
            entry = find_entry(generation, query.like)
            if not (embedding := embedding_version(entry.record)):
                raise RadsiftError(f"Record {query.like} has no figure's image to compare with.")
            example = Example(embedding, entry.vectors)
            criteria = replace(criteria, without_id=entry.id)
        if example:
            matches = self._alike(number, criteria, example, query.offset + query.limit)
            ranked = matches.ranked[query.offset :]
        else:
            matches = generation.match(criteria, query.offset, query.limit, FACETS)
            ranked = matches.ranked
        entries = generation.entries([id_ for id_, _ in ranked])
        hits = [
            Hit.model_construct(
                **vars(record), score=score, highlights=highlights(record, criteria.words)
            )
            for id_, score in ranked
            if id_ in entries and (record := entries[id_].record)
        ]
        facets = {name: _commonest(matches.facets[name]) for name in FACETS}
        return Results.model_construct(total=matches.total, hits=tuple(hits), facets=facets)

    def record(self, id_: str) -> Record:
        record = find_entry(live(self._store), id_).record
        assert record
        return record

    def catch_up(self) -> None:
        """Load new vectors now, so that the next search by example need not."""
        self._vectors(read_state(self._store).live)

    def _vectors(self, number: int) -> "VectorIndex":
        # Importing FAISS would add a tenth of a second to every search by words.
        from radsift.search.vectors import VectorIndex

        with self._lock:
            if not self._following or self._following[0] != number:
                self._following = number, VectorIndex(self._store.generation(number))
            index = self._following[1]
        index.catch_up()
        return index

    def _alike(self, number: int, criteria: Criteria, example: Example, count: int) -> Matches:
        from radsift.search.vectors import as_vector

        generation, index = self._store.generation(number), self._vectors(number)
        if not index.size(example.embedding) and index.versions():
            raise RadsiftError(
                "The stored vectors come from another network than the one in use; "
                "run `radsift reindex`."
            )
        criteria = criteria.also(embedding=[example.embedding])
        counted = generation.match(criteria, 0, 0, FACETS)
        count = min(count, counted.total)
        ranked = (
            nearest_passing(
                generation,
                index,
                criteria,
                example.embedding,
                as_vector(example.vectors),
                count,
                counted.total,
            )
            if count
            else []
        )
        return replace(counted, ranked=list(ranked))


def find_entry(generation: Generation, id_: str) -> Entry:
    """The entry of a record, by its id or by a source id that no other record has."""
    ids = [id_]
    if id_ not in (entries := generation.entries(ids)):
        ids = matching_ids(generation, Criteria(filters={"source_id": [id_]}), 2)
        entries = generation.entries(ids)
    if len(ids) > 1:
        raise RadsiftError(f"Several records have the source id {id_!r}; use the record's id.")
    for entry in entries.values():
        if entry.record:
            return entry
    raise UnknownRecordError(id_)


def _with_stored_spellings(generation: Generation, criteria: Criteria) -> Criteria:
    """A journal typed as no record spells it stands for those that differ only in letter case."""
    if not (typed := criteria.filters.get("journal")):
        return criteria
    if all(matching_ids(generation, Criteria(filters={"journal": [name]}), 1) for name in typed):
        return criteria
    stored = generation.match(Criteria(), 0, 0, ["journal"]).facets["journal"]
    unknown = {name.casefold() for name in typed if name not in stored}
    return criteria.also(journal=[*typed, *(s for s in stored if s.casefold() in unknown)])


def _commonest(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:MAX_FACET_VALUES])
