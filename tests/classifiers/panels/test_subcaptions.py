import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.classifiers.panels.subcaptions import count_lettered, subcaptions


def in_a_row(count):
    return [(n / count, 0, (n + 1) / count, 1) for n in range(count)]


SQUARE = [(x, y, x + 0.5, y + 0.5) for y in (0, 0.5) for x in (0, 0.5)]


@pytest.mark.parametrize(
    ("caption", "texts"),
    [
        ("A cyst. (A) Axial CT. (B) Coronal MRI.", ["Axial CT.", "Coronal MRI."]),
        ("A cyst. a Axial CT. b Coronal MRI", ["Axial CT.", "Coronal MRI"]),
        ("A 40-year-old man. A, Axial CT. B, Coronal MRI.", ["Axial CT.", "Coronal MRI."]),
        ("Photograph of A) a stent and B) a coil.", ["a stent", "a coil."]),
        ("Panel A shows CT; panel B shows MRI.", ["shows CT", "shows MRI."]),
        ("CT (A) and MRI (B) show a cyst.", ["CT show a cyst.", "MRI show a cyst."]),
        ("CT shows a cyst (a). MRI shows a mass (b).", ["CT shows a cyst", "MRI shows a mass"]),
        ("CT of a cyst. (A) MRI of a mass. (B)", ["CT of a cyst.", "MRI of a mass."]),
        ("(A, B) Axial CT. (C) Histology.", ["Axial CT.", "Axial CT.", "Histology."]),
        ("(A) Axial CT (arrow) (B) MRI scan (C) PET", ["Axial CT (arrow)", "MRI scan", "PET"]),
        ("(a–c) Axial CT.", ["Axial CT."] * 3),
        ("(A) and (B) Axial CT.", ["Axial CT."] * 2),
        ("(A) A cyst. (B) The cyst in (A) later.", ["A cyst.", "The cyst in (A) later."]),
        ("(A) Right (R) kidney. (B) Liver.", ["Right (R) kidney.", "Liver."]),
        ("Before (left) and after (right).", ["Before", "after"]),
        ("Right: MRI. Left: CT.", ["CT.", "MRI."]),
    ],
)
def test_each_panel_gets_its_own_words(caption, texts):
    assert [part.text for part in subcaptions(caption, in_a_row(len(texts)))] == texts


@pytest.mark.parametrize(
    "caption",
    [
        "A man with hepatitis B. CT shows a mass.",
        "Type A, and not type B, dissection.",
        "A B-cell lymphoma in the right lung.",
        "(B) Coronal MRI.",
    ],
)
def test_other_letters_name_no_panels(caption):
    assert count_lettered(caption) == 0


def test_letters_go_to_rows_or_to_none_when_the_counts_differ():
    by_rows = subcaptions("(A) CT. (B) MRI.", SQUARE)
    assert [p.label + p.text for p in by_rows] == ["A1CT.", "A2CT.", "B1MRI.", "B2MRI."]
    unmatched = subcaptions("(A) CT. (B) MRI. (C) PET.", SQUARE)
    assert [(p.label, p.text, p.context) for p in unmatched] == [(n, "", "") for n in "1234"]


def test_a_panel_whose_words_name_no_modality_borrows_the_nearest_if_its_pixels_agree():
    caption = "CT in the arterial (A) and venous (B) phases. Specimen photograph (C)."
    parts = subcaptions(caption, in_a_row(3))
    like_ct, like_mri = np.eye(8)[:2]
    assert ["CT" in part.about(like_ct) for part in parts] == [True, True, False]
    assert parts[1].about(like_mri) == "venous phases."


PIECES = ["(A)", "(B)", "(a-c)", "A,", "b", "B.", "(left)", "Right:", "CT", "and", "in", ".", "é"]


@given(st.lists(st.sampled_from(PIECES)).map(" ".join), st.integers(2, 4))
def test_spans_lie_in_order_within_the_caption(caption, count):
    parts = subcaptions(caption, in_a_row(count))
    assert len({part.label for part in parts}) == count
    for part in parts:
        edges = [0, *(edge for span in part.spans for edge in span), len(caption)]
        assert edges == sorted(edges)
