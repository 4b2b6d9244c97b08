import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.search.stems import stems


@pytest.mark.parametrize(
    "spellings",
    [
        "Effusions effusion",
        "metastasis metastases mets",
        "Sjögren’s sjogren Sjo\u0308gren",
        "ﬁbrosis fibrosis",
        "œdema oedema edema",
        "pneumo\u00adthorax pneumothorax pneumothoraces",
        "haemorrhage hemorrhages",
        "tumour tumors tumoural",
        "gastrooesophageal gastroesophageal",
        "paraoesophageal paraesophageal",
        "hydrocoele hydrocele",
        "goitre goiter",
        "embolisation embolized",
        "calculi calculus",
        "vertebrae vertebra",
        "leiomyomata leiomyomas",
        "teeth tooth",
        "impacted impaction",
        "disk discs",
    ],
)
def test_spellings_of_one_word_share_a_stem(spellings):
    assert len(set(stems(spellings))) == 1


@pytest.mark.parametrize(
    "words",
    ["pancreatitis pancreatic", "embolism embolization", "lateral later", "occlusal occlusion"],
)
def test_words_that_only_look_related_keep_their_own_stems(words):
    assert len(set(stems(words))) == 2


@given(st.text(max_size=60))
def test_stems_hold_no_spaces_so_both_indexes_split_them_alike(text):
    assert " ".join(stems(text)).split() == list(stems(text))
