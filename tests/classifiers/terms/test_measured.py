from dataclasses import replace

import pytest

from radsift.classifiers.lesions.measures import measure
from radsift.classifiers.terms.measured import measured_terms
from radsift.classifiers.terms.vocabulary import built_in, vocabulary_for
from tests.phantoms import phantom

LIVER = vocabulary_for("ct", "liver")


@pytest.mark.parametrize(
    ("lesion", "terms"),
    [
        (phantom(0, hu=5), "hypodense water-density round"),
        (phantom(0, hu=25, radii=(20, 11), angle=1), "hypodense ovoid"),
        (phantom(0, hu=60, lobes=0.3), "hypodense soft-tissue-density"),
        (phantom(0, hu=160), "round"),
        (phantom(0, hu=160, radii=(2, 2)), ""),
        (replace(phantom(0, hu=5), is_hu=False), "round"),
        (replace(phantom(0, hu=5), is_traced=False), "hypodense water-density"),
        (replace(phantom(0, hu=160), spacing_mm=(1.2, 0.7)), "ovoid"),
    ],
)
def test_a_liver_lesion_gets_only_what_hu_and_outline_settle(lesion, terms):
    assert measured_terms(lesion, measure(lesion, LIVER)[0], LIVER) == terms.split()


def test_the_liver_has_the_papers_30_terms_of_which_18_are_modelled():
    assert (len(LIVER.terms), sum(bool(term.location) for term in LIVER.terms.values())) == (30, 18)


def test_every_radlex_id_names_its_term(real_data):
    lines = (real_data / "vocabularies" / "radlex.tsv").read_text().splitlines()
    labels = dict(line.split("\t")[:2] for line in lines)
    other_words = {"poorly defined margin": "indistinct margin", "ovoid": "oval"}
    for vocabulary in built_in():
        for term in vocabulary.terms.values():
            assert set(term.excludes) <= vocabulary.terms.keys()
            if term.radlex:
                words = set(other_words.get(term.name, term.name).replace("-", " ").split())
                assert any(
                    w.startswith(part)
                    for w in words
                    for part in labels[term.radlex].replace("-", " ").split()
                )
