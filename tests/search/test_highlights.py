import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.search.record import Record
from tests.wording import highlights


def marked(caption, query, **options):
    found = highlights(Record.model_construct(caption=caption), query, **options)
    return [caption[start:end] for highlight in found for start, end in highlight.spans]


@given(st.text(max_size=80), st.text(max_size=80))
def test_a_highlight_covers_the_word_whatever_surrounds_it(before, after):
    assert "Effusions" in marked(f"{before} Effusions {after}", "effusion", negated="include")


@pytest.mark.parametrize(
    ("caption", "query", "expected"),
    [
        ("An HCC near the kidney", "liver tumour", ["HCC"]),
        ("Calculi in the kidney", "nephrolithiasis", ["Calculi", "kidney"]),
        ("Nephrolithiasis and a stone", "ureterolithiasis", []),
        ("Left pneumothorax; no right pneumothorax", "pneumothorax", ["pneumothorax"]),
        ("No pulmonary embolism (PE) on CTPA", "pulmonary embolism", []),
        ("No effusion", "without effusion", ["effusion"]),
        ("HCC", '"hepatocellular carcinoma"', []),
    ],
)
def test_only_the_words_by_which_a_record_matches_are_marked(caption, query, expected):
    assert marked(caption, query) == expected


def test_a_citing_paragraph_is_highlighted_only_for_words_the_caption_lacks():
    record = Record.model_construct(caption="A cyst", mentions=("A cyst", "A renal cyst"))
    assert [(h.field, h.index, h.spans) for h in highlights(record, "renal cyst")] == [
        ("caption", 0, ((2, 6),)),
        ("mentions", 1, ((2, 7),)),
    ]
