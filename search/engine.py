"""Answers a query from either store: by words, by likeness or by both, under any filter."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from radsift.classifiers.errors import RadsiftError
from radsift.search.concepts.planning import plan
from radsift.search.concepts.reading import Clause
from radsift.search.concepts.understanding import explain_clauses, understand
from radsift.search.copies import page_of
from radsift.search.examples import Example, alike, commonest_for_figures
from radsift.search.expressions import NOTHING, Words
from radsift.search.generations import live, read_state
from radsift.search.highlights import Highlighter
from radsift.search.lesions import is_lesion_embedding
from radsift.search.panels import example_vector, matched_panels
from radsift.search.query import Highlight, Hit, Query, Results, Suggestion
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
from radsift.search.suggestions import completions, respelt

if TYPE_CHECKING:
    from radsift.search.vectors.index import VectorIndex


class UnknownRecordError(RadsiftError):
    def __init__(self, id_: str) -> None:
        super().__init__(f"No record has the id {id_!r}.")


# Is told the commonest version among the figures' vectors, if there are any.
Embedder = Callable[[str | None], Example]

_BLANK_HIT = Hit.model_construct(**dict.fromkeys(Hit.model_fields))


class Engine:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._following: tuple[int, VectorIndex] | None = None
        self._lock = threading.Lock()

    def search(self, query: Query, embed: Embedder | None = None) -> Results:
        """With `embed`, rank by likeness to an image from outside the archive."""
        number = read_state(self._store).live
        generation = self._store.generation(number)
        clauses = understand(query, self._store, generation)
        criteria = _criteria(generation, query, clauses)
        example = None
        if embed:
            example = embed(commonest_for_figures(self._vectors(number).versions()))
        elif query.like:
            entry = find_entry(generation, query.like)
            if not (embedding := embedding_version(entry.record)):
                raise RadsiftError(f"Record {query.like} has no figure's image to compare with.")
            example = Example(embedding, example_vector(entry, query.panel))
            criteria = replace(criteria, without_ids=(entry.id, *query.less))
        if (query.more or query.less) and not (example and is_lesion_embedding(example.embedding)):
            raise RadsiftError("`more` and `less` refine a search by a lesion; give one as `like`.")

        def best(count: int) -> Matches:
            if not example:
                return generation.match(criteria, 0, count, query.facet)
            index = self._vectors(number)
            return alike(self._store, generation, index, query, criteria, example, count)

        page, highlighter = page_of(generation, query, best), Highlighter(clauses)
        entries, matches = generation.entries([shown.id for shown in page.shown]), page.matches
        vector = example.vectors if example else None
        hits = [
            _hit(
                record,
                score=shown.score,
                highlights=(marks := highlighter(record)),
                shares=matches.shares.get(shown.id, {}),
                matched_panels=matched_panels(found, query, marks, vector),
                copies=tuple(shown.copies),
            )
            for shown in page.shown
            if (found := entries.get(shown.id)) and (record := found.record)
        ]
        return Results.model_construct(
            total=matches.total,
            hits=tuple(hits),
            has_more=page.has_more,
            facets={name: _commonest(matches.facets[name]) for name in query.facet},
            understood=explain_clauses(query.q, clauses),
            did_you_mean=None if matches.total else self._respelt(generation, query, criteria),
        )

    def suggest(self, query: Query) -> list[Suggestion]:
        """Ways to finish the last word, from the records that pass the filters."""
        generation = live(self._store)
        return completions(generation, query.q, partial(self._reworded, generation, query))

    def highlights(self, record: Record, query: Query) -> tuple[Highlight, ...]:
        return Highlighter(understand(query, self._store, live(self._store)))(record)

    def record(self, id_: str) -> Record:
        record = find_entry(live(self._store), id_).record
        assert record
        return record

    def catch_up(self) -> None:
        """Load new vectors now, so that the next search by example need not."""
        self._vectors(read_state(self._store).live)

    def _vectors(self, number: int) -> "VectorIndex":
        # Importing FAISS would add a tenth of a second to every search by words.
        from radsift.search.vectors.index import VectorIndex

        with self._lock:
            if not self._following or self._following[0] != number:
                self._following = number, VectorIndex(self._store.generation(number))
            index = self._following[1]
        index.catch_up()
        return index

    def _respelt(self, generation: Generation, query: Query, criteria: Criteria) -> str | None:
        words = respelt(generation, query.q, criteria)
        if words == query.q:
            return None
        reworded = self._reworded(generation, query, words)
        return words if matching_ids(generation, reworded, 1) else None

    def _reworded(self, generation: Generation, query: Query, words: str) -> Criteria:
        query = query.model_copy(update={"q": words})
        return _criteria(generation, query, understand(query, self._store, generation))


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


def _hit(record: Record, **found: object) -> Hit:
    """`model_construct` would go through every field, which takes ten times as long."""
    return _BLANK_HIT.model_copy(update=vars(record) | found)


def _criteria(generation: Generation, query: Query, clauses: list[Clause]) -> Criteria:
    words = plan(clauses, needs_denial=query.negated == "only")
    if query.q.strip() and not clauses:
        # Punctuation alone matches nothing, rather than everything.
        words = Words(NOTHING)
    return _with_stored_spellings(
        generation, Criteria(words, query.filters(), query.age_range(), query.less)
    )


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
    values = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
    return {value: counts[value] for value in values[:MAX_FACET_VALUES]}
