"""MeSH descriptors as the National Library of Medicine publishes them: XML, ASCII or trees."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import BinaryIO

from radsift.indexer.vocabularies.ontologies import add_name, top_elements
from radsift.search.concepts.vocabularies import Term

_RELATIONS = {"NRW": "narrow", "BRD": "broad", "REL": "related"}


def from_xml(file: BinaryIO) -> dict[str, Term]:
    terms: dict[str, Term] = defaultdict(Term)
    places: dict[str, str] = {}
    for record in top_elements(file):
        id_ = record.findtext("DescriptorUI", "")
        add_name(terms, id_, record.findtext("DescriptorName/String", ""), "label")
        places |= {place.text or "": id_ for place in record.iterfind("TreeNumberList/TreeNumber")}
        relations = {
            link.findtext("Concept2UI"): _RELATIONS.get(link.get("RelationName", ""), "")
            for link in record.iter("ConceptRelation")
        }
        for concept in record.iterfind("ConceptList/Concept"):
            is_itself = concept.get("PreferredConceptYN") == "Y"
            relation = "exact" if is_itself else relations.get(concept.findtext("ConceptUI"), "")
            for name in concept.iterfind("TermList/Term/String"):
                add_name(terms, id_, name.text or "", relation)
    return with_tree(terms, places)


def from_ascii(lines: Iterable[str]) -> dict[str, Term]:
    """A record's id comes last, so its heading serves as one."""
    terms: dict[str, Term] = defaultdict(Term)
    places, heading = {}, ""
    for line in lines:
        tag, _, value = line.strip().partition(" = ")
        if tag == "MH":
            add_name(terms, heading := value, value, "label")
        elif tag == "MN":
            places[value] = heading
        elif tag in ("ENTRY", "PRINT ENTRY"):
            name, *codes = value.split("|")
            relation = next((_RELATIONS[code] for code in codes if code in _RELATIONS), "exact")
            add_name(terms, heading, name, relation)
    return with_tree(terms, places)


def from_trees(lines: Iterable[str]) -> dict[str, Term]:
    places = {place.strip(): name for name, _, place in (line.rpartition(";") for line in lines)}
    return with_tree({name: Term([name]) for name in places.values() if name}, places)


def with_tree(terms: dict[str, Term], places: Mapping[str, str]) -> dict[str, Term]:
    """`places` gives the id at each tree number, and C04.588 is the parent of C04.588.033."""
    for place, id_ in places.items():
        if id_ in terms and (parent := places.get(place.rpartition(".")[0])):
            terms[id_].parents.append(parent)
    return terms
