"""An article that has both forms."""

import shutil
from difflib import SequenceMatcher

import pytest

from radsift.indexer.readers import jats as jats_reader
from radsift.indexer.readers.pdf.companions import Pdfs
from tests.clusters import drain
from tests.pdfs import opening, photo, text, write_pdf
from tests.samples import by_source_id, fig, jats, write_article, write_lesions

PAGE = (
    photo(60, 100, 200, 150) + text(60, 258, "Figure 1. Axial CT of a cyst.", 8)
    + photo(60, 400, 300, 100) + text(60, 508, "Figure 2. Sagittal MRI of the spine.", 8)
)  # fmt: skip
XML = jats(
    fig("1", "Axial CT of a <italic>liver</italic> cyst.") + fig("2", "Sagittal MRI of the spine.")
)


@pytest.mark.parametrize("ingests", ["xml pdf", "pdf xml", "both", "pdf xml pdf xml"])
def test_the_jats_wins_and_takes_a_missing_image_in_any_order(archive, tmp_path, ingests):
    write_article(tmp_path / "both" / "xml", XML, ["2.png"])
    write_pdf(tmp_path / "both" / "pdf" / "a.pdf", opening(), PAGE)
    for name in ingests.split():
        tally = archive.ingest(tmp_path / "both" / name.replace("both", ""))
    first, second = (records := by_source_id(archive))["1"], records["2"]
    assert len(records) == archive.search(like=first.id).total + 1 == 2
    assert (first.caption, first.image.media_type) == ("Axial CT of a liver cyst.", "image/jpeg")
    assert second.image.media_type == "image/png"
    assert (tally.missing_images, tally.failed) == (0, 0)


@pytest.mark.parametrize("images", [[], ["1.png", "2.png"]])
def test_corrections_and_collections_pass_from_the_pdf_to_the_jats(deployed, tmp_path, images):
    deployed.ingest(write_pdf(tmp_path / "pdf" / "a.pdf", opening(), PAGE))
    deployed.correct("pdf-figure-2", modality="pet")
    deployed.collections.add("Talk", "pdf-figure-2", "pdf-figure-1")
    deployed.ingest(write_article(tmp_path / "xml", XML, images))
    records = by_source_id(deployed)
    assert (records["2"].modality, records["1"].corrected) == ("pet", False)
    assert deployed.collections.get("Talk").records == (records["2"].id, records["1"].id)


def test_the_same_holds_through_kafka(cluster, tmp_path):
    cluster.submit(write_article(tmp_path / "xml", XML))
    cluster.submit(write_pdf(tmp_path / "a.pdf", opening(), PAGE))
    drain(cluster)
    assert {name: bool(r.image) for name, r in by_source_id(cluster).items()} == {
        "1": True,
        "2": True,
    }


def test_a_pdf_with_no_doi_is_known_by_its_captions_beside_the_jats(archive, tmp_path):
    write_pdf(write_article(tmp_path / "in", XML) / "main.pdf", opening(None), PAGE)
    shutil.make_archive(tmp_path / "package", "zip", tmp_path / "in")
    tally = archive.ingest(tmp_path / "package.zip")
    assert (tally.added, tally.missing_images) == (2, 0)


def test_a_supplements_figure_1_is_not_the_articles(archive, tmp_path):
    page = photo(60, 100, 200, 150) + text(60, 258, "Figure 1. Flow of participants.", 8)
    write_pdf(write_article(tmp_path / "in", XML) / "extra.pdf", opening(), page)
    archive.ingest(tmp_path / "in")
    assert [record.image_missing for record in archive.export()] == [True, True]


@pytest.mark.parametrize("ingests", ["xml pdf xml", "both"])
def test_jats_with_no_figures_leaves_them_to_the_pdf(archive, tmp_path, ingests):
    write_article(tmp_path / "both" / "xml", jats(""))
    write_pdf(tmp_path / "both" / "pdf" / "a.pdf", opening(), PAGE)
    for name in ingests.split():
        archive.ingest(tmp_path / "both" / name.replace("both", ""))
    assert sorted(by_source_id(archive)) == ["pdf-figure-1", "pdf-figure-2"]


@pytest.mark.parametrize("name", ["f1000-3-190", "royalsociety-PMC4632522", "springer-PMC4521097"])
def test_a_published_pdf_agrees_with_its_jats(real_data, name):
    folder = real_data / "articles" / name
    [truth] = jats_reader.read_articles(folder / "fulltext.xml", "", jats_reader.Graphics([]))
    found = Pdfs().read(folder / "fulltext.pdf", "")
    assert found.article_names[0] == truth.article_names[0]
    for item, true in zip(found.items, truth.items, strict=True):
        captions = item.description.caption, true.description.caption
        assert item.image
        assert SequenceMatcher(None, *captions, autojunk=False).ratio() > 0.98
        assert true.description.licence.startswith(item.description.licence)


def test_no_pdf_beside_clinical_files_is_read(archive, tmp_path):
    write_lesions(tmp_path / "in", [{"id": "lesion"}])
    write_pdf(tmp_path / "in" / "report.pdf", opening(), PAGE)
    archive.ingest(tmp_path / "in")
    assert [record.kind for record in archive.export()] == ["lesion"]
