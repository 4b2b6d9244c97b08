import csv
import io
from zipfile import ZipFile

import pytest
from pptx import Presentation

from radsift.api import RadsiftError, open_archive
from radsift.api.lectures import credits
from tests.processes import radsift, radsift_json
from tests.samples import CAPTIONS, fig, jats, write_article, write_lesions, write_manifest

HOSTILE = '=HYPERLINK("x") <a:t>&amp; \x0b\uffff' + "long words " * 300
ROWS = [CAPTIONS[0], {"id": "h", "caption": HOSTILE, "title": "@SUM(A1)"}, CAPTIONS[5]]


@pytest.fixture(scope="module")
def teaching(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teaching")
    retracted = jats(fig("f1", "A doctored scan")).replace("A <italic>", "Retracted: A <italic>")
    sources = (
        write_manifest(folder, ROWS),
        write_article(folder / "article", retracted, ["f1.jpg"]),
        write_lesions(folder / "lesions", [{"id": "lesion"}]),
    )
    with open_archive(folder / "data") as archive:
        archive.ingest(*sources, processes=1)
        archive.collections.add("Chest <1>", "a", "h", "f", "f1", "lesion")
        yield archive


def texts(slide):
    return "\n".join(shape.text for shape in slide.shapes if shape.has_text_frame)


def test_each_slide_has_its_image_caption_credit_and_flags(teaching, tmp_path):
    done = teaching.export_collection("chest <1>", tmp_path / "talk.pptx")
    deck = Presentation(tmp_path / "talk.pptx")
    cover, sound, hostile, imageless, retracted, lesion = deck.slides
    assert (len(done.written), len(done.flagged), cover.shapes.title.text) == (5, 4, "Chest <1>")
    for part in ("large pleural effusion", "Effusions in adults. Thorax. 2019.", "CC BY 4.0"):
        assert part in texts(sound)
    assert not any(flag in texts(sound) for flag in (credits.RETRACTED, credits.NOT_REUSABLE))
    [picture] = [shape for shape in sound.shapes if hasattr(shape, "image")]
    assert picture.width / picture.height == pytest.approx(96 / 80)
    assert picture.left + picture.width < deck.slide_width
    assert f'{credits.NOT_REUSABLE}\n=HYPERLINK("x") <a:t>&amp; long' in texts(hostile)
    assert (
        texts(hostile).count("long")
        < 300
        == hostile.notes_slide.notes_text_frame.text.count("long")
    )
    assert "no image" in texts(imageless)
    assert credits.RETRACTED in texts(retracted)
    assert credits.CLINICAL in texts(lesion)


def test_a_zip_has_the_published_files_and_a_table_without_formulas(teaching, tmp_path):
    teaching.export_collection("Chest <1>", tmp_path / "talk.zip")
    with ZipFile(tmp_path / "talk.zip") as bundle:
        rows = list(csv.DictReader(io.StringIO(bundle.read("captions.csv").decode("utf-8-sig"))))
        assert bundle.read(rows[0]["image"]) == (teaching.folder.parent / "0.jpg").read_bytes()
        assert credits.RETRACTED in bundle.read("captions.txt").decode()
    assert [row["image"].removeprefix("images/") for row in rows] == [
        "001.jpg", "002-not-reusable.jpg", "", "004-retracted-not-reusable.jpg",
        "005-clinical-image.jpg",
    ]  # fmt: skip
    assert (rows[1]["caption"][:11], rows[1]["citation"]) == ("'=HYPERLINK", "'@SUM(A1).")


def test_flagged_records_can_be_left_out_and_no_file_is_replaced_unasked(teaching, tmp_path):
    file = tmp_path / "talk.zip"
    file.write_text("mine")
    teaching.collections.add("Flagged", "h")
    for name, path, options, cause in (
        ("Chest <1>", file, {}, "exists"),
        ("Chest <1>", tmp_path / "talk.pdf", {}, r"\.pptx or \.zip"),
        ("Flagged", file, {"overwrite": True, "unflagged_only": True}, "only flagged"),
    ):
        with pytest.raises(RadsiftError, match=cause):
            teaching.export_collection(name, path, **options)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "mine")
    done = teaching.export_collection("Chest <1>", file, unflagged_only=True, overwrite=True)
    assert (done.written, len(done.left_out)) == ([teaching.record("a").id], 4)


def test_the_command_exports_what_is_left_and_names_what_is_lost(archive, tmp_path):
    archive.ingest(write_manifest(tmp_path, CAPTIONS[:3]), processes=1)
    data = ("--data", archive.folder)
    _, deleted, unfiled = radsift_json("collection", "add", "T", "a", "b", "c", *data)["records"]
    archive.delete(deleted, later=True)
    next(archive.folder.glob(f"images/*/{archive.record('c').image.sha256}")).unlink()
    done = radsift("collection", "export", "t", tmp_path / "t.zip", *data)
    assert (done.returncode, done.stdout[:15]) == (1, "Wrote 2 records")
    assert deleted in done.stderr
    assert unfiled in done.stderr
