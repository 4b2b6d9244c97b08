import pytest

from radsift.search.licences import is_reusable, licence_in, tidy_licence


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
