"""OBO flat files, and OWL as RDF/XML, which is how RadLex is published."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from lxml import etree

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.markup import Element
from radsift.search.concepts.vocabularies import Term

_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_LABELS = ("label", "prefLabel", "Preferred_name")
_SYNONYMS = ("altLabel", "hasExactSynonym", "Synonym", "Acronym")


def add_name(terms: dict[str, Term], id_: str, name: str, relation: str) -> None:
    """A narrower name is a kind. A broader or merely related one would find the wrong things."""
    if relation == "label":
        terms[id_].names.insert(0, name)
    elif relation == "exact":
        terms[id_].names.append(name)
    elif relation == "narrow":
        terms[f"{id_} {name}"] = Term([name], [id_])


def from_obo(lines: Iterable[str]) -> dict[str, Term]:
    terms: dict[str, Term] = defaultdict(Term)
    is_term, id_ = False, ""
    for line in map(str.strip, lines):
        tag, _, value = (part.strip() for part in line.partition(":"))
        words = value.split()
        if line.startswith("["):
            is_term, id_ = line == "[Term]", ""
        elif not words or not is_term:
            continue
        elif tag == "id":
            id_ = words[0]
        elif not id_:
            continue
        elif tag == "name":
            add_name(terms, id_, value.partition(" ! ")[0].replace("\\", ""), "label")
        elif tag.endswith("synonym") and (found := _SYNONYM.match(value)):
            # Before OBO 1.2 the tag was `exact_synonym`.
            relation = tag.removesuffix("synonym").rstrip("_") or found[2].lower()
            add_name(terms, id_, found[1].replace("\\", ""), relation)
        elif tag == "is_a":
            terms[id_].parents.append(words[0])
        elif tag == "relationship" and words[0] == "part_of":
            terms[id_].parents += words[1:2]
        elif tag == "is_obsolete" and words[0] == "true":
            terms.pop(id_, None)
            id_ = ""
    return terms


def from_owl(file: BinaryIO) -> dict[str, Term]:
    terms: dict[str, Term] = defaultdict(Term)
    obsolete = set()
    for element in top_elements(file):
        id_ = element.get(f"{_RDF}about", "")
        if not id_ or _name(element) not in ("Class", "Description", "NamedIndividual", "Concept"):
            continue
        for child in element.iterchildren(etree.Element):
            name, text = _name(child), child.text or ""
            is_english = child.get(_LANGUAGE, "en").startswith("en")
            if name in (*_LABELS, *_SYNONYMS) and is_english and text.strip():
                add_name(terms, id_, text, "label" if name in _LABELS else "exact")
            elif name in ("subClassOf", "broader") and (parent := child.get(f"{_RDF}resource")):
                terms[id_].parents.append(parent)
            elif name == "deprecated" and text == "true":
                obsolete.add(id_)
    return {id_: term for id_, term in terms.items() if id_ not in obsolete}


def top_elements(file: BinaryIO) -> Iterator[Element]:
    """The root's children, each dropped once it is read. No entity is fetched or expanded."""
    try:
        for _, element in etree.iterparse(file, resolve_entities=False):
            if (parent := element.getparent()) is not None and parent.getparent() is None:
                yield element
                element.clear()
                del parent[: parent.index(element)]
    except etree.XMLSyntaxError as error:
        raise InputError(f"not well-formed XML ({error.msg})") from None


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
