"""Completions and respellings, from the captions and titles of the records that would match."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from difflib import SequenceMatcher

from radsift.search.concepts.lexicon import built_in
from radsift.search.expressions import Misspelt, Phrases, Within, Words
from radsift.search.passages import SPELLINGS, WRITTEN
from radsift.search.query import Suggestion
from radsift.search.stems import stem, stems
from radsift.search.store import Criteria, Generation, matching_ids

MOST_SUGGESTIONS = 8

# Letters alone: a word with digits is a name or a number, not a slip.
_LETTERS = re.compile(r"\b[^\W\d_]+\b")
_SHORTEST_PREFIX = 2
_SHORTEST_RESPELT = 4
_SHORTEST_FOR_TWO_EDITS = 6
_MOST_WORDS_CHECKED = 12
_MOST_RESPELT = 3
_RECORDS_SAMPLED = 20
_ALIKE_RATIO = 0.7


def completions(
    generation: Generation, typed: str, criteria_for: Callable[[str], Criteria]
) -> list[Suggestion]:
    """Of the last word, the commonest first, and one for each stem."""
    words = list(_LETTERS.finditer(typed))
    if not words or words[-1].end() < len(typed) or len(words[-1][0]) < _SHORTEST_PREFIX:
        return []
    before = typed[: words[-1].start()]
    context = before.rstrip('-"“') if _LETTERS.search(before) else ""
    counts = generation.spellings(words[-1][0].lower(), criteria_for(context), 3 * MOST_SUGGESTIONS)
    commonest: dict[str, Suggestion] = {}
    for word, count in counts.items():
        commonest.setdefault(stem(word), Suggestion(q=before + word, count=count))
    return [found for word, found in commonest.items() if word not in stems(before)][
        :MOST_SUGGESTIONS
    ]


def respelt(generation: Generation, typed: str, among: Criteria) -> str:
    """With each word that neither the records nor the lexicon have changed for a near one."""
    words = [word for word in _LETTERS.findall(typed) if len(word) >= _SHORTEST_RESPELT]
    unknown = [
        word
        for word in list(dict.fromkeys(words))[:_MOST_WORDS_CHECKED]
        if not built_in().named((stem(word),))
        and not _records(generation, among, Within(WRITTEN, Phrases(((stem(word),),))), 1)
    ]
    nearest = {word: _nearest(generation, word.lower(), among) for word in unknown[:_MOST_RESPELT]}
    return _LETTERS.sub(lambda found: nearest.get(found[0]) or found[0], typed)


def _nearest(generation: Generation, word: str, among: Criteria) -> str | None:
    """The stores name the records that have a near word, but not the word: a sample tells that."""
    for edits in (1, 2) if len(word) >= _SHORTEST_FOR_TWO_EDITS else (1,):
        ids = _records(
            generation, among, Within(SPELLINGS, Misspelt(word, edits)), _RECORDS_SAMPLED
        )
        records = [entry.record for entry in generation.entries(ids).values() if entry.record]
        counts = Counter[str](
            other
            for record in records
            for other in {*_LETTERS.findall(f"{record.caption} {record.title or ''}".lower())}
            if abs(len(other) - len(word)) <= edits and len({*other} ^ {*word}) <= 2 * edits
        )
        ratios = {other: SequenceMatcher(None, word, other).ratio() for other in counts}
        if alike := [other for other, ratio in ratios.items() if ratio >= _ALIKE_RATIO]:
            return max(alike, key=lambda other: (counts[other], ratios[other], other))
    return None


def _records(generation: Generation, among: Criteria, having: Within, limit: int) -> list[str]:
    return matching_ids(generation, replace(among, words=Words(having)), limit)
