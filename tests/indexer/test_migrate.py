from functools import partial

from radsift.api import open_archive
from radsift.classifiers.modality.model import save_model
from radsift.indexer.models import MODALITY, SHIPPED_NAME
from tests.clusters import cluster_settings, configured
from tests.keeping import everything
from tests.processes import radsift_json
from tests.samples import source_ids, write_lesions, write_mixed


def test_one_command_moves_everything_to_the_cluster(archive, tmp_path):
    sources, lesions = write_mixed(tmp_path / "in"), write_lesions(tmp_path / "clinical", [{}])
    (sources / "bad.png").write_text("no")
    archive.ingest(sources, lesions)
    archive.models.install(MODALITY, partial(save_model, archive.models.modality(SHIPPED_NAME)))
    archive.reindex()
    archive.correct("a", modality="pet")
    archive.collections.add("Chest", "a", "b")
    archive.delete(archive.record("b").id)
    before, alike = everything(archive), source_ids(archive.search(like="a"))
    with cluster_settings("elasticsearch", tmp_path / "shared") as settings:
        configured(archive.folder, settings)
        for _ in range(2):
            assert radsift_json("migrate", "--data", archive.folder) == {"records": 9, "failed": 0}
        with open_archive(configured(tmp_path / "another machine", settings)) as moved:
            assert moved.status().deployment == "cluster"
            assert everything(moved) == before
            assert source_ids(moved.search(like="a")) == alike
            moved.reindex()
            assert moved.record("a").modality == "pet"
        with open_archive(archive.folder) as producer:
            assert producer.ingest(lesions).unchanged == 1
    assert everything(archive) == before
