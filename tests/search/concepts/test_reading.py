import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.search.concepts.planning import plan
from radsift.search.concepts.understanding import explain_clauses
from tests.wording import read


def summary(query):
    return [
        "-" * c.is_excluded + (c.meaning.label if c.meaning else " ".join(c.typed[0]))
        for c in read(query)
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("stone in the kidney", ["nephrolithiasis"]),
        ("CBD stones", ["stone of the common bile duct"]),
        ("cavitating lung lesion", ["cavitation", "lesion of the lung"]),
        ("tetralogy of Fallot", ["tetralogy of fallot"]),
        ("stroke volume", ["stroke", "volum"]),
        ("cervical lymph nodes", ["neck", "lymph node"]),
        ("cervical mass", ["cervic", "mass"]),
        ("MS brain", ["multiple sclerosis", "brain"]),
        ("dvt", ["deep vein thrombosis"]),
        ("all of us", ["all", "us"]),
        ("“liver cyst” -CT", ["liver cyst", "-computed tomography"]),
        ('"liver cyst', ["liver cyst"]),
        ("type A", ["type", "a"]),
        ("-100 units", ["100", "unit"]),
        ("the", ["the"]),
        ("caption:* OR (", ["caption", "or"]),
        ("  ", []),
    ],
)
def test_a_query_is_read_as_concepts_pairs_and_words(query, expected):
    assert summary(query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("radiograph with no evidence of effusion", ["exclude", "only"]),
        ("resolved effusion", ["exclude", "include"]),
        ("CT without contrast", ["exclude", "include"]),
        ("femur", ["include"]),
        ("femur, old fracture", ["exclude", "exclude", "exclude"]),
    ],
)
def test_the_wording_of_a_query_can_ask_for_denials(query, expected):
    assert [clause.negated for clause in read(query)] == expected


def test_each_reading_comes_with_a_query_that_undoes_it_or_settles_it():
    query = "large stone in the kidney PE -HCC"
    stone, embolism, carcinoma = explain_clauses(query, read(query))
    assert (stone.words, stone.concept) == ("stone in the kidney", "nephrolithiasis")
    assert stone.as_typed == 'large "stone" "kidney" PE -HCC'
    assert embolism.senses["pleural effusion"] == "large stone in the kidney pleural effusion -HCC"
    assert carcinoma.as_typed == 'large stone in the kidney PE -"HCC"'


PIECES = ["no", "liver", "cyst", "of", "PE", "US", "-", '"', " ", " ", ",", "é", "absent", "CRC"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_query_is_planned_and_explained_in_its_own_words(query):
    clauses = read(query)
    assert len(plan(clauses).ladders) == sum(not clause.is_excluded for clause in clauses)
    assert all(part.words in query for part in explain_clauses(query, clauses))
