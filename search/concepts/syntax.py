"""A query cut into words and quoted phrases, with abbreviations and denials worked out."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from radsift.classifiers.captions.negation import scopes
from radsift.search.concepts.abbreviations import (
    as_abbreviation,
    is_listed,
    long_form_in,
    senses,
)
from radsift.search.concepts.lexicon import built_in
from radsift.search.query import Negated
from radsift.search.stems import FILLERS, Phrase, stems

_TOKEN = re.compile(r'(-?)(?:["“”]([^"“”]*)["“”]?|([^\s"“”,;]+))')
_DENIAL = re.compile(r"(?:no|not|without|w/o|absent|absence|negative|neither|nor)\b", re.IGNORECASE)
# In small letters these are English words or units, not abbreviations.
_ORDINARY = frozenset(
    [
        "all",
        "as",
        "cf",
        "cop",
        "dish",
        "ie",
        "lip",
        "mm",
        "ms",
        "net",
        "pad",
        "ph",
        "sol",
        "tips",
        "toe",
        "us",
    ]
)
_MOST_LOOKUPS = 3

# Gives what the archive's articles define an abbreviation as: one thing, if they largely agree.
LongForms = Callable[[str], tuple[str, ...]]


@dataclass(frozen=True)
class Token:
    text: str
    span: tuple[int, int]  # In the query, with its quotes and without its minus.
    typed: Phrase
    is_literal: bool
    is_excluded: bool
    negated: Negated | None = None  # What the query's own wording asks for.
    long_form: str = ""
    senses: tuple[str, ...] = ()  # Of an abbreviation that was left alone.

    @property
    def meant(self) -> Phrase:
        return stems(self.long_form or self.text)

    @property
    def is_filler(self) -> bool:
        # A capital "A" is kept: it is the point of "hepatitis A" and "type A dissection".
        is_quoted = self.span[1] - self.span[0] > len(self.text)
        return not is_quoted and self.text != "A" and self.text.lower() in FILLERS


def tokens(query: str, long_forms: LongForms, *, exact: bool) -> list[Token]:
    found = [token for match in _TOKEN.finditer(query) if (token := _token(match, exact=exact))]
    if exact:
        return found
    unknown = [token.text for token in found if _is_unknown_abbreviation(token)][:_MOST_LOOKUPS]
    context = set(stems(query))
    return [
        _standing_for(token, long_forms(token.text.removesuffix("s").upper()))
        if token.text in unknown
        else _spelled_out(token, context)
        for token in _with_denials(query, found)
    ]


def _token(match: re.Match[str], *, exact: bool) -> Token | None:
    minus, quoted, bare = match.groups("")
    if not (typed := stems(quoted or bare)):
        return None
    # Whoever types "no pneumothorax" in quotes wants just that.
    denies = any(scope.kind == "negated" for scope in scopes(quoted))
    return Token(
        quoted or bare,
        (match.end(1), match.end()),
        typed,
        is_literal=exact or not bare,
        is_excluded=bool(minus) and not bare[:1].isdigit(),
        negated="include" if denies else None,
    )


def _with_denials(query: str, found: list[Token]) -> list[Token]:
    """A plain "no effusion" asks for denials in any words; "resolved effusion", for its own."""
    unquoted = list(query)
    for start, end in (token.span for token in found if token.is_literal or token.is_excluded):
        unquoted[start:end] = "x" * (end - start)
    for scope in scopes("".join(unquoted)):
        if scope.kind == "negated":
            is_name = built_in().named(stems(query[scope.cue[0] : scope.end]))
            is_plain = bool(_DENIAL.match(query, scope.cue[0])) and not is_name
            found = [
                replace(token, negated="only" if is_plain else "include")
                if _overlaps(token, scope.start, scope.end)
                else token
                for token in found
                if not (is_plain and _overlaps(token, *scope.cue, wholly=True))
            ]
    return found


def _overlaps(token: Token, start: int, end: int, *, wholly: bool = False) -> bool:
    first, last = token.span
    return start <= first and last <= end if wholly else first < end and start < last


def _is_unknown_abbreviation(token: Token) -> bool:
    short = as_abbreviation(token.text)
    if not short or token.is_literal or is_listed(short.upper()):
        return False
    return not built_in().named(token.typed)


def _spelled_out(token: Token, context: set[str]) -> Token:
    in_capitals = as_abbreviation(token.text)
    short = (in_capitals or token.text).upper()
    if token.is_literal or not is_listed(short) or (not in_capitals and short.lower() in _ORDINARY):
        return token
    if in_capitals and short.lower() in _ORDINARY:
        token = replace(token, typed=(short,))
    # Whoever searches an image archive for "AAA" needs no context to mean the aneurysm.
    chosen = long_form_in(short, context)
    return _standing_for(token, (chosen,) if chosen else tuple(s.long_form for s in senses(short)))


def _standing_for(token: Token, known: tuple[str, ...]) -> Token:
    return replace(token, long_form=known[0]) if len(known) == 1 else replace(token, senses=known)
