"""From reports to a facet, through the command line, on generated heads."""

import shutil

import pytest

from radsift.api import open_archive
from radsift.classifiers.pathology import METHODS, WORDS
from tests.heads import clot, write_cohort, write_rows, write_slice
from tests.processes import radsift_here
from tests.samples import by_source_id


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("cohort"))


@pytest.fixture(scope="module")
def trained(cohort):
    """A data folder that holds one series, read before there was a model. Copy it to change it."""
    folder = cohort.parent / "trained"
    radsift_here("ingest", write_series(cohort.parent, range(3)), "--source", "s", "--data", folder)
    blind = cohort.read_text().replace("-mask.png", "-absent.png")
    (manifest := cohort.with_name("blind.jsonl")).write_text(blind)
    return folder, radsift_here("train", "pathology", manifest, "--data", folder)


@pytest.fixture
def data(trained, tmp_path):
    return "--data", shutil.copytree(trained[0], tmp_path / "data")


def write_series(folder, numbers):
    """A subdural crescent whose last slice bulges, and so looks epidural."""
    shapes = [clot("subdural"), clot("subdural", size=1.1), clot("epidural")]
    cells = {"patient": "x", "series": "1"}
    rows = [
        write_slice(folder, f"s{n}", {"subdural": shapes[n]}, slice=n, **cells) for n in numbers
    ]
    return write_rows(folder / "series.jsonl", rows)


def words(data, name):
    with open_archive(data[1]) as archive:
        return [(r.word, r.lesion_word) for r in by_source_id(archive)[name].regions]


def test_training_needs_reports_and_no_masks(trained):
    assert f"Learned {', '.join(WORDS)} from" in trained[1]


def test_new_scans_are_found_by_the_word_for_their_haematoma(data, tmp_path):
    rows = [write_slice(tmp_path, w, {w: clot(w, 3.3, 0.95)}, patient=w) for w in WORDS]
    rows.append(write_slice(tmp_path, "normal", {}, normal=clot("sinus"), patient="n"))
    rows += [rows[0] | {"id": "lung", "anatomy": "lung"}, rows[0] | {"id": "mr", "modality": "mri"}]
    rows.append(rows[0] | {"id": "windowed", "rescale_intercept": None})
    radsift_here("ingest", write_rows(tmp_path / "new.jsonl", rows), *data)
    for word in WORDS:
        (hit,) = radsift_here("search", "--pathology", word, *data, "--json")["hits"]
        assert (hit["source_id"], hit["origins"]["pathology"]) == (word, "predicted")


def test_a_given_outline_is_named_and_no_other_blood(data, tmp_path):
    outlined = {"intraparenchymal": clot("intraparenchymal")}
    other = clot("subdural", 3.1)
    row = write_slice(tmp_path, "given", outlined, normal=other, outlined=True, patient="g")
    radsift_here("ingest", write_rows(tmp_path / "new.jsonl", [row]), *data)
    assert words(data, "given") == [("intraparenchymal", "intraparenchymal")]


def test_a_slice_is_outvoted_by_those_that_are_ingested_after_it(data, tmp_path):
    radsift_here("ingest", write_series(tmp_path, [2]), "--source", "s", *data)
    assert words(data, "s2") == [("epidural", "epidural")]
    radsift_here("ingest", write_series(tmp_path, [1, 0]), "--source", "s", *data)
    assert words(data, "s2") == [("epidural", "subdural")]
    again = radsift_here(
        "ingest", write_series(tmp_path, range(3)), "--source", "s", *data, "--json"
    )
    assert again["unchanged"] == 3
    assert radsift_here("search", *data, "--json")["facets"]["pathology"] == {"subdural": 3}


def test_a_reindex_names_and_votes_on_stored_scans_and_a_rollback_undoes_it(data):
    assert words(data, "s2") == []
    radsift_here("reindex", *data)
    assert words(data, "s2") == [("epidural", "subdural")]
    radsift_here("reindex", "--rollback", *data)
    assert words(data, "s2") == []


def test_evaluation_measures_each_method_beside_a_supervised_one(cohort, tmp_path):
    results = radsift_here(
        "evaluate", "pathology", cohort, "--folds", 3, "--data", tmp_path, "--json"
    )
    assert results["found"]["dice"]["pooled"]["value"] > 0.9
    assert (tmp_path / "pathology.png").exists()
    for report in (results["found"], results["outlined"]):
        assert list(report["methods"]) == [*METHODS, "supervised"]
        assert all(its["of_commonest"]["value"] < 0.3 for its in report["methods"].values())
    default = results["found"]["methods"]["mixture"]
    assert (default["normal_scans_named"], default["normal_scans"]) == (0, 5)
