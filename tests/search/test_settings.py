from pathlib import Path

import pytest

from radsift.classifiers.errors import RadsiftError
from radsift.search.settings import Settings, read_settings


def test_arguments_outrank_variables_which_outrank_the_file(tmp_path, monkeypatch):
    (tmp_path / "radsift.toml").write_text('\ufeffprefix = "file"\nKAFKA = ["a:1"]\nroots = "/x"')
    monkeypatch.setenv("RADSIFT_PREFIX", "variable")
    monkeypatch.setenv("RADSIFT_ROOTS", "/a, /b")
    found = read_settings(tmp_path, {"prefix": "argument"})
    assert (found.prefix, found.kafka, found.roots) == (
        "argument",
        ("a:1",),
        (Path("/a"), Path("/b")),
    )


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ('serch_url = "x"', "serch_url"),
        ('search_url = "http://h:9200"', "needs kafka"),
        ('search_url = "http://h:9200"\nkafka = "h:9092"', "needs images_url"),
        ('search_url = "http://me:secret@h:9200"', "search_user"),
        ("kafka = h", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named_without_its_value(tmp_path, written, message):
    (tmp_path / "radsift.toml").write_text(written)
    with pytest.raises(RadsiftError, match=message) as raised:
        read_settings(tmp_path, {})
    assert "secret" not in str(raised.value)


def test_every_setting_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "deploying.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in manual] == []
