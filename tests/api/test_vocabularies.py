import pytest

from radsift.api import RadsiftError, open_archive
from tests.processes import radsift_json
from tests.samples import fig, jats, source_ids, write_article


def test_an_open_archive_uses_what_a_command_loads_and_what_an_article_defines(archive, tmp_path):
    body = f"<p>We saw right coronary cusps (RCCs).</p>{fig('f1', 'A thick RCC')}"
    archive.ingest(write_article(tmp_path / "in", jats(body)))
    assert archive.search("renal cell carcinoma").total == archive.search("valve flap").total == 0
    (file := tmp_path / "mine.csv").write_text("name,synonyms\nvalve flap,coronary cusp\n")
    loaded = radsift_json("vocabulary", "load", file, "--data", archive.folder)
    assert (loaded["name"], loaded["concepts"]) == ("mine", 1)
    assert [vocabulary.model_dump() for vocabulary in archive.vocabularies.list()] == [loaded]
    assert source_ids(archive.search("valve flap")) == ["f1"]


def test_a_file_that_cannot_be_read_leaves_the_loaded_vocabulary_as_it_was(tmp_path):
    (file := tmp_path / "mine.csv").write_text("name,synonyms\na flap,a cusp\n")
    with open_archive(tmp_path / "data") as archive:
        loaded = archive.vocabularies.load(file)
        file.unlink()
        with pytest.raises(RadsiftError, match=r"mine\.csv cannot be loaded: No such file"):
            archive.vocabularies.load(file)
        assert archive.vocabularies.list() == [loaded]
