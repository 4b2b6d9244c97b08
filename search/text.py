"""Words to stems, a query to clauses, and stems back to highlights.

Both stores index these stems and nothing else, which is why they match the same records.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import tantivy

from radsift.search.query import Highlight
from radsift.search.record import Record

# Raise this when `stems` changes: indexes of another version are rebuilt.
ANALYSIS_VERSION = 1
FIELD_WEIGHTS = {"caption": 1.0, "title": 0.4, "mentions": 0.15}

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u00ad])+(?:['’]s\b)?")
_CLAUSE = re.compile(r'(-?)(?:["“”]([^"“”]*)["“”]?|([^\s"“”,;]+))')
_STOP_WORDS = frozenset(
    ["a", "an", "and", "at", "by", "for", "in", "of", "on", "the", "to", "with"]
)
_LONGEST_WORD = 64
# Stands between paragraphs, so that no phrase runs from one into the next.
_GAP = " | "

_STEMMER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    .filter(tantivy.Filter.ascii_fold())
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Words:
    """A parsed query. A lone word is a phrase of one stem."""

    required: tuple[Phrase, ...] = ()
    excluded: tuple[Phrase, ...] = ()
    preferred: Phrase = ()  # The words as typed: captions that have them in a row rank first.


def stems(text: str) -> Phrase:
    return tuple(map(_stem, _WORD.findall(text)))


def indexed_text(record: Record) -> dict[str, str]:
    """Each of `FIELD_WEIGHTS`' fields as stems, separated by spaces."""
    return {
        field: _GAP.join(" ".join(stems(text)) for text in texts)
        for field, texts in _texts(record).items()
    }


def parse_words(query: str) -> Words:
    required, excluded, stopped = list[Phrase](), list[Phrase](), list[Phrase]()
    typed: list[str] = []
    for minus, quoted, bare in _CLAUSE.findall(query):
        if not (phrase := stems(quoted or bare)):
            continue
        if minus and not bare[:1].isdigit():
            excluded.append(phrase)
            continue
        typed += phrase
        # A capital "A" is kept: it is the point of "hepatitis A" and "type A dissection".
        is_filler = bare != "A" and bare.lower() in _STOP_WORDS
        (stopped if is_filler else required).append(phrase)
    if query.strip() and not (typed or excluded):
        # Punctuation alone matches nothing, rather than everything.
        required.append(("?",))
    return Words(
        tuple(dict.fromkeys(required or stopped)),
        tuple(dict.fromkeys(excluded)),
        tuple(typed) if len(required) + len(stopped) > 1 else (),
    )


def highlights(record: Record, words: Words) -> tuple[Highlight, ...]:
    """Matches in the caption and title, and in citing paragraphs for words that those lack."""
    found, unseen = [], set(words.required)
    for field, texts in _texts(record).items():
        for index, text in enumerate(texts):
            wanted = tuple(unseen) if field == "mentions" else words.required
            if matches := _matches(text, wanted):
                unseen -= set(matches.values())
                found.append(Highlight(field=field, index=index, spans=_merged(sorted(matches))))
    return tuple(found)


def _texts(record: Record) -> dict[str, tuple[str, ...]]:
    return {
        "caption": (record.caption,),
        "title": (record.title or "",),
        "mentions": record.mentions,
    }


def _matches(text: str, phrases: tuple[Phrase, ...]) -> dict[tuple[int, int], Phrase]:
    if not phrases:
        return {}
    words = list(_WORD.finditer(text))
    stemmed = tuple(_stem(word[0]) for word in words)
    return {
        (words[start].start(), words[start + len(phrase) - 1].end()): phrase
        for phrase in phrases
        for start, stem in enumerate(stemmed)
        if stem == phrase[0] and stemmed[start : start + len(phrase)] == phrase
    }


def _merged(spans: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    merged = spans[:1]
    for start, end in spans[1:]:
        if start <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    letters = word[:_LONGEST_WORD].lower()
    if not (letters.isascii() and letters.isalnum()):
        decomposed = unicodedata.normalize("NFKD", letters).casefold()
        letters = "".join(filter(str.isalnum, re.sub(r"['’]s$", "", decomposed)))
    # Snowball alone would part "metastasis" from "metastases", and "stenosis" from "stenoses".
    if len(letters) > 5 and letters.endswith("sis"):
        letters = f"{letters[:-2]}es"
    return "".join(_STEMMER.analyze(letters)) or "_"
