"""A page of a ranking in which each picture shows once, with its copies folded under it.

A figure is folded under a better one that is at most `REACH` places before it. That depends on
the ranking alone, and never on the page, so over all pages each figure appears exactly once.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from radsift.classifiers.panels.fingerprints import Originals
from radsift.search.query import MAX_DEPTH, Query
from radsift.search.store import Generation, Matches

REACH = 100


@dataclass(frozen=True)
class Shown:
    id: str
    score: float | None
    copies: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Page:
    matches: Matches
    shown: list[Shown]
    has_more: bool


def page_of(generation: Generation, query: Query, best: Callable[[int], Matches]) -> Page:
    """`best` gives so many from the start of the ranking. The query's offset counts hits."""
    end = query.offset + query.limit
    if not (query.fold and query.limit):
        matches = best(end)
        shown = [Shown(*pair) for pair in matches.ranked[query.offset :]]
        return Page(matches, shown, has_more=end < matches.total)
    prints: dict[str, bytes] = {}
    count = min(end + query.limit // 2 + REACH, MAX_DEPTH)
    while True:
        matches = best(count)
        leaders = _leaders(generation, matches, prints, end)
        # Only then are the last hit's copies all known, and whether another hit follows.
        is_settled = len(leaders) > end and list(leaders)[end - 1] + REACH < count
        if is_settled or count >= min(matches.total, MAX_DEPTH):
            return Page(matches, list(leaders.values())[query.offset : end], len(leaders) > end)
        count = min(max(2 * count, count * (end + 1) // max(len(leaders), 1) + REACH), MAX_DEPTH)


def _leaders(
    generation: Generation, matches: Matches, whole: dict[str, bytes], most: int
) -> dict[int, Shown]:
    """Adds to the `whole` fingerprints: those without a hash, then those in doubt, then all."""

    def folded_after_reading(ids: list[str]) -> tuple[dict[int, Shown], list[str]]:
        if unread := [id_ for id_ in ids if id_ not in whole]:
            whole.update(dict.fromkeys(unread, b"") | generation.fingerprints(unread))
        return _folded(matches.ranked, {**matches.fingerprints, **whole}, most)

    ids = [id_ for id_, _ in matches.ranked]
    leaders, in_doubt = folded_after_reading([i for i in ids if i not in matches.fingerprints])
    if in_doubt:
        leaders, in_doubt = folded_after_reading(in_doubt)
    return folded_after_reading(ids)[0] if in_doubt else leaders


def _folded(
    ranked: list[tuple[str, float | None]], prints: dict[str, bytes], most: int
) -> tuple[dict[int, Shown], list[str]]:
    """Hits by their places in the ranking, and the ids whose whole fingerprints are yet needed.

    Hits after the first `most` only show that there are more. A picture goes under the first that
    it copies, so later ones need not be compared with.
    """
    leaders: dict[int, Shown] = {}
    originals = Originals()
    for place, (id_, score) in enumerate(ranked):
        originals.forget(place - REACH - 1)
        leader = originals.original_of(place, prints[id_])
        if leader == place:
            leaders[place] = Shown(id_, score)
            if len(leaders) > most:
                originals.forget(place)
        else:
            leaders[leader].copies.append(id_)
    return leaders, [ranked[place][0] for place in originals.undecided]
