import io

import numpy as np
import pytest
from PIL import Image

from radsift.api import RadsiftError, open_archive
from tests.samples import PLANTED_NAME, write_lesions


def test_a_lesion_keeps_a_lossless_crop_with_its_margin_and_spacing(archive, tmp_path):
    archive.ingest(write_lesions(tmp_path / "in", [{"spacing_mm": "0,7"}]))
    [record] = archive.export()
    assert (record.kind, record.caption, record.spacing_mm) == (
        "lesion",
        "Lung lesion: hamartoma",
        (0.7, 0.7),
    )
    assert (record.modality, record.modality_votes, record.models, record.age) == ("ct", {}, {}, 90)
    with Image.open(io.BytesIO(archive.images.get(record.image.sha256))) as crop:
        original = np.asarray(Image.open(tmp_path / "in" / f"{PLANTED_NAME}.png"))
        assert np.array_equal(np.asarray(crop), original[68:142, 88:162])
        crop.seek(1)
        assert crop.getbbox() == (32, 32, 42, 42)
    assert archive.search("hamartoma", kind="lesion").total == 1


def test_no_identity_reaches_the_data_folder(archive, tmp_path):
    rows = [
        {"id": "1"},
        {},
        {"id": "3", "mask": f"{PLANTED_NAME}-gone.png"},
        {"id": "4", "age": PLANTED_NAME},
    ]
    tally = archive.ingest(write_lesions(tmp_path / "in", rows))
    assert (tally.added, tally.failed) == (2, 2)
    assert len({record.patient for record in archive.export()}) == 1
    for file in (path for path in archive.folder.rglob("*") if path.is_file()):
        assert PLANTED_NAME.lower().encode() not in file.read_bytes().lower(), file


def test_an_unlisted_image_under_a_clinical_manifest_is_not_taken_for_a_figure(archive, tmp_path):
    write_lesions(tmp_path / "in", [{}])
    (tmp_path / "in" / "more").mkdir()
    Image.new("L", (9, 9)).save(tmp_path / "in" / "more" / f"{PLANTED_NAME}.png")
    tally = archive.ingest(tmp_path / "in")
    assert (tally.added, tally.passed_over) == (1, {"unlisted clinical": 1})


def test_each_archive_has_its_own_key_and_refuses_another(archive, tmp_path):
    manifest = write_lesions(tmp_path / "in", [{"id": "1"}])
    with open_archive(tmp_path / "other") as other:
        assert archive.ingest(manifest).added == other.ingest(manifest).added == 1
        assert archive.record("1").patient != other.record("1").patient
    (tmp_path / "other" / "pseudonym.key").replace(archive.folder / "pseudonym.key")
    for folder in (archive.folder, tmp_path / "other"):
        with open_archive(folder) as keyless, pytest.raises(RadsiftError, match="pseudonym key"):
            keyless.ingest(manifest)


@pytest.mark.parametrize(
    ("mask", "cause"),
    [(Image.new("L", (300, 200)), "mask is empty"), (Image.new("L", (9, 9), 1), "(9, 9) px")],
)
def test_a_mask_that_outlines_nothing_is_refused(archive, tmp_path, mask, cause):
    manifest = write_lesions(tmp_path / "in", [{}])
    mask.save(tmp_path / "in" / "mask.png")
    assert archive.ingest(manifest).added == 0
    assert cause in archive.failures()[0].cause


def test_real_lesions_are_read(archive, real_data):
    tally = archive.ingest(real_data / "breast-lesions", real_data / "liver-lesions")
    assert (tally.added, tally.failed) == (252 + 160, 0)
    assert archive.search().facets["kind"] == {"lesion": 412}
