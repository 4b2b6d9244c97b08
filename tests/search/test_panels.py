"""Panels and copies, from ingest to results."""

import httpx
import pytest
from lxml import html
from PIL import Image, ImageEnhance, ImageOps

from radsift.classifiers.errors import RadsiftError
from radsift.classifiers.modality.charts import draw_chart
from tests.processes import serving
from tests.samples import by_source_id, encoded, picture, source_ids, write_manifest

CT, MRI = "roco-ROCO_00006.jpg", "roco-ROCO_00016.jpg"
CAPTION = "A hepatic mass. (A) Coronal CT shows calcium. (B) MRI shows hepatic oedema. (C) Graph."


@pytest.fixture(scope="module")
def parts(real_data):
    scans = [Image.open(real_data / "figures" / "images" / name) for name in (CT, MRI)]
    chart = Image.fromarray(draw_chart(0, is_single=True)[1])
    return [part.convert("RGB").resize((300, 300)) for part in (*scans, chart)]


@pytest.fixture
def manifest(parts, tmp_path):
    sheet = Image.new("RGB", (940, 300), "white")
    for number, part in enumerate(parts):
        sheet.paste(part, (320 * number, 0))
    sheet.save(tmp_path / "three.jpg")
    parts[1].save(tmp_path / "alone.png")
    rows = [
        {"id": "three", "image": "three.jpg", "caption": CAPTION},
        {"id": "alone", "image": "alone.png", "caption": "MRI of the head."},
    ]
    return write_manifest(tmp_path, rows)


def marked(results):
    [hit] = [hit for hit in results.hits if hit.source_id == "three"]
    return [hit.panels[index].label for index in hit.matched_panels]


def test_a_figure_is_found_once_by_any_panel_and_that_panel_is_marked(deployed, manifest, parts):
    deployed.ingest(manifest)
    figure = by_source_id(deployed)["three"]
    assert [(p.label, p.modality, p.caption) for p in figure.panels] == [
        ("A", "ct", "Coronal CT shows calcium."),
        ("B", "mri", "MRI shows hepatic oedema."),
        ("C", "graphic", "Graph."),
    ]
    everything = deployed.search()
    assert (everything.total, everything.facets["modality"]) == (
        2,
        {"mri": 2, "ct": 1, "graphic": 1},
    )
    assert marked(everything) == marked(deployed.search("hepatic")) == []
    assert marked(deployed.search("oedema")) == marked(deployed.search(modality="mri")) == ["B"]
    assert marked(deployed.search(modality=["ct", "graphic"])) == ["A", "C"]
    assert deployed.search(modality=["ct", "graphic"]).total == 1

    by_image = deployed.search(like=encoded(parts[0]))
    assert (source_ids(by_image), marked(by_image)) == (["three", "alone"], ["A"])
    assert marked(deployed.search(like=encoded(parts[0]), modality="mri")) == ["B"]
    assert deployed.search(like="three", panel="b").hits[0].score > 0.9
    assert deployed.search(like="three", panel="C").hits[0].score < 0.5
    with pytest.raises(RadsiftError, match="no panel 'D': its panels are A, B, C"):
        deployed.search(like="three", panel="D")


def test_a_correction_outranks_the_panels_and_a_new_caption_moves_their_words(archive, manifest):
    archive.ingest(manifest)
    manifest.write_text(manifest.read_text().replace("oedema", "a cyst"))
    assert archive.ingest(manifest).updated == 1
    assert marked(archive.search("cyst")) == ["B"]
    archive.correct("three", modality="photo")
    assert archive.search().facets["modality"] == {"mri": 1, "photo": 1}


def test_copies_fold_and_every_page_size_shows_each_figure_once(deployed, tmp_path):
    original = picture(0, (400, 320))
    copies = [
        original.resize((250, 200)),
        ImageOps.expand(original, 20, "white"),
        ImageEnhance.Brightness(original).enhance(0.9),
    ]
    rows = [{"id": f"other{n}", "caption": "A lesion"} for n in range(4)]
    for number, copy in enumerate(copies):
        copy.save(tmp_path / f"copy{number}.jpg", quality=60)
        rows.append({"id": f"copy{number}", "image": f"copy{number}.jpg", "year": 2020})
    original.save(tmp_path / "original.png")
    rows[0] = {"id": "original", "image": "original.png"}
    deployed.ingest(write_manifest(tmp_path, rows))

    for example in (None, encoded(original)):
        whole = deployed.search(like=example)
        assert (whole.total, whole.facets["year"]) == (7, {"2020": 3})
        assert sorted(len(hit.copies) for hit in whole.hits) == [0, 0, 0, 3]
        pages = [deployed.search(like=example, limit=3, offset=offset) for offset in (0, 3)]
        assert [page.has_more for page in pages] == [True, False]
        assert pages[0].hits + pages[1].hits == whole.hits
    assert len(deployed.search(fold=False).hits) == 7
    assert [len(hit.copies) for hit in deployed.search(year=2020).hits] == [2]


def test_the_page_outlines_the_matching_panel_and_lists_them_all(archive, manifest):
    archive.ingest(manifest)
    with serving("serve", "--data", archive.folder) as at, httpx.Client(base_url=at) as client:
        page = html.fromstring(client.get("/?q=oedema").text)
        [outline], [link] = page.xpath("//svg/rect"), page.xpath("//li[@class='card']/a/@href")
        assert float(outline.get("x")) == pytest.approx(320 / 300 * 1000, abs=60)
        assert link.endswith("#panel-2")
        page = html.fromstring(client.get(link).text)
        assert page.xpath("//rect/@id") == ["panel-1", "panel-2", "panel-3"]
        similar = page.xpath("//table[@class='panels']//a[.='Similar']/@href")
        assert "Most like panel C" in client.get(similar[2]).text
