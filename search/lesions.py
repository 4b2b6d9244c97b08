"""Ranks lesions: FAISS finds candidates under any filter, and the full measure decides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from radsift.classifiers.errors import RadsiftError
from radsift.search.generations import SHELF
from radsift.search.likeness import nearest_passing
from radsift.search.store import Criteria, Generation, Store, matching_ids

# These load NumPy and SciPy, which a search by words does without.
if TYPE_CHECKING:
    import numpy as np

    from radsift.classifiers.similarity.measure import Weights
    from radsift.search.vectors.index import VectorIndex

_CANDIDATES = 600
_LOOKALIKES = 60
_AWAY_FROM_LESS = 1.0


@dataclass(frozen=True)
class Alike:
    id: str
    score: float  # 1 for the same lesion, and about 0.5 for one picked at random.
    shares: dict[str, float]  # Of what makes it more alike than usual, by group.


def is_lesion_embedding(embedding: str) -> bool:
    return embedding.startswith("lesion=")


def weights_for(store: Store, modality: str | None, anatomy: str | None) -> "Weights":
    from radsift.classifiers.similarity.measure import Weights, shipped_weights

    key = _key(modality, anatomy)
    note = store.notes(SHELF, [key]).get(key)
    return Weights.model_validate_json(note) if note else shipped_weights(modality, anatomy)


def keep_weights(store: Store, modality: str, anatomy: str, weights: "Weights") -> None:
    """Weights apply as a query is answered, so new ones need no reindex."""
    store.put_notes(SHELF, {_key(modality, anatomy): weights.model_dump_json()})


def rank_lesions(
    store: Store,
    generation: Generation,
    index: "VectorIndex",
    criteria: Criteria,
    embedding: str,
    vectors: bytes,
    more: Sequence[str],
    less: Sequence[str],
    count: int,
    passing: int,
) -> list[Alike]:
    """The example and `more` count alike. A lesion that is nearer to one of `less` moves down."""
    import numpy as np

    from radsift.classifiers.similarity import measure
    from radsift.classifiers.similarity.vector import Layout
    from radsift.search.vectors.space import as_vector

    # Any lesion with this embedding tells what all of them are.
    found = generation.entries(matching_ids(generation, criteria, 1)).values()
    if not (record := next((entry.record for entry in found), None)):
        return []
    weights = weights_for(store, record.modality, record.anatomy)
    liked = np.array([as_vector(vectors), *_marked(index, embedding, more)])
    layout = Layout(len(record.vocabulary), liked.shape[1])
    queries = layout.unpack(liked)

    candidates: dict[str, float] = {}
    wanted = 2 * count + _CANDIDATES, _LOOKALIKES
    for probe, most in zip(measure.probes(queries, layout, weights), wanted, strict=True):
        most = min(most, passing)
        candidates.update(
            nearest_passing(generation, index, criteria, embedding, probe, most, passing)
        )
    ids, held = index.held(embedding, candidates)
    lesions = layout.unpack(held)
    shares = measure.relative(measure.differences(queries, lesions), weights.usual)
    totals = measure.weighted_sum(shares, weights.weights).mean(axis=0)
    if less:
        disliked = layout.unpack(np.array(_marked(index, embedding, less)))
        apart = measure.relative(measure.differences(disliked, lesions), weights.usual)
        nearest = measure.weighted_sum(apart, weights.weights).min(axis=0)
        totals += _AWAY_FROM_LESS * np.maximum(totals - nearest, 0)
    closeness = {
        g: w * np.maximum(1 - shares[g].mean(axis=0), 0) for g, w in weights.weights.items()
    }
    overall = np.sum(list(closeness.values()), axis=0) + 1e-9
    return [
        Alike(
            ids[row],
            float(1 / (1 + totals[row])),
            {group: round(float(part[row] / overall[row]), 3) for group, part in closeness.items()},
        )
        for row in np.lexsort((ids, totals))[:count]
    ]


def _marked(index: "VectorIndex", embedding: str, ids: Sequence[str]) -> list["np.ndarray"]:
    held, vectors = index.held(embedding, ids)
    if unknown := set(ids) - set(held):
        raise RadsiftError(f"{min(unknown)!r} is no lesion of the example's modality and anatomy.")
    return list(vectors)


def _key(modality: str | None, anatomy: str | None) -> str:
    return f"similarity:{modality}:{anatomy}"
