"""What a query asks of a text index, in terms that both stores can translate."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from radsift.search.concepts.compounds import as_indexed
from radsift.search.stems import Phrase


@dataclass(frozen=True)
class Phrases:
    """Any of these. Stores differ over `slop`, so it may only rank, never decide a match."""

    phrases: tuple[Phrase, ...]
    slop: int = 0

    @cached_property
    def lone(self) -> list[str]:
        return [phrase[0] for phrase in self._indexed if len(phrase) == 1]

    @cached_property
    def long(self) -> list[Phrase]:
        return [phrase for phrase in self._indexed if len(phrase) > 1]

    @cached_property
    def _indexed(self) -> tuple[Phrase, ...]:
        return self.phrases if self.slop else tuple(map(as_indexed, self.phrases))

    @cached_property
    def members(self) -> frozenset[Phrase]:
        return frozenset(self.phrases)


@dataclass(frozen=True)
class Misspelt:
    """Any word within this many insertions, deletions, changes or swaps."""

    word: str
    edits: int


@dataclass(frozen=True)
class Either:
    parts: tuple["Expression", ...]


@dataclass(frozen=True)
class Both:
    parts: tuple["Expression", ...]
    without: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Within:
    field: str
    part: "Expression"


Expression = Phrases | Misspelt | Either | Both | Within
NOTHING = Either(())

Ladder = tuple[tuple[float, Expression], ...]


@dataclass(frozen=True)
class Words:
    """`match` alone decides what is found.

    A record scores the highest rung that it reaches on each ladder, plus the weighted BM25 of
    each hint, which is a field and a phrase.
    """

    match: Expression = Both(())
    ladders: tuple[Ladder, ...] = ()
    hints: tuple[tuple[str, Phrase, float], ...] = ()


def any_of(phrases: Iterable[Phrase]) -> Expression:
    """Without those that hold a shorter one, which would find nothing more."""
    known = dict.fromkeys(phrases)
    kept = tuple(
        phrase
        for phrase in known
        if len(phrase) == 1
        or not any(
            phrase[start : start + length] in known
            for length in range(1, len(phrase))
            for start in range(len(phrase) - length + 1)
        )
    )
    return Phrases(kept) if kept else NOTHING


def either(*parts: Expression) -> Expression:
    """With sets of phrases merged, and a site that several pairs share written once."""
    plain: list[Phrases] = []
    pairs: dict[Expression, list[Expression]] = {}
    others: list[Expression] = []
    for part in chain(*(p.parts if isinstance(p, Either) else [p] for p in parts)):
        match part:
            case Phrases(slop=0):
                plain.append(part)
            case Both((first, second), ()):
                pairs.setdefault(first, []).append(second)
            case _:
                others.append(part)
    merged = plain if len(plain) < 2 else [any_of(p for part in plain for p in part.phrases)]
    flat = (*merged, *(both(first, either(*rest)) for first, rest in pairs.items()), *others)
    return flat[0] if len(flat) == 1 else Either(flat)


def both(*parts: Expression, without: Iterable[Expression] = ()) -> Expression:
    if NOTHING in parts:
        return NOTHING
    unwanted = tuple(part for part in without if part != NOTHING)
    return parts[0] if len(parts) == 1 and not unwanted else Both(parts, unwanted)


def within(field: str, part: Expression) -> Expression:
    return NOTHING if part == NOTHING else Within(field, part)


def leaves(expression: Expression) -> Iterator[Phrases]:
    match expression:
        case Phrases():
            yield expression
        case Either(parts):
            yield from (leaf for part in parts for leaf in leaves(part))
        case Both(parts, without):
            yield from (leaf for part in (*parts, *without) for leaf in leaves(part))
        case Within(_, part):
            yield from leaves(part)


def trimmed(expression: Expression, most: int) -> Expression:
    """With only the first `most` phrases of several words in each set. Lone words cost little."""
    match expression:
        case Phrases() if len(expression.long) > most:
            return Phrases((*((word,) for word in expression.lone), *expression.long[:most]))
        case Either(parts):
            return Either(tuple(trimmed(part, most) for part in parts))
        case Both(parts, without):
            return Both(tuple(trimmed(part, most) for part in parts), without)
    return expression
