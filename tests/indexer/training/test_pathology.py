import numpy as np
import pytest
from PIL import Image

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.training.pathology import evaluate, read_scans
from tests.heads import SIDE_PX, clot, write_rows, write_slice


@pytest.fixture
def read(tmp_path):
    base = write_slice(tmp_path, "a", {"subdural": clot("subdural")}, patient="p")
    Image.fromarray(np.full((SIDE_PX, SIDE_PX), 255, np.uint8)).save(tmp_path / "white.png")
    Image.new("L", (9, 9)).save(tmp_path / "small.png")

    def reading(*rows, **options):
        manifest = write_rows(tmp_path / "m.jsonl", [base | row for row in rows])
        return read_scans(manifest, lambda *_: None, **options)

    return reading


def test_a_report_holds_for_its_series_and_a_list_for_its_row(read):
    scans = read(
        {"series": 1},
        {"series": 1, "report": "SDH. No SAH."},
        {"series": 1, "patient": "another"},
        {"series": 2, "reference_pathology": "EDH; extradural, IVH", "report": "SDH"},
        {"series": 2},
        {"reference_pathology": []},
        {"report": "Possible SDH."},
    )
    said = [sorted(case.slice.words) for case in scans.found]
    assert said == [["subdural"], ["subdural"], ["epidural", "intraventricular"], ["none"]]
    assert (scans.without_words, scans.failures) == (3, [])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"reference_pathology": "glioma"}, "'glioma' is not one of epidural"),
        ({"rescale_intercept": None}, "rescale_intercept"),
        ({"report": "SDH " * 30_000}, "longer than 100,000"),
        ({"reference_mask": "white.png"}, "only 0, and 1 to 5"),
        ({"reference_mask": "small.png"}, "differ in size"),
        ({"reference_mask": "absent.png"}, "the reference_mask: "),
    ],
)
def test_a_bad_row_fails_alone(read, cells, cause):
    scans = read({"report": "SDH"}, {"report": "SDH"} | cells, with_truth=True)
    (failure,) = scans.failures
    assert cause in failure.cause
    assert (failure.part, len(scans.found)) == ("line 2", 1)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [({}, "no row with a report"), ({"report": "To follow."}, "no report names or denies")],
)
def test_a_manifest_without_words_is_refused(read, cells, cause):
    with pytest.raises(RadsiftError, match=cause):
        read(cells)


def test_reports_alone_are_enough_to_evaluate(read):
    rows = [{"patient": n, "report": "SDH", "reference_mask": None} for n in range(5)]
    results = evaluate(read(*rows, with_truth=True), None)
    assert (results["found"]["dice"], results["outlined"]) == (None, None)
    assert results["found"]["methods"]["paper"]["recall"]["value"] == 1
    with pytest.raises(RadsiftError, match="5 patients at least, and there are 4"):
        evaluate(read(*rows[:4]), 5)
