"""One order from two: reciprocal rank fusion (Cormack, Clarke and Büttcher 2009)."""

from collections.abc import Sequence

# How far down each order is read. It is the same for every page, so that pages agree.
DEPTH = 200

_SMOOTHING = 60

Ranked = Sequence[tuple[str, float | None]]


def fused(by_words: Ranked, by_likeness: Ranked) -> Ranked:
    """The first DEPTH of both by their fused ranks, and then the rest of `by_likeness`."""
    words, likeness = _ranks(by_words[:DEPTH]), _ranks(by_likeness[:DEPTH])
    # A record that an order does not reach stands level with its last.
    lasts = [max(ranks.values(), default=1) for ranks in (words, likeness)]
    scores = {
        id_: sum(
            1 / (_SMOOTHING + ranks.get(id_, last))
            for ranks, last in zip((words, likeness), lasts, strict=True)
        )
        for id_ in (*likeness, *words, *(id_ for id_, _ in by_likeness[DEPTH:]))
    }
    return sorted(scores.items(), key=lambda pair: -pair[1])


def _ranks(ranked: Ranked) -> dict[str, int]:
    """Equal scores share a rank, so the other order alone decides between them."""
    first: dict[float | None, int] = {}
    return {id_: first.setdefault(score, rank) for rank, (id_, score) in enumerate(ranked, 1)}
