import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.search.concepts.abbreviations import defined_in, definitions, long_form_in
from radsift.search.stems import stems


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a large hepatocellular carcinoma (HCC)", {"HCC": "hepatocellular carcinoma"}),
        ("two ground-glass opacities (GGOs, arrows)", {"GGO": "ground-glass opacities"}),
        ("LA, left atrium; RV = right ventricle.", {"LA": "left atrium", "RV": "right ventricle"}),
        ("TOF (tetralogy of Fallot)", {"TOF": "tetralogy of Fallot"}),
        ("PE: polyethylene", {}),
        ("CT (chest), MRI, coronal view", {}),
        ("the left kidney (RK)", {}),
    ],
)
def test_a_definition_must_spell_its_abbreviation(text, expected):
    assert defined_in(text) == expected


@pytest.mark.parametrize(
    ("short", "text", "expected"),
    [
        ("MS", "periventricular plaques", "multiple sclerosis"),
        ("MS", "rheumatic valve", "mitral stenosis"),
        ("MS", "brain and valve", None),
        ("MS", "a medical specialist", None),
        ("RCC", "", "renal cell carcinoma"),
        ("RCC", "aortic valve", "right coronary cusp"),
    ],
)
def test_an_ambiguous_abbreviation_follows_its_context_or_is_left_alone(short, text, expected):
    assert long_form_in(short, stems(text)) == expected


@given(st.lists(st.sampled_from(["AB", "a", "b", "(", ")", ": ", ",", " ", "é", "-"])).map("".join))
def test_a_definition_lies_within_its_span(text):
    assert all(found.long_form in text[slice(*found.span)] for found in definitions(text))
