import itertools
import shutil

import pytest

from radsift.api import RadsiftError, open_archive
from radsift.indexer import ingest
from radsift.search.caches import empty_after_erasure
from radsift.search.generations import live
from radsift.search.vectors import index, snapshot
from tests.keeping import dies, traces
from tests.processes import radsift_json
from tests.samples import (
    PLANTED_NAME,
    by_source_id,
    fig,
    jats,
    picture,
    write_article,
    write_lesions,
    write_manifest,
)

# Words that stemming leaves alone, and that share no start with another in a term dictionary.
FIRST, SECOND = "zqxvfirst", "wkjysecond"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """An article in its second edition, with all that can come to refer to it, and two others."""
    folder = tmp_path_factory.mktemp("erasing")
    first = write_article(folder / "PMC77.1", jats(fig("f1", FIRST)), ["f1.jpg"])
    second = write_article(folder / "PMC77.2", jats(fig("f1", SECOND) + fig("f2", SECOND)))
    for seed, file in enumerate(("f1.jpg", "f2.jpg"), 7):
        picture(seed).save(second / file)
    rows = [{"id": "twin", "image": str(second / "f2.jpg")}, {"id": "other", "image": "0.jpg"}]
    picture(9).save(folder / "0.jpg")
    with open_archive(folder / "data") as archive:
        archive.ingest(first, write_manifest(folder, rows), source="s")
        secrets = [FIRST, SECOND, "10.1000/example", archive.record("f1").image.sha256]
        archive.rendition(archive.record("f1"), 50)
        archive.reindex()
        archive.ingest(second)
        secrets.append(archive.record("f1").image.sha256)
        archive.correct("f1", terms={"yvpsaid": True})
        archive.collections.add("Talk", "f1", "other")
    return folder, [*secrets, "yvpsaid"]


@pytest.fixture
def filled(site, tmp_path):
    with open_archive(shutil.copytree(site[0] / "data", tmp_path / "copy")) as archive:
        yield archive


def assert_erased(archive, secrets):
    assert traces(archive.folder, *secrets) == []
    assert sorted(by_source_id(archive)) == ["other", "twin"]
    assert archive.check() == (2, [])
    assert archive.collections.get("Talk").records == (archive.record("other").id,)


def test_nothing_of_an_article_is_left_though_a_server_has_it_open(site, filled):
    assert {needle for _, needle in traces(filled.folder, *site[1])} == set(site[1])
    assert filled.search(SECOND, like="other").total == 2
    (filled.folder / "generations" / "2" / "unknown.cache").write_text(SECOND)
    for left in ("scratch/killed/files/a.nxml", "images/staging/killed.partial"):
        (filled.folder / left).parent.mkdir(parents=True, exist_ok=True)
        (filled.folder / left).write_text(SECOND)
    assert radsift_json("delete", "pmc77", "--data", filled.folder) == {"removed": 2}
    assert (filled.search(SECOND).total, filled.search(like="other").total) == (0, 1)
    assert_erased(filled, site[1])
    filled.reindex(rollback=True)
    assert_erased(filled, site[1])


def test_an_erasure_that_dies_at_any_step_is_finished_by_running_it_again(site, tmp_path):
    for step in itertools.count():
        with open_archive(shutil.copytree(site[0] / "data", tmp_path / str(step))) as archive:
            if not dies(archive, step, lambda: archive.delete("PMC77")):
                break
            assert archive.images.get(archive.record("twin").image.sha256)
            assert archive.delete("PMC77") == 2
            assert_erased(archive, site[1])
    assert step > 10


def test_an_image_that_an_ingest_is_about_to_share_stays(site, filled, tmp_path, monkeypatch):
    commit, rows = ingest.commit, [{"id": "new", "image": str(site[0] / "PMC77.2" / "f1.jpg")}]

    def erase_then_commit(*arguments, **options):
        assert filled.delete("PMC77") == 2
        return commit(*arguments, **options)

    monkeypatch.setattr(ingest, "commit", erase_then_commit)
    filled.ingest(write_manifest(tmp_path, rows))
    assert filled.check() == (3, [])


def test_a_record_ingested_again_before_its_erasure_stays(site, filled):
    assert filled.delete("PMC77", later=True) == 2
    assert (filled.search(SECOND).total, filled.status().waiting_erasures) == (0, 1)
    filled.ingest(site[0] / "PMC77.2")
    filled.delete()
    assert (filled.check(), filled.status().waiting_erasures) == ((4, []), 0)
    assert traces(filled.folder, FIRST) == []


def test_saved_vectors_leave_out_a_record_erased_while_they_were_saved(filled, monkeypatch):
    save, erased = snapshot.save, filled.record("f1").id

    def erase_then_save(*arguments):
        filled.delete("PMC77")
        save(*arguments)

    monkeypatch.setattr(index, "SNAPSHOT_AFTER_CHANGES", 1)
    monkeypatch.setattr(snapshot, "save", erase_then_save)
    filled.engine.catch_up()
    assert list(live(filled.store).cache_folder().glob("*.zip")) == []
    assert erased not in [hit.id for hit in filled.search(like="other").hits]


def test_another_machine_empties_its_caches(filled, tmp_path):
    (rendition := tmp_path / "server" / "renditions" / "a").parent.mkdir(parents=True)
    for is_erased in (False, True):
        rendition.write_text("pixels")
        filled.delete(*["PMC77"] * is_erased)
        empty_after_erasure(tmp_path / "server", filled.store)
        assert rendition.exists() != is_erased


def test_a_patient_goes_by_the_hospitals_id_or_by_pseudonym(archive, tmp_path):
    scan = {"mask": None, "anatomy": "liver"}
    rows = [scan | {"id": name, "patient": f"MRN-{name[0]}"} for name in ("a1", "a2", "b", "c")]
    archive.ingest(write_lesions(tmp_path / "in", rows))
    pseudonyms = [archive.record(name).patient for name in ("a1", "b")]
    with pytest.raises(RadsiftError, match="--patient"):
        archive.delete("MRN-a")
    assert archive.delete(patients="nobody") == 0
    assert archive.delete(patients=" mrn-A") == 2
    assert archive.delete(patients=[pseudonyms[1]]) == 1
    assert (list(by_source_id(archive)), archive.check()) == (["c"], (1, []))
    assert traces(archive.folder, *pseudonyms, "MRN-", PLANTED_NAME) == []
