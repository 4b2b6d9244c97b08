from radsift.search.concepts.lexicon import built_in, parse, shipped_files
from radsift.search.stems import contains, stems

CONCEPTS = [concept for file in shipped_files() for concept in parse(file.read_text("utf-8"))]


def test_the_lexicon_has_over_1500_concepts_each_with_its_own_label():
    assert len({stems(concept.label) for concept in CONCEPTS}) == len(CONCEPTS) > 1500


def test_every_reference_names_a_concept_of_the_right_category():
    known = built_in().concepts
    for concept in CONCEPTS:
        assert {*concept.parents, *concept.related} <= known.keys(), concept.label
        assert concept not in built_in().below(concept)
        sites = [site for site, _ in concept.definitions] + [concept.site or "liver"]
        assert {known[site].category for site in sites} == {"anatomy"}, concept.label
        assert all(known[finding].category == "finding" for _, finding in concept.definitions)


def test_every_idiom_holds_a_name_of_its_concept():
    for concept in CONCEPTS:
        for idiom in concept.idiom_phrases:
            assert any(contains(idiom, phrase) for phrase in concept.phrases), idiom


def test_a_line_takes_its_site_from_its_section_and_its_parent_from_its_indent():
    first, second = parse("[at kidney]\na, b = stone, ureter + stone ~ c\n  d < e ! d f")
    assert (first.names, first.parents, first.related) == (("a", "b"), ("stone",), ("c",))
    assert first.definitions == (("kidney", "stone"), ("ureter", "stone"))
    assert (second.site, second.parents, second.idioms) == ("kidney", ("a", "e"), ("d f",))
