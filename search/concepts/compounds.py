"""The lexicon's names of several words, each indexed as one word too.

A concept can have hundreds of such names. Looking up a word is many times quicker than matching a
phrase, whose words may each be in a tenth of the records.
"""

import zlib
from collections import defaultdict
from functools import cache
from itertools import pairwise

from radsift.search.concepts.lexicon import built_in, shipped_files
from radsift.search.stems import Phrase

LEXICON_VERSION = f"{zlib.crc32(b''.join(file.read_bytes() for file in shipped_files())):08x}"

_JOINT = "+"  # No stem has one.


def as_indexed(phrase: Phrase) -> Phrase:
    """One word, if the phrase is a name."""
    return (_JOINT.join(phrase),) if phrase in _by_opening().get(phrase[:2], ()) else phrase


def compounds_in(stems: Phrase) -> list[str]:
    names = _by_opening()
    return [
        _JOINT.join(name)
        for at, opening in enumerate(pairwise(stems))
        if opening in names
        for name in names[opening]
        if stems[at : at + len(name)] == name
    ]


@cache
def _by_opening() -> dict[Phrase, dict[Phrase, None]]:
    names: dict[Phrase, dict[Phrase, None]] = defaultdict(dict)
    for concept in built_in().concepts.values():
        for phrase in (*concept.phrases, *concept.idiom_phrases):
            if len(phrase) > 1:
                names[phrase[:2]][phrase] = None
    return dict(names)
