import json
from importlib.util import find_spec

import pytest
from PIL import Image

from radsift.classifiers.modality.members import Clues
from tests.processes import radsift, radsift_json
from tests.samples import by_source_id, picture, write_manifest


def site_figures(folder, seeds):
    """A site with habits of its own: red pictures are PET and blue ones nuclear medicine."""
    folder.mkdir()
    rows = []
    for seed in seeds:
        colour, modality = [("red", "pet"), ("blue", "nuclear")][seed % 2]
        tinted = Image.blend(picture(seed), Image.new("RGB", (96, 80), colour), 0.6)
        tinted.save(folder / f"{seed}.png")
        row = {"id": seed, "image": f"{seed}.png", "caption": f"Protocol {colour}, case {seed}"}
        rows.append(row | {"article": f"case-{seed // 2}", "reference_modality": modality.upper()})
    return write_manifest(folder, rows)


def test_training_learns_a_sites_figures_and_forgets_nothing_else(archive, tmp_path):
    data = ("--data", archive.folder)
    learn, test = (
        site_figures(tmp_path / "a", range(60)),
        site_figures(tmp_path / "b", range(50, 80)),
    )
    before, shipped = (
        radsift_json("evaluate", "modality", test, *data),
        archive.models.modality().versions,
    )
    trained = radsift_json("train", "modality", learn, *data)
    after = radsift_json("evaluate", "modality", test, *data)
    assert trained["out_of_fold"]["all figures"]["figures"] == 60
    assert (after["figures"], after["seen_in_training"], after["held_out"]) == (20, 10, True)
    assert before["accuracy"] < 0.9 < after["accuracy"]
    archive.ingest(test)
    record = by_source_id(archive)["70"]
    assert record.modality == "pet"
    assert record.models["embedding"] == shipped["embedding"]
    assert record.models["modality-text"] != shipped["modality-text"]
    assert (
        archive.models.modality().predict([Clues("Sagittal MRI of the knee", "", None)])[0].modality
        == "mri"
    )
    assert "NOT accuracy" in radsift("evaluate", "modality", learn, *data).stdout


def test_evaluate_prints_both_tables_and_draws_the_confusion_matrix(tmp_path):
    manifest, plot = site_figures(tmp_path / "a", range(4)), tmp_path / "plot.png"
    printed = radsift("evaluate", "modality", manifest, "--plot", plot, "--data", tmp_path).stdout
    for expected in ("Table 2", "Table 3", "simple vote", "weighted vote", "no caption", "rules"):
        assert expected in printed
    with Image.open(plot) as drawn:
        assert drawn.width > 500


@pytest.mark.parametrize(("count", "message"), [(4, "at least 10 articles"), (0, "no row")])
def test_too_little_to_learn_from_is_refused(archive, tmp_path, count, message):
    manifest = site_figures(tmp_path / "a", range(count))
    done = radsift("train", "modality", manifest, "--data", archive.folder)
    assert (done.returncode, archive.models.trained()) == (2, {})
    assert message in done.stderr


def test_a_rebuild_makes_a_working_network_with_vectors_of_its_own(archive, tmp_path):
    if not find_spec("timm"):
        pytest.skip("the `train` extra is not installed")
    manifest, captions = site_figures(tmp_path / "a", range(40)), tmp_path / "captions.jsonl"
    captions.write_text(json.dumps({"caption": "Hyperintense mass on MRI", "article": "x"}))
    shipped = archive.models.modality().versions
    options = ("--rebuild", "--epochs", 1, "--captions", captions, "--data", archive.folder)
    trained = radsift_json("train", "modality", manifest, *options)
    assert trained["out_of_fold"]["all figures"]["accuracy"] > 0.8
    assert archive.models.modality().versions["embedding"] != shipped["embedding"]
    archive.ingest(manifest)
    assert archive.search(like=tmp_path / "a" / "7.png").hits[0].source_id == "7"
