"""Text as lower-case words and marks, each with its place."""

import re
from dataclasses import dataclass

from radsift.classifiers.captions.cues import PREPOSITIONS

# A hyphen keeps a word whole, so that "follow-up" and "in-stent" hold no preposition.
_TOKEN = re.compile(
    r"[rwRW]/[oO]\b|(?:e\.g|i\.e|vs)\.|\w+(?:(?:[-‐‑'’\u00ad]|(?<=\d)[.,](?=\d))\w+)*"
    r"|[.,;:!?()\[\]/•—]|(?<=\s)[-–](?=\s)|\n(?![ \t]*[a-z])"
)
_SAME = {
    "[": "(",
    "]": ")",
    "•": ";",
    "—": ";",
    "–": ";",
    "-": ";",
    "\n": ";",
    "vs.": "vs",
    "e.g.": "including",
    "i.e.": "including",
}
_UNFINISHED = PREPOSITIONS | {",", ":", "or", "and", "nor", "no", "not", "without", "the", "any"}


@dataclass(frozen=True, slots=True)
class Tokens:
    words: list[str]
    spans: list[tuple[int, int]]


def tokens(text: str) -> Tokens:
    """A line break ends a statement, unless the line was merely wrapped."""
    words, spans = list[str](), list[tuple[int, int]]()
    for match in _TOKEN.finditer(text):
        word = match[0].lower()
        if word == "\n" and words and words[-1] in _UNFINISHED and words[-2:] != [":", "no"]:
            continue
        if word == "cannot" or word.endswith(("n't", "n’t")):
            words.append("can")
            spans.append((match.start(), match.start()))
            word = "not"
        words.append(_SAME.get(word, word))
        spans.append(match.span())
    return Tokens(words, spans)
