import itertools
import json
import shutil
from functools import partial

import pytest

from radsift.api import RadsiftError, open_archive
from radsift.classifiers.modality.model import save_model
from radsift.classifiers.similarity.measure import shipped_weights
from radsift.indexer.models import MODALITY, SHIPPED_NAME
from radsift.search.generations import stored_state
from radsift.search.lesions import keep_weights, weights_for
from tests.keeping import dies, everything, flip
from tests.processes import radsift, radsift_json
from tests.samples import CAPTIONS, numbered_rows, source_ids, write_lesions, write_manifest

FILES = ("pseudonym.key", "clinical-words.txt", "audit/today.jsonl")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """An open archive with some of everything, and beside it its `backup`."""
    folder = tmp_path_factory.mktemp("backups")
    (folder / "mine.csv").write_text("name,synonyms\nwet lung,pleural effusion\n")
    with open_archive(folder / "data") as archive:
        (archive.folder / "audit").mkdir()
        for name in FILES[1:]:
            (archive.folder / name).write_text("Leber\n")
        scans = write_lesions(folder / "clinical", [{"id": "scan", "mask": None}])
        archive.ingest(write_manifest(folder / "in", CAPTIONS), scans, source="s")
        archive.models.install(MODALITY, partial(save_model, archive.models.modality(SHIPPED_NAME)))
        keep_weights(archive.store, "ct", "liver", shipped_weights("ct", "lung"))
        archive.store.put_notes("tokens", {"hash": "reader"})
        archive.vocabularies.load(folder / "mine.csv")
        archive.correct("a", modality="pet")
        archive.collections.add("Chest", "a", "b")
        archive.delete("e", source="s")
        assert archive.backup(folder / "backup").records == 6
        yield archive


@pytest.fixture
def backup(site):
    return site.folder.parent / "backup"


def test_a_restore_to_either_deployment_and_back_gives_the_same(site, backup, cluster, tmp_path):
    assert cluster.restore(backup).failures == []
    assert cluster.backup(tmp_path / "second").failures == []
    done = radsift_json("restore", tmp_path / "second", "--data", tmp_path / "new")
    assert done == {"records": 6, "failed": 0}
    with open_archive(tmp_path / "new") as embedded:
        for copy in cluster, embedded:
            assert everything(copy) == everything(site)
            assert sorted(source_ids(copy.search("wet lung"))) == ["a", "b", "f"]
            assert weights_for(copy.store, "ct", "liver") == shipped_weights("ct", "lung")
            assert copy.store.notes("tokens") == {"hash": "reader"}
            for name in FILES:
                assert (copy.folder / name).read_bytes() == (site.folder / name).read_bytes()
        assert embedded.check() == (6, [])
    private = [backup, *backup.rglob("*"), embedded.folder, embedded.folder / FILES[0]]
    assert [path for path in private if path.stat().st_mode & 0o077] == []


def test_what_happens_during_a_backup_leaves_it_whole(archive, tmp_path):
    archive.ingest(write_manifest(tmp_path / "in", numbered_rows(4)), source="s")
    get, done = archive.images.get, []

    class Busy:
        def get(self, sha256):
            if not done:
                done.append(other.delete("r0", "r3", source="s"))
                other.ingest(write_manifest(tmp_path / "more", CAPTIONS[:2]))
                other.reindex()
            return get(sha256)

    with open_archive(archive.folder) as other, open_archive(tmp_path / "new") as copy:
        archive.images = Busy()
        assert archive.backup(tmp_path / "backup").failures == []
        copy.restore(tmp_path / "backup")
        assert everything(copy) == everything(other)


def test_nothing_is_overwritten(site, backup, archive):
    with pytest.raises(RadsiftError, match="already there"):
        site.restore(backup)
    with pytest.raises(RadsiftError, match="already exists"):
        site.backup(backup)
    (archive.folder / FILES[0]).write_text("another key")
    with pytest.raises(RadsiftError, match="differs"):
        archive.restore(backup)


def test_what_a_killed_backup_left_is_refused_and_then_cleared(site, backup, tmp_path):
    left = shutil.copytree(backup, tmp_path / "b.partial")
    (left / "backup.json").rename(left / "backup.lock")
    done = radsift("restore", left, "--data", tmp_path / "new")
    assert (done.returncode, "not a finished backup" in done.stderr) == (2, True)
    site.backup(tmp_path / "b")
    assert [path.name for path in tmp_path.iterdir()] == ["b"]


def test_an_interrupted_restore_answers_nothing_until_it_is_run_again(site, backup, archive):
    for step in itertools.count():
        if not dies(archive, step, lambda: archive.restore(backup)):
            break
        if stored_state(archive.store).restoring:
            with pytest.raises(RadsiftError, match="restore is unfinished"):
                archive.search()
        else:
            assert everything(archive)[0] == []
    assert (step > 5, everything(archive)) == (True, everything(site))


def change_contents(folder, **fields):
    file = folder / "backup.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda folder: flip(folder / "backup.sqlite"), "damaged"),
        (lambda folder: (folder / "pseudonym.key").unlink(), "missing"),
        (lambda folder: (folder / "backup.json").write_text("[1"), "damaged"),
        (lambda folder: change_contents(folder, format=2), "format 2"),
        (lambda folder: change_contents(folder, files={"audit/../../x": "0" * 64}), "json is dam"),
    ],
)
def test_a_damaged_or_newer_backup_is_refused(backup, archive, tmp_path, damage, said):
    damage(copy := shutil.copytree(backup, tmp_path / "copy"))
    with pytest.raises(RadsiftError, match=said):
        archive.restore(copy)
    assert archive.search().total == 0


def test_a_damaged_image_is_named_and_costs_no_record(site, backup, archive, tmp_path):
    copy, record = shutil.copytree(backup, tmp_path / "copy"), site.record("b")
    flip(next(copy.rglob(record.image.sha256)))
    done = archive.restore(copy)
    assert (done.records, [failure.part for failure in done.failures]) == (6, [record.id])
    assert [failure.part for failure in archive.backup(tmp_path / "again").failures] == [record.id]
