"""A query as clauses, each a word, a quoted phrase, a concept, or a finding with its site."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from radsift.search.concepts.lexicon import Concept, built_in
from radsift.search.concepts.meanings import Meaning, meaning_of, meaning_of_pair
from radsift.search.concepts.syntax import Token
from radsift.search.expressions import Expression, any_of, both, either
from radsift.search.query import Negated
from radsift.search.stems import Phrase, stems

_LONGEST_NAME = 8


@dataclass(frozen=True)
class Clause:
    tokens: tuple[Token, ...]
    meaning: Meaning | None = None
    concept: Concept | None = None  # Unless it is a pair, or from a loaded vocabulary.
    negated: Negated = "exclude"

    @property
    def is_literal(self) -> bool:
        return self.tokens[0].is_literal

    @property
    def is_excluded(self) -> bool:
        return self.tokens[0].is_excluded

    @property
    def typed(self) -> tuple[Phrase, ...]:
        words = [token for token in self.tokens if not token.is_filler] or self.tokens
        return tuple(token.typed for token in words)

    @cached_property
    def as_typed(self) -> Expression:
        return both(*(any_of([phrase]) for phrase in self.typed))

    @cached_property
    def in_any_words(self) -> Expression:
        if not (meaning := self.meaning):
            return self.as_typed
        # Whoever leaves out tumours has not asked to lose every mass.
        looser = [] if self.is_excluded else [meaning.apart, meaning.related]
        return either(self.as_typed, meaning.synonyms, meaning.kinds, *looser)


def clauses(tokens: Sequence[Token]) -> list[Clause]:
    """Fillers that no name has taken in are still among them."""
    query = tuple(chain.from_iterable(token.meant for token in tokens))
    found: list[Clause] = []
    at = 0
    while at < len(tokens):
        found.append(_longest(tokens[at : at + _LONGEST_NAME], query))
        at += len(found[-1].tokens)
    # "Cavitating lung lesion" is a lung lesion first.
    return _paired(_paired(found, is_site_first=True), is_site_first=False)


def can_join(tokens: Sequence[Token]) -> bool:
    return not any(token.is_literal or token.is_excluded for token in tokens)


def with_negation(found: Sequence[Clause], asked: Negated) -> list[Clause]:
    """Without fillers and repeats, and with the mentions that each clause is to match."""
    found = [c for c in found if c.is_excluded or not _is_filler(c)] or found
    has_finding = any(_category(clause) == "finding" for clause in found)
    settled = {}
    for clause in found:
        worded = next((token.negated for token in clause.tokens if token.negated), None)
        # A caption that denies a fracture of the femur, or finds a kidney absent, is about them.
        is_place = _category(clause) == "anatomy" and not has_finding
        negated = "include" if is_place or asked != "exclude" else asked
        settled[clause.typed, clause.is_excluded, worded] = replace(
            clause, negated=worded or negated
        )
    return list(settled.values())


def _longest(tokens: Sequence[Token], query: Phrase) -> Clause:
    first = tokens[0]
    for length in range(0 if first.is_literal else len(tokens), 0, -1):
        run = tuple(tokens[:length])
        if length > 1 and not can_join(run):
            continue
        meant = tuple(chain.from_iterable(token.meant for token in run))
        typed = tuple(chain.from_iterable(token.typed for token in run))
        concept = built_in().named(meant, query)
        if concept := concept or (built_in().named(typed, query) if length > 1 else None):
            return Clause(run, _word_by_word(meaning_of(concept), concept, run), concept)
    return Clause((first,), _long_form(first) if first.long_form else None)


def _long_form(token: Token) -> Meaning:
    """Of an abbreviation that is no concept's name, such as one for "colorectal cancer"."""
    words = [
        replace(token, text=word, typed=stems(word), long_form="")
        for word in token.long_form.split()
    ]
    parts = [part.in_any_words for part in clauses(words) if not _is_filler(part)]
    return Meaning(token.long_form, synonyms=any_of([token.meant]), apart=both(*parts))


def _word_by_word(meaning: Meaning, concept: Concept, run: Sequence[Token]) -> Meaning:
    """A name of several words is also stated by a synonym of each, wherever they stand."""
    if len(run) == 1 or concept.definitions:
        return meaning
    named = [(token, built_in().named(token.meant)) for token in run if not token.is_filler]
    if not any(word for _, word in named):
        return meaning
    parts = [any_of([token.typed, *(word.phrases if word else ())]) for token, word in named]
    return replace(meaning, related=either(meaning.related, both(*parts)))


def _paired(found: list[Clause], *, is_site_first: bool) -> list[Clause]:
    paired: list[Clause] = []
    for clause in found:
        at = len(paired) - 1
        while at >= 0 and _is_filler(paired[at]):
            at -= 1
        if at >= 0:
            site, finding = (paired[at], clause) if is_site_first else (clause, paired[at])
            tokens = tuple(token for part in (*paired[at:], clause) for token in part.tokens)
            if can_join(tokens) and (meaning := _as_pair(site.concept, finding.concept)):
                paired[at:] = [Clause(tokens, meaning)]
                continue
        paired.append(clause)
    return paired


def _as_pair(site: Concept | None, finding: Concept | None) -> Meaning | None:
    if (
        site
        and finding
        and not finding.site
        and (site.category, finding.category) == ("anatomy", "finding")
    ):
        return meaning_of_pair(site, finding)
    return None


def _is_filler(clause: Clause) -> bool:
    return not clause.meaning and clause.tokens[0].is_filler


def _category(clause: Clause) -> str | None:
    if clause.concept:
        return clause.concept.category
    return "finding" if clause.meaning else None
