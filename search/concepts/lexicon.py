"""The built-in lexicon: concepts, their names and how they are related. See docs/concepts.md."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from radsift.search.stems import Phrase, contains, stems

_MARK = re.compile(r" ([<@=~!]) ")
_INDENT = 2


@dataclass(frozen=True, eq=False)
class Concept:
    """Other concepts are named by their labels."""

    names: tuple[str, ...]
    category: str  # anatomy, finding or other
    site: str | None  # Where a finding lies, if its name says so.
    parents: tuple[str, ...]
    # Each a site and a finding. The first means the same as this; the rest also state it.
    definitions: tuple[tuple[str, str], ...]
    related: tuple[str, ...]
    idioms: tuple[str, ...]  # Phrases in which one of its names means something else.

    @property
    def label(self) -> str:
        return self.names[0]

    @cached_property
    def phrases(self) -> tuple[Phrase, ...]:
        return tuple(dict.fromkeys(map(stems, self.names)))

    @cached_property
    def idiom_phrases(self) -> tuple[Phrase, ...]:
        return tuple(map(stems, self.idioms))


class Lexicon:
    def __init__(self, concepts: Iterable[Concept]) -> None:
        self.concepts = {concept.label: concept for concept in concepts}
        self._named: dict[Phrase, list[Concept]] = defaultdict(list)
        self._children: dict[str, list[Concept]] = defaultdict(list)
        self._sited: dict[str | None, list[Concept]] = defaultdict(list)
        self._defined: dict[tuple[str, str], list[Concept]] = defaultdict(list)
        for concept in self.concepts.values():
            for phrase in concept.phrases:
                self._named[phrase].append(concept)
            for parent in concept.parents:
                self._children[parent].append(concept)
            self._sited[concept.site].append(concept)
            for definition in concept.definitions:
                self._defined[definition].append(concept)

    def named(self, phrase: Phrase, query: Phrase = ()) -> Concept | None:
        """A name that several concepts share means the one that it labels, or else none."""
        candidates = [
            concept
            for concept in self._named.get(phrase, ())
            if not any(
                len(idiom) > len(phrase) and contains(idiom, phrase) and contains(query, idiom)
                for idiom in concept.idiom_phrases
            )
        ]
        if len(candidates) > 1:
            candidates = [concept for concept in candidates if concept.phrases[0] == phrase]
        return next(iter(candidates), None)

    def stated_by(self, site: Concept, finding: Concept) -> list[Concept]:
        return self._defined.get((site.label, finding.label), [])

    def below(self, concept: Concept) -> list[Concept]:
        """Its kinds and parts, the nearest first."""
        return _reached(concept, self._children)

    def above(self, concept: Concept) -> list[Concept]:
        parents = [self.concepts[label] for label in concept.parents]
        return parents + [higher for parent in parents for higher in self.above(parent)]

    def sited_in(self, site: Concept) -> list[Concept]:
        return [c for part in (site, *self.below(site)) for c in self._sited.get(part.label, ())]


@cache
def built_in() -> Lexicon:
    return Lexicon(
        concept for file in shipped_files() for concept in parse(file.read_text("utf-8"))
    )


def shipped_files() -> list[Path]:
    return sorted((Path(__file__).parent / "shipped").glob("*.txt"))


def parse(text: str) -> Iterator[Concept]:
    category, section_site = "other", None
    outer: list[Concept] = []
    for line in text.splitlines():
        if line.startswith("[at "):
            category, section_site = "finding", line[4:-1]
        elif line.startswith("["):
            category, section_site = line[1:-1], None
        elif line and not line.startswith("#"):
            del outer[(len(line) - len(line.lstrip())) // _INDENT :]
            site = outer[-1].site if outer else section_site
            outer.append(_concept(line.strip(), category, site, [c.label for c in outer[-1:]]))
            yield outer[-1]


def _concept(line: str, category: str, site: str | None, parents: list[str]) -> Concept:
    names, *rest = _MARK.split(line)
    marked = {mark: text.split(", ") for mark, text in zip(rest[::2], rest[1::2], strict=True)}
    site = marked["@"][0] if "@" in marked else site
    pairs = [written.rpartition(" + ") for written in marked.get("=", ())]
    definitions = tuple((where or site or "", finding) for where, _, finding in pairs)
    return Concept(
        tuple(names.split(", ")),
        category,
        site,
        (*parents, *marked.get("<", ()), *(finding for _, finding in definitions[:1])),
        definitions,
        tuple(marked.get("~", ())),
        tuple(marked.get("!", ())),
    )


def _reached(start: Concept, children: Mapping[str, list[Concept]]) -> list[Concept]:
    found, seen = [start], {start}
    for concept in found:
        fresh = [child for child in children.get(concept.label, ()) if child not in seen]
        seen.update(fresh)
        found += dict.fromkeys(fresh)
    return found[1:]
