"""The ways in which a text can state a concept, or a finding in a site, from closest to loosest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

from radsift.search.concepts.lexicon import Concept, built_in
from radsift.search.expressions import NOTHING, Expression, Phrases, any_of, both, either
from radsift.search.stems import Phrase, contains

# Words count as together if this many moves would put them in a row.
SLOP = 6

_PAIRED_NAMES = 3


@dataclass(frozen=True, eq=False)
class Meaning:
    label: str
    names: tuple[str, ...] = ()
    kind_names: tuple[str, ...] = ()
    synonyms: Expression = NOTHING
    together: Expression = NOTHING  # Site and finding near each other. It only ranks.
    kinds: Expression = NOTHING
    apart: Expression = NOTHING  # Site and finding anywhere in the text.
    related: Expression = NOTHING
    hints: tuple[Phrase, ...] = ()  # Whose BM25 orders records that state it equally closely.


@lru_cache(maxsize=2_000)
def meaning_of(concept: Concept) -> Meaning:
    lexicon = built_in()
    kinds = lexicon.below(concept)
    pairs = [_pair(definition) for definition in concept.definitions]
    base = _paired(*pairs[0], kinds) if pairs else _with_kinds(kinds, [concept, *kinds])
    related = [lexicon.concepts[label] for label in concept.related]
    looser = [
        _names(related),
        *(_apart(*_pair(definition)) for other in related for definition in other.definitions),
        *(either(_apart(*pair), _loosely(*pair)) for pair in pairs[1:]),
    ]
    if concept.category == "anatomy":
        looser.append(_names(lexicon.sited_in(concept)))
    return replace(
        base,
        label=concept.label,
        names=concept.names,
        kind_names=tuple(name for name in base.kind_names if name != concept.label),
        synonyms=_names([concept]),
        related=either(base.related, *looser),
        hints=(*concept.phrases[:_PAIRED_NAMES], *base.hints),
    )


@lru_cache(maxsize=2_000)
def meaning_of_pair(site: Concept, finding: Concept) -> Meaning:
    stated = built_in().stated_by(site, finding)
    for concept in stated:
        if concept.definitions[0] == (site.label, finding.label):
            return meaning_of(concept)
    paired = _paired(site, finding, [])
    return replace(paired, related=either(paired.related, _names(stated)))


def _paired(site: Concept, finding: Concept, more_kinds: Sequence[Concept]) -> Meaning:
    lexicon = built_in()
    findings = [finding, *lexicon.below(finding)]
    there = set(lexicon.sited_in(site))
    kinds = [*more_kinds, *(kind for kind in findings if kind in there)]
    base = _with_kinds(kinds, findings)
    where, what = site.phrases[:_PAIRED_NAMES], finding.phrases[:_PAIRED_NAMES]
    examples = product(site.names[1:2] + site.names[:1], finding.names[:2])
    return replace(
        base,
        label=f"{finding.label} of the {site.label}",
        names=tuple(" ".join(example) for example in examples),
        kind_names=(*base.kind_names, *(kind.label for kind in findings[1:] if not kind.site)),
        together=Phrases(tuple(a + b for a, b in product(where, what)), SLOP),
        apart=either(_apart(site, finding), base.apart),
        related=_loosely(site, finding),
        hints=(*where, *what),
    )


def _with_kinds(kinds: Sequence[Concept], covered: Iterable[Concept]) -> Meaning:
    """A kind's definition adds nothing if its finding is among those that are sought anyway."""
    kinds, sought = list(dict.fromkeys(kinds)), set(covered)
    pairs = [_pair(kind.definitions[0]) for kind in kinds if kind.definitions]
    return Meaning(
        "",
        kind_names=tuple(kind.label for kind in kinds),
        kinds=_names(kinds),
        apart=either(*(_apart(site, finding) for site, finding in pairs if finding not in sought)),
    )


def _apart(site: Concept, finding: Concept) -> Expression:
    """A finding with its own site counts only if that takes this one in, as bone does femur."""
    lexicon = built_in()
    possible = {None, *(wider.label for wider in lexicon.above(site))}
    findings = [finding, *(kind for kind in lexicon.below(finding) if kind.site in possible)]
    return both(_names([site, *lexicon.below(site)]), _names(findings))


def _loosely(site: Concept, finding: Concept) -> Expression:
    lexicon = built_in()
    related = _names([lexicon.concepts[label] for label in finding.related])
    return both(_names([site, *lexicon.below(site)]), related)


def _pair(definition: tuple[str, str]) -> tuple[Concept, Concept]:
    site, finding = (built_in().concepts[label] for label in definition)
    return site, finding


def _names(concepts: Sequence[Concept]) -> Expression:
    """A name that an idiom uses counts only in a text without such an idiom."""
    safe, risky, idioms = list[Phrase](), list[Phrase](), list[Phrase]()
    for concept in concepts:
        idioms += concept.idiom_phrases
        for phrase in concept.phrases:
            is_risky = any(contains(idiom, phrase) for idiom in concept.idiom_phrases)
            (risky if is_risky else safe).append(phrase)
    return either(any_of(safe), both(any_of(risky), without=[any_of(idioms)]))
