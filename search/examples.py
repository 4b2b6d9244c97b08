"""Ranks by an example: a figure or a lesion, alone or fused with the rank by words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from radsift.classifiers.errors import RadsiftError
from radsift.search import fusion
from radsift.search.expressions import Words
from radsift.search.lesions import is_lesion_embedding, rank_lesions
from radsift.search.likeness import nearest_passing
from radsift.search.query import Query
from radsift.search.store import Criteria, Generation, Matches, Store

if TYPE_CHECKING:
    from radsift.search.vectors.index import VectorIndex


@dataclass(frozen=True)
class Example:
    """A vector to rank by, as it is stored, and the version of the model that made it."""

    embedding: str
    vectors: bytes


def commonest_for_figures(versions: Iterable[str]) -> str | None:
    return next((version for version in versions if not is_lesion_embedding(version)), None)


def alike(
    store: Store,
    generation: Generation,
    index: "VectorIndex",
    query: Query,
    criteria: Criteria,
    example: Example,
    count: int,
) -> Matches:
    """The first `count` of the records that meet the criteria and have a vector of this model."""
    from radsift.search.vectors.space import as_vector

    embedding, is_lesion = example.embedding, is_lesion_embedding(example.embedding)
    if not (is_lesion or index.size(embedding)) and commonest_for_figures(index.versions()):
        raise RadsiftError(
            "The stored vectors come from another network than the one in use; "
            "run `radsift reindex`."
        )
    criteria = criteria.also(embedding=[embedding])
    if is_lesion or query.facet or criteria.words != Words():
        counted = generation.match(criteria, 0, 0, query.facet)
    else:
        # Lesions are always counted by the store, which knows who may see them.
        counted = Matches(index.count(embedding, criteria), [], {})
    if not min(count, passing := counted.total):
        return counted
    has_words = bool(criteria.words.hints)
    depth = min(max(count, fusion.DEPTH) if has_words else count, passing)
    ranked: fusion.Ranked
    if is_lesion:
        marked = query.more, query.less
        lesions = rank_lesions(
            store, generation, index, criteria, embedding, example.vectors, *marked, depth, passing
        )
        ranked = [(lesion.id, lesion.score) for lesion in lesions]
        counted = replace(counted, shares={lesion.id: lesion.shares for lesion in lesions})
    else:
        vector = as_vector(example.vectors)
        ranked = nearest_passing(generation, index, criteria, embedding, vector, depth, passing)
    if has_words:
        ranked = fusion.fused(generation.match(criteria, 0, fusion.DEPTH).ranked, ranked)
    return replace(counted, ranked=list(ranked[:count]))
