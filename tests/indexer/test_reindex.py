import shutil
import threading
from dataclasses import replace
from functools import partial

import pytest

from radsift.api import RadsiftError, open_archive
from radsift.classifiers.modality import MODALITIES
from radsift.classifiers.modality.model import save_model
from radsift.indexer.models import MODALITY, SHIPPED_NAME
from radsift.search.generations import live
from tests.processes import eventually, radsift, radsift_json, started
from tests.samples import by_source_id, numbered_rows, write_manifest, write_mixed


def biased(archive, member):
    """Put to use a model in which one member always says PET."""
    model = archive.models.modality(SHIPPED_NAME)
    weights = model.weights[member].copy()
    weights[-1, MODALITIES.index("pet")] += 100
    changed = replace(model, weights=model.weights | {member: weights})
    archive.models.install(MODALITY, partial(save_model, changed))


def entries(archive):
    found = (entry for batch in live(archive.store).scan() for entry in batch if entry.record)
    return [(entry.record, entry.vectors, entry.image_ballots) for entry in found]


@pytest.mark.parametrize("member", ["text", "cnn"])
def test_the_result_equals_a_fresh_ingest_though_the_sources_are_gone(
    deployed, archive, tmp_path, member
):
    sources = write_mixed(tmp_path / "in")
    deployed.ingest(sources)
    for each in (deployed, archive):
        biased(each, member)
        each.correct("a", modality="nuclear") if each is deployed else each.ingest(sources)
    archive.correct("a", modality="nuclear")
    shutil.rmtree(sources)
    outdated = deployed.status().outdated_records
    assert deployed.reindex().recomputed == outdated == (9 if member == "text" else 7)
    assert entries(deployed) == entries(archive)
    assert deployed.record("b").modality_votes[member] == "pet"
    assert [hit.modality_origin for hit in deployed.search(modality="nuclear").hits] == [
        "corrected"
    ]
    assert deployed.status().outdated_records == 0


def test_a_new_text_model_reads_no_image_and_a_lost_image_loses_no_record(archive, tmp_path):
    archive.ingest(write_manifest(tmp_path / "in", numbered_rows(3)))
    for image in archive.folder.glob("images/*/*"):
        image.unlink()
    biased(archive, "text")
    assert archive.reindex().failures == {}
    before = list(archive.export())
    biased(archive, "cnn")
    done = radsift("reindex", "--data", archive.folder)
    assert (done.returncode, len(archive.failures()), list(archive.export())) == (1, 3, before)


def test_writes_during_a_reindex_are_taken_in_and_a_rollback_keeps_later_ones(deployed, tmp_path):
    rows = numbered_rows(6)
    deployed.ingest(write_manifest(tmp_path / "in", rows), source="s")
    biased(deployed, "text")
    meanwhile = [{"id": "r0", "caption": "Changed"}, {"id": "new", "caption": "New"}]
    waiting = [write_manifest(tmp_path / "more", meanwhile)]

    def write(_):
        if waiting:
            deployed.ingest(waiting.pop(), source="s")
            deployed.delete("r1", source="s", later=True)
            deployed.correct("r2", modality="photo")

    deployed.reindex(progress=write)
    after = by_source_id(deployed)
    assert sorted(after) == ["new", "r0", "r2", "r3", "r4", "r5"]
    assert (after["r0"].caption, after["r2"].modality) == ("Changed", "photo")
    deployed.delete("r3", source="s", later=True)
    deployed.correct("r2", modality=None)
    deployed.ingest(
        write_manifest(tmp_path / "more", [{"id": "last", "caption": "Axial CT"}]), source="s"
    )
    assert deployed.reindex(rollback=True).generation == 1
    back = by_source_id(deployed)
    assert sorted(back) == ["last", "new", "r0", "r2", "r4", "r5"]
    assert {back[name].modality_votes["text"] for name in ("last", "r4")} == {"ct"}
    assert (back["r2"].modality_origin, deployed.status().models[MODALITY]) == (
        "predicted",
        SHIPPED_NAME,
    )
    assert deployed.search(like="r4").total == 5


def test_an_unfinished_reindex_can_be_abandoned(archive, tmp_path):
    archive.ingest(write_manifest(tmp_path / "in", numbered_rows(2)))
    with pytest.raises(ZeroDivisionError):
        archive.reindex(progress=lambda _: 1 / 0)
    assert archive.status().building_generation == 2
    assert archive.reindex(rollback=True) is None
    with pytest.raises(RadsiftError, match="no earlier generation"):
        archive.reindex(rollback=True)
    assert [archive.reindex().generation for _ in range(2)] == [3, 4]
    assert sorted(path.name for path in archive.folder.glob("generations/*")) == ["3", "4"]


def test_searches_miss_nothing_while_a_reindex_is_killed_resumed_and_switched(deployed, tmp_path):
    count = 1200
    deployed.ingest(write_manifest(tmp_path / "in", numbered_rows(count)))
    biased(deployed, "cnn")
    done, answers = threading.Event(), []

    def search():
        with open_archive(deployed.folder) as server:
            while not done.wait(0.05):
                try:
                    found = server.search("chest"), server.search(like="r0")
                    answers.append([(results.total, len(results.hits)) for results in found])
                except Exception as error:
                    answers.append(error)

    def is_begun():
        building = deployed.status().building_generation
        return building and next(deployed.store.generation(building).scan(), None)

    searcher = threading.Thread(target=search)
    searcher.start()
    try:
        with started("reindex", "--processes", 1, "--data", deployed.folder) as process:
            eventually(is_begun)
            process.kill()
        assert deployed.status().generation == 1
        resumed = radsift_json("reindex", "--data", deployed.folder)
        seen = len(answers)
        eventually(lambda: len(answers) > seen + 1)
    finally:
        done.set()
        searcher.join()
    assert (resumed["generation"], resumed["records"]) == (2, count)
    assert 0 < resumed["recomputed"] < count
    assert [answer for answer in answers if answer != [(count, 24), (count - 1, 24)]] == []
