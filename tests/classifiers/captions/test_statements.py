import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.classifiers.anatomy import anatomy_named
from radsift.classifiers.captions.statements import statements
from radsift.classifiers.captions.visual_terms import TERMS
from radsift.classifiers.terms.vocabulary import built_in


@pytest.mark.parametrize(
    ("caption", "age", "sex"),
    [
        ("A 45-year-old woman with an 11-year history of diabetes.", 45, "female"),
        ("A 45‑year‑old\u00a0MAN", 45, "male"),
        ("Seventy-two year old gentleman", 72, "male"),
        ("Sixteen-year-old boy", 16, "male"),
        ("Lipoma.58 y/o male", 58, "male"),
        ("Fig 2. 58 yo F with pain", 58, "female"),
        ("Female, 63 years. Fibroma", 63, "female"),
        ("CT of a 39-year male patient", 39, "male"),
        ("An 18-month-old girl", 1.5, "female"),
        ("A two-and-a-half-year-old child", 2.5, None),
        ("A 4 years and 6 months old boy", 4.5, "male"),
        ("A 3-day-old neonate", 0.01, None),
        ("Radiograph at the age of 15, after her surgery", 15, "female"),
        ("A 50-year-old man, treated at age 20", 50, "male"),
        ("A 31-year-old woman at 11 weeks of gestation", 31, "female"),
        ("5-year follow-up of a male patient", None, "male"),
        ("The patient, 3 years after surgery", None, None),
        ("A 22-week-old fetus; gestational age 22 weeks", None, None),
        ("Bone age of 7 years", None, None),
        ("A 3-week-old fracture", None, None),
        ("(A) A 40-year-old man. (B) A 62-year-old man.", None, "male"),
        ("(A) A 40-year-old man. (B) A 62-year-old woman.", None, None),
        ("Children aged 7–10 years", None, None),
        ("Scores in male patients", None, None),
        ("Survival curves until the last patient finished his follow-up", None, None),
        ("A 6-year-old female sheep", None, None),
        ("A 6-year-old girl bitten by a dog", 6, "female"),
        ("Anatomy of the male urethra; the bundle of His; HER-2; a 12 F drain", None, None),
    ],
)
def test_age_and_sex_are_those_of_one_human_patient(caption, age, sex):
    found = statements(caption)
    assert (found.age, found.sex) == (age, sex)


@pytest.mark.parametrize(
    ("caption", "title", "age", "sex"),
    [
        ("Chest CT", "Sarcoma in a 9-year-old girl: a case report", 9, "female"),
        ("CT of her chest", "Sarcoma in a 9-year-old girl", 9, "female"),
        ("CT at age 12", "Sarcoma in a 9-year-old girl", 12, None),
        ("CT of a healthy control", "Sarcoma in a 9-year-old girl", None, None),
        ("CT of the mother", "Sarcoma in a 9-year-old boy", None, None),
        ("Chest CT", "Sarcoma in women: a 10-year study", None, None),
    ],
)
def test_a_title_speaks_only_for_its_own_single_case(caption, title, age, sex):
    found = statements(caption, title)
    assert (found.age, found.sex) == (age, sex)


@pytest.mark.parametrize(
    ("caption", "anatomy"),
    [
        ("Abdominal CT: a renal cyst and two hepatic cysts in the liver", "liver kidney abdomen"),
        ("Necrosis of the femoral head (arrow head)", "hip"),
        ("A stone in the gall bladder, and one in the renal pelvis", "biliary-tract kidney"),
        ("The left lateral ventricle", "brain"),
        ("The left ventricle, on the right-hand side", "heart"),
        ("Chest film with no pleural effusion", "chest"),
    ],
)
def test_anatomy_comes_main_part_first(caption, anatomy):
    assert statements(caption).anatomy == tuple(anatomy.split())


def test_a_title_gives_anatomy_only_to_a_caption_without_any():
    assert statements("Axial CT", "A splenic cyst").anatomy == ("spleen",)
    assert statements("Axial CT of the liver", "A splenic cyst").anatomy == ("liver",)


def test_a_short_label_names_one_part():
    labels = ("Left lung, upper lobe", "HEAD", "LSPINE", "Chest: breast mass", "Segment 1")
    assert list(map(anatomy_named, labels)) == ["lung", "brain", "spine", "breast", None]


@pytest.mark.parametrize(
    ("caption", "terms"),
    [
        ("A round, spiculated nodule without calcification", "round spiculated-margin"),
        ("A non-calcified, non-enhancing mass", "nonenhancing"),
        ("A hypo-echoic mass with posterior acoustic shadowing", "hypoechoic posterior-shadowing"),
        ("A cyst with posterior acoustic enhancement", "posterior-enhancement"),
        ("A mass with irregular and lobulated margins", "irregular-margin lobulated-margin"),
        ("An ill-defined lesion", "indistinct-margin poorly-defined-margin"),
        ("A poorly circumscribed lesion", "indistinct-margin poorly-defined-margin"),
        ("A heterogeneously enhancing mass", "enhancing heterogeneous-enhancement"),
        ("A fluid-attenuation, low-density lesion", "hypodense water-density"),
        ("The mass is not hypoechoic", ""),
        ("Fluid attenuation inversion recovery of a mass by the round ligament", ""),
        ("A heterogeneous population in the second round", ""),
        ("Contrast-enhanced CT of a lobular carcinoma", ""),
    ],
)
def test_terms_are_those_stated_of_a_lesion_and_not_denied(caption, terms):
    assert statements(caption).terms == tuple(terms.split())


def test_stated_terms_are_those_that_lesions_have():
    assert {slug for vocabulary in built_in() for slug in vocabulary.terms} >= TERMS


_PIECES = "a |3|1.5|999|½|-|year| old| months|twenty|two| and |aged | man|/F| of age|(|)| y"


@given(st.lists(st.sampled_from(_PIECES.split("|")), max_size=14).map("".join) | st.text())
def test_any_text_gives_a_possible_age(text):
    assert 0 <= (statements(text, text).age or 0) <= 130
