import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.search.licences import is_reusable, licence_in, tidy_licence
from radsift.search.record import Record
from radsift.search.text import Words, highlights, parse_words, stems


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Effusions", "effusion"),
        ("metastasis", "metastases"),
        ("Sjögren’s", "sjogren"),
        ("Sjo\u0308gren", "Sjögren"),
        ("ﬁbrosis", "fibrosis"),
        ("œdema", "oedema"),
        ("pneumo\u00adthorax", "pneumothorax"),
    ],
)
def test_spellings_of_one_word_share_a_stem(one, other):
    assert stems(one) == stems(other)


@pytest.mark.parametrize(
    ("query", "required", "excluded"),
    [
        ("cyst of the liver", [("cyst",), ("liver",)], []),
        ("“liver cyst” -CT", [("liver", "cyst")], [("ct",)]),
        ('"liver cyst', [("liver", "cyst")], []),
        ("x-ray", [("x", "ray")], []),
        ("type A", [("type",), ("a",)], []),
        ("-100 HU", [("100",), ("hu",)], []),
        ("the", [("the",)], []),
        ("caption:* OR (", [("caption",), ("or",)], []),
    ],
)
def test_queries_parse_into_phrases(query, required, excluded):
    words = parse_words(query)
    assert (list(words.required), list(words.excluded)) == (required, excluded)


def test_an_empty_query_asks_for_nothing():
    assert parse_words("  ") == Words()


@given(st.text(max_size=80), st.text(max_size=80))
def test_a_highlight_covers_the_word_whatever_surrounds_it(before, after):
    caption = f"{before} Effusions {after}"
    record = Record.model_construct(caption=caption)
    [highlight] = highlights(record, parse_words("effusion"))
    assert "Effusions" in [caption[start:end] for start, end in highlight.spans]


@given(st.text(max_size=60))
def test_stems_hold_no_spaces_so_both_indexes_split_them_alike(text):
    assert " ".join(stems(text)).split() == list(stems(text))


def test_a_citing_paragraph_is_highlighted_only_for_words_the_caption_lacks():
    record = Record.model_construct(caption="A cyst", mentions=("A cyst", "A renal cyst"))
    found = highlights(record, parse_words("renal cyst"))
    assert [(h.field, h.index, h.spans) for h in found] == [
        ("caption", 0, ((2, 6),)),
        ("mentions", 1, ((2, 7),)),
    ]


@pytest.mark.parametrize(
    ("written", "tidy"),
    [
        ("cc-by-nc 4", "CC BY-NC 4.0"),
        ("CCBYSA", "CC BY-SA"),
        ("CC ZERO 1.0", "CC0 1.0"),
        ("https://creativecommons.org/licenses/by-nd-nc/3.0/", "CC BY-NC-ND 3.0"),
        ("All rights reserved", "All rights reserved"),
    ],
)
def test_a_licence_has_one_spelling(written, tidy):
    assert tidy_licence(written) == tidy


def test_a_licence_is_read_from_its_full_name():
    statement = "under a Creative Commons Attribution-NonCommercial-NoDerivatives 4.0 License."
    assert licence_in(statement) == "CC BY-NC-ND 4.0"
    assert licence_in("Copyright 2020. Reused by permission.") is None


def test_only_an_open_licence_is_reusable():
    assert [is_reusable(name) for name in ("CC BY-NC", "NO-CC CODE", None)] == [True, False, False]
