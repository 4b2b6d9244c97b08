"""What words find, and in what order, in every store."""

import pytest

from radsift.classifiers.errors import RadsiftError
from radsift.search.concepts.lexicon import built_in
from radsift.search.concepts.vocabularies import Term, add_vocabulary, remove_vocabulary
from radsift.search.engine import Engine
from radsift.search.generations import live
from radsift.search.query import Query
from tests.conftest import open_on
from tests.entries import entry, like, tombstone, unit_vector
from tests.samples import source_ids

CAPTIONS = {
    "hcc": "Arterial phase of an HCC",
    "carcinoma": "Hepatocellular carcinoma",
    "tumour": "A tumor of the liver",
    "neoplasm": "Hepatic neoplasm",
    "haemangioma": "Hepatic hemangioma",
    "mass": "Liver mass",
    "doubted": "Possible liver tumour",
    "weight": "Body mass and liver enzymes",
    "lithiasis": "Bilateral nephrolithiasis",
    "calculi": "Calculi, of which the largest can be seen in the kidney",
    "denied": "Chest radiograph with no evidence of pneumothorax",
    "unchanged": "No change in the pneumothorax",
    "embolus": "CTPA of a PE",
    "pericardial": "A large PE. PE, pericardial effusion",
    "polyethylene": "Wear of PE",
    "sonogram": "US image",
    "pronoun": "Referred to us",
    "keyed": "No DVT. DVT, deep vein thrombosis",
    "absent": "Absent spleen",
    "defines": "A giant zebra body (GZB)",
    "spelled": "Two giant zebra bodies",
    "word": "All the floccs",
    "capitals": "Marrow in ALL",
}
ENTRIES = [
    *(entry(name, caption=caption) for name, caption in CAPTIONS.items()),
    entry("overruled", caption="No pneumothorax", title="Pneumothorax after biopsy"),
    entry("cited", caption="Day 2", mentions=["There was no pneumothorax.", "An RCC was seen."]),
    entry("titled", caption="Flow chart", title="Liver tumours", reusable=True, retracted=True),
    entry("article", caption="The RCC is thick", abbreviations={"RCC": "right coronary cusp"}),
    entry("private", kind="lesion", caption="Flocculent pneumatocele"),
    entry("deleted", caption="Pneumaturia"),
    entry("words", caption="Ranula", vector=-unit_vector(0)),
    entry("both", caption="A small ranula", vector=unit_vector(0)),
    entry("neither", caption="A ranula, among several other things", vector=unit_vector(1)),
    entry("image", caption="Nothing like it", vector=unit_vector(0)),
]


@pytest.fixture(scope="module", params=["embedded", "elasticsearch", "opensearch"])
def store(request, tmp_path_factory):
    for archive in open_on(request.param, tmp_path_factory.mktemp("words")):
        for entries in (ENTRIES, [tombstone("deleted", 2)]):
            live(archive.store).write(entries)
            live(archive.store).refresh()
        yield archive.store


def found(store, q, **options):
    return source_ids(Engine(store).search(Query(q=q, **options)))


@pytest.mark.parametrize(
    ("q", "options", "expected"),
    [
        ("HCC", {}, "hcc carcinoma"),
        ("hepatocellular carcinoma", {}, "carcinoma hcc"),
        ("hcc", {"exact": True}, "hcc"),
        ('"hepatocellular carcinoma"', {}, "carcinoma"),
        ("renal stone", {}, "lithiasis calculi"),
        ("nephrolithiasis", {}, "lithiasis calculi"),
        ("liver tumour -carcinoma", {}, "tumour neoplasm haemangioma doubted mass titled"),
        ("pneumothorax", {}, "unchanged"),
        ("radiograph -pneumothorax", {}, "denied"),
        ("radiograph pneumothorax", {"negated": "only"}, "denied"),
        ("radiograph without pneumothorax", {}, "denied"),
        ('"no evidence of pneumothorax"', {}, "denied"),
        ("deep venous thrombosis", {}, ""),
        ("deep venous thrombosis", {"negated": "include"}, "keyed"),
        ("spleen", {}, "absent"),
        ("pulmonary embolism", {}, "embolus"),
        ("pericardial effusion", {}, "pericardial"),
        ("renal cell carcinoma", {}, "cited"),
        ("US", {}, "sonogram"),
        ("ultrasound", {}, "sonogram"),
        ("GZB", {}, "defines spelled"),
        ("chart", {"reusable": True, "retracted": True}, "titled"),
        ("chart", {"retracted": False}, ""),
    ],
)
def test_words_find_what_they_mean_and_the_closest_first(store, q, options, expected):
    results = Engine(store).search(Query(q=q, **options))
    assert source_ids(results) == expected.split()
    assert all(hit.highlights for hit in results.hits)


def test_negated_mentions_follow_the_others_when_they_are_included(store):
    first, *denials = found(store, "pneumothorax", negated="include")
    assert (first, set(denials)) == ("unchanged", {"denied", "overruled", "cited"})
    assert set(found(store, "no pneumothorax")) == set(denials)


@pytest.mark.parametrize("words", [6, 40, 130])
def test_a_query_of_many_broad_concepts_is_still_answered(store, words):
    broad = ["abdomen", "lesion", "head", "injury", "bone", "infection"]
    labels = broad + [label for label in built_in().concepts if len(label) < 7]
    assert found(store, " ".join(labels[:words])) == []


def test_suggestions_come_from_live_records_that_match_the_other_words_and_filters(store):
    def suggested(q, **filters):
        return [(s.q, s.count) for s in Engine(store).suggest(Query(q=q, **filters))]

    assert suggested("Pneum") == [("pneumothorax", 2), ("pneumatocele", 1)]
    assert suggested("pneum", kind="figure") == [("pneumothorax", 2)]
    assert suggested("hepatic he") == [("hepatic hemangioma", 1), ("hepatic hepatocellular", 1)]
    assert suggested("pneum ") == suggested("p") == []


def test_a_respelling_is_offered_only_if_it_finds_something(store):
    def respelt(q, **filters):
        return Engine(store).search(Query(q=q, **filters)).did_you_mean

    assert respelt("bilatreal nefrolithiasis") == "bilateral nephrolithiasis"
    assert respelt("floculent") == "flocculent"
    assert respelt("floculent", kind="figure") is respelt("bilatreal ranula") is None


def test_words_and_an_example_both_decide_the_order(store):
    results = Engine(store).search(Query(q="ranula"), like(0))
    assert found(store, "ranula") == ["words", "both", "neither"]
    assert (source_ids(results), results.total) == (["both", "words", "neither"], 3)


def test_a_loaded_vocabulary_is_used_at_once_until_it_is_replaced_or_removed(store):
    terms = {
        "1": Term(["white flake", "flocc"]),
        "2": Term(["blue mood", "ALL"], ["3"]),
        "3": Term(["odd feeling"], ["2"]),
        "4": Term(["kidney stone", "wear of PE"]),
    }
    add_vocabulary(store, "mine", terms)
    assert found(store, "white flakes") == ["word"]
    assert found(store, "odd feeling") == ["capitals"]
    assert set(found(store, "kidney stone")) == {"lithiasis", "calculi", "polyethylene"}
    add_vocabulary(store, "mine", {"1": terms["1"]})
    assert (found(store, "white flakes"), found(store, "odd feeling")) == (["word"], [])
    remove_vocabulary(store, "mine")
    assert (found(store, "white flakes"), store.notes("concepts")) == ([], {})
    with pytest.raises(RadsiftError, match="No vocabulary named 'mine'"):
        remove_vocabulary(store, "mine")
