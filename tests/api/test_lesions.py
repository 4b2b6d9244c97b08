"""Lesions from end to end: terms, training, annotations and likeness, on generated phantoms."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from radsift.api import RadsiftError, open_archive
from radsift.search.query import Query
from tests.phantoms import annotated_phantom, write_phantoms
from tests.processes import radsift_here
from tests.samples import by_source_id, source_ids
from tests.studies import saved

PAPERS_METHODS = ("unsteered", "steered", "steered+histogram")


def drawing(folder, seed, **fields):
    files = {"image": folder / f"{seed}.png", "mask": folder / f"{seed}-mask.png"}
    said = {
        "modality": "ct",
        "anatomy": "liver",
        "spacing_mm": (0.7, 0.7),
        "rescale_intercept": -1024,
    }
    return {name: file.read_bytes() for name, file in files.items()} | said | fields


@pytest.fixture
def site(trained_site, tmp_path):
    with open_archive(shutil.copytree(trained_site / "data", tmp_path / "copy")) as opened:
        yield opened


def test_a_liver_lesion_has_only_measured_terms_until_a_site_trains(archive, tmp_path):
    archive.ingest(write_phantoms(tmp_path / "new", range(100, 112)))
    record = archive.record("p100")
    assert record.term_origins == dict.fromkeys(
        ["hypodense", "soft-tissue-density", "round"], "measured"
    )
    assert (record.term_scores, "no model for liver" in record.unpredicted) == ({}, True)
    radsift_here(
        "train", "terms", write_phantoms(tmp_path / "old", range(24)), "--data", archive.folder
    )
    assert archive.status().outdated_records == archive.reindex().recomputed == 12
    for name, record in by_source_id(archive).items():
        predicted = {term for term, origin in record.term_origins.items() if origin == "predicted"}
        assert predicted == set(annotated_phantom(int(name[1:]))[1])
        assert (record.term_origins["round"], record.unpredicted) == ("measured", None)
    assert archive.search(term="heterogeneous").total == 6
    archive.reindex(rollback=True)
    assert (archive.status().outdated_records, archive.record("p100").term_scores) == (0, {})


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        ({"anatomy": "lung", "rescale_intercept": None}, "not in Hounsfield units"),
        ({"anatomy": "lung", "modality": "mri"}, "no model for lung"),
        ({"anatomy": None}, "anatomy is not known"),
        ({"rescale_intercept": None}, "no model for liver"),
    ],
)
def test_a_model_is_applied_only_to_what_it_was_trained_for(archive, tmp_path, cells, why):
    archive.ingest(write_phantoms(tmp_path / "in", [0], **cells))
    record = archive.record("p0")
    assert (record.term_scores, set(record.terms) <= {"round"}) == ({}, True)
    assert why in record.unpredicted


def test_given_terms_outrank_predictions_in_their_category_alone(site, tmp_path):
    site.ingest(write_phantoms(tmp_path / "in", [200], terms=["Irregular margin"]))
    origins = site.record("p200").term_origins
    assert (origins["irregular-margin"], origins["homogeneous"]) == ("given", "predicted")
    assert "circumscribed-margin" not in origins


def test_evaluate_terms_compares_the_papers_methods_with_the_default(trained_site, tmp_path):
    manifest, data = trained_site / "old" / "lesions.jsonl", ("--data", tmp_path)
    [report] = radsift_here("evaluate", "terms", manifest, "--folds", 2, *data, "--json")["cohorts"]
    assert (report["patients"], report["folds"]) == (24, 2)
    assert all(report["mean_auc"][method] > 0.85 for method in (*PAPERS_METHODS, "default"))
    with Image.open(report["plot"]) as drawn:
        assert drawn.width > 1000


def test_evaluate_similarity_reports_predicted_and_given_terms_apart(trained_site, tmp_path):
    manifest = trained_site / "old" / "lesions.jsonl"
    printed = radsift_here("evaluate", "similarity", manifest, "--folds", 2, "--data", tmp_path)
    scores = {line[:38].strip(): line.split()[-3] for line in printed.splitlines()[3:17]}
    assert float(scores["random"]) < 0.7 < float(scores["default"])
    assert (scores["given terms"], "no fair test" in printed) == ("1.000", True)
    assert {"texture", "boundary", "predicted terms, by ontology"} < scores.keys()


def test_graded_pairs_teach_which_group_matters(site, tmp_path):
    manifest, pairs = (
        write_phantoms(tmp_path / "in", range(16), column="notes"),
        tmp_path / "pairs.csv",
    )
    rows = [f"p{a};p{b};{3 if (a - b) % 8 == 0 else 1}" for a in range(16) for b in range(a)]
    pairs.write_text("\n".join(["Graded by size", "A;B;Grade", *rows]))
    before = site.search(like="p100").hits[0].shares
    [learned] = radsift_here(
        "train", "similarity", manifest, "--pairs", pairs, "--data", site.folder, "--json"
    )["models"]
    assert max(learned["weights"], key=learned["weights"].get) == "shape"
    assert site.search(like="p100").hits[0].shares["shape"] > before["shape"]


def test_a_drawn_lesion_finds_its_like_and_is_stored_only_when_asked(site, trained_site):
    drawn, before = drawing(trained_site / "new", 101, diagnosis="Abscess"), list(site.export())
    reading = site.lesions.describe(drawn, Query(limit=3))
    assert source_ids(reading.similar)[0] == "p101"
    assert (reading.similar.hits[0].score, reading.diagnoses) == (1, {"metastasis": 3})
    assert reading.lesion.term_scores == site.record("p101").term_scores
    assert sum(reading.similar.hits[1].shares.values()) == pytest.approx(1, abs=0.01)
    assert site.lesions.describe(drawn | {"modality": "mri"}).similar.total == 0
    assert list(site.export()) == before
    assert site.lesions.store(drawn) == site.lesions.store(drawn)
    assert site.search("abscess").total == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mask": None}, "either a mask or an outline"),
        ({"mask": None, "outline": [(-9, -9), (-5, -9), (-5, -5)]}, "encloses no pixel"),
        ({"image": b"not an image"}, "not an image"),
        ({"record": "p100"}, "either an image or a record"),
        ({"spacing_mm": (0.01, 5)}, "times as long"),
    ],
)
def test_a_bad_drawing_is_refused_with_its_cause(site, trained_site, change, message):
    with pytest.raises(RadsiftError, match=message):
        site.lesions.describe(drawing(trained_site / "new", 100) | change)


def test_an_outline_takes_the_pixels_whose_centres_it_encloses(site):
    stored = site.lesions.store(
        {"record": "p100", "outline": [(30, 35), (50, 35), (50, 45), (30, 45)]}
    )
    with Image.open(io.BytesIO(site.images.get(stored.image.sha256))) as crop:
        crop.seek(1)
        assert (crop.getbbox(), np.sum(crop)) == ((30, 32, 50, 42), 200)
    assert stored.patient == site.record("p100").patient


def test_a_lesion_drawn_on_an_uploaded_dicom_is_erased_with_its_patient(archive, tmp_path):
    pixels = np.rint(annotated_phantom(0)[0].pixels).astype(np.int16)
    saved(tmp_path / "slice", uid.CTImageStorage, pixels, Modality="CT", PatientID="H-1234")
    drawn = {"image": (tmp_path / "slice").read_bytes(), "outline": [(38, 38), (58, 38), (48, 58)]}
    assert "H-1234" not in archive.lesions.store(drawn).model_dump_json()
    assert archive.delete(patients="H-1234") == 1


def test_more_and_less_like_this_move_the_ranking(site):
    def places(**marks):
        names = source_ids(site.search(like="p100", **marks))
        return np.mean([at for at, name in enumerate(names) if int(name[1:]) % 4 == 3])

    opposite, twin = site.record("p103").id, site.record("p104").id
    assert places(more=[opposite]) < places()
    without = site.search(like="p100", less=[twin])
    assert (without.total, "p104" in source_ids(without)) == (10, False)
    with pytest.raises(RadsiftError, match="no lesion of the example's"):
        site.search(like="p100", more=["0" * 24])


def test_an_annotation_is_searched_at_once_and_survives_ingest_and_reindex(deployed, tmp_path):
    manifest = write_phantoms(tmp_path / "in", range(4), anatomy="lung")
    deployed.ingest(manifest)
    predicted, before = deployed.record("p0"), deployed.search(like="p1").hits
    deployed.correct("p0", terms={"Calcified": True, "spiculated-margin": True})
    deployed.correct("p0", terms=dict.fromkeys(predicted.found_terms, False))
    assert deployed.ingest(manifest).unchanged == 4
    deployed.reindex()
    [found] = deployed.search(term="calcified").hits
    assert found.term_origins == {"calcified": "corrected", "spiculated-margin": "corrected"}
    assert deployed.correct("p0") == predicted
    assert deployed.search(like="p1").hits == before


def test_annotations_feed_training_and_come_back_from_aim(archive, tmp_path):
    archive.ingest(write_phantoms(tmp_path / "in", range(20)))
    for seed in range(20):
        archive.correct(f"p{seed}", terms={"heterogeneous": bool(seed & 2)})
    [learned] = radsift_here("train", "terms", "--data", archive.folder, "--json")["models"]
    assert (learned["lesions"], learned["auc"]) == (20, {"heterogeneous": 1})
    assert radsift_here("annotations", tmp_path / "aim", "--data", archive.folder, "--json") == {
        "lesions": 20
    }
    with open_archive(tmp_path / "other") as other:
        assert other.ingest(tmp_path / "aim").added == 20
        assert [
            hit.term_origins["heterogeneous"] for hit in other.search(term="heterogeneous").hits
        ] == ["given"] * 10


def test_a_few_annotations_do_not_replace_a_shipped_model(archive, tmp_path):
    archive.ingest(write_phantoms(tmp_path / "in", range(12), anatomy="lung"))
    for seed in range(12):
        archive.correct(f"p{seed}", terms={"poorly-defined-margin": bool(seed & 1)})
    with pytest.raises(RadsiftError, match="shipped model for lung ct stays"):
        radsift_here("train", "terms", "--data", archive.folder)
    assert archive.models.trained() == {}


def test_describe_prints_terms_and_neighbours(trained_site):
    files = (trained_site / "new" / name for name in ("102.png", "102-mask.png"))
    said = (
        "--modality",
        "CT",
        "--anatomy",
        "Liver",
        "--spacing-mm",
        0.7,
        "--rescale-intercept",
        -1024,
    )
    printed = radsift_here("describe", *files, *said, "--data", trained_site / "data")
    assert "heterogeneous predicted" in " ".join(printed.split())
    assert "The most alike of 12 lesions" in printed


def test_the_shipped_breast_model_is_what_training_on_the_public_set_gives(real_data, archive):
    shipped = {each.anatomy: each.auc for each in archive.lesions.ontologies()}
    manifest = real_data / "breast-lesions" / "lesions.jsonl"
    [learned] = radsift_here("train", "terms", manifest, "--data", archive.folder, "--json")[
        "models"
    ]
    assert learned["auc"] == pytest.approx(shipped["breast"], abs=0.005)
    assert np.mean(list(learned["auc"].values())) > 0.83
