import io

import pytest
from PIL import Image

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.pdf.companions import NotAnArticleError, Pdfs
from tests.pdfs import box, opening, photo, prose, text, write_pdf

LONG = "Axial CT of the liver shows a cyst with a thin wall, which is unchanged after one year of follow"
ONE, TWO = "Figure 1. Axial CT.", "Figure 2. Sagittal MRI."

# Each layout's pages, and its figures' captions, widths and heights.
LAYOUTS = {
    "below, in two columns": (
        [photo(60, 100, 200, 150) + text(60, 258, ONE, 8) + prose(60, 290)
         + photo(290, 100, 180, 150) + text(290, 258, TWO, 8) + prose(290, 290)],
        [("Axial CT.", 200, 150), ("Sagittal MRI.", 180, 150)],
    ),
    "above, one under another": (
        [text(60, 100, ONE, 8) + photo(60, 120, 200, 150) + text(60, 278, TWO, 8) + photo(60, 298, 300, 100)],
        [("Axial CT.", 200, 150), ("Sagittal MRI.", 300, 100)],
    ),
    "at the side of several pictures": (
        [prose(60, 90, 4, 100) + text(60, 200, f"Fig. 1 {LONG}", 8, 30) + photo(190, 200, 300, 100) + photo(190, 310, 300, 100)],
        [(LONG, 300, 210)],
    ),
    "running on in a second column": (
        [photo(60, 100, 420, 200) + text(60, 310, f"Fig. 1 | {LONG}", 8, 58) + text(265, 310, LONG, 8, 58)],
        [(f"{LONG} {LONG}", 420, 200)],
    ),
    "under a label of its own, in a frame": (
        [box(60, 100, 300, 250) + photo(70, 110, 280, 190) + text(70, 308, "FIGURE 1", 7) + text(70, 320, LONG, 8, 70)],
        [(LONG, 300, 206)],
    ),
    "a chart with its axis title, under a table": (
        [text(60, 80, "Table 1. Sizes.", 8) + box(60, 95, 200, 40) + box(80, 220, 180, 100) + box(100, 260, 20, 60, "f")
         + text(150, 324, "Months", 7) + text(60, 345, ONE, 8)],
        [("Axial CT.", 180, 111)],
    ),
    "a chart far above the keys of its legend": (
        [box(80, 100, 180, 100) + box(80, 270, 5, 5, "f") + text(90, 268, "Treated", 7) + text(60, 290, ONE, 8)],
        [("Axial CT.", 180, 176)],
    ),
    "a clipped image": (
        ["q " + box(60, 100, 200, 100, "W n") + photo(0, 0, 600, 800) + "Q " + text(60, 208, ONE, 8)],
        [("Axial CT.", 200, 100)],
    ),
    "on its side": (
        ["0 1 -1 0 800 0 cm " + photo(100, 300, 400, 200) + text(100, 510, ONE, 8)],
        [("Axial CT.", 400, 200)],
    ),
    "on the next page": (
        [photo(60, 100, 450, 600), text(60, 90, ONE, 8) + prose(60, 130)],
        [("Axial CT.", 450, 600)],
    ),
    "continued": (
        [photo(60, 100, 200, 150) + text(60, 258, ONE, 8), photo(60, 100, 300, 150) + text(60, 258, "Figure 1 (continued). Later.", 8)],
        [("Axial CT. Later.", 200, 150), ("Axial CT. Later.", 300, 150)],
    ),
    "sentences that start like captions": (
        [photo(60, 100, 200, 150) + text(60, 260, "Figure 3 shows how the cysts grew over the years.")
         + text(60, 300, "The largest of all these many cysts is to be seen in Fig. 4. It was drained at last.")],
        [],
    ),
}  # fmt: skip


def read(path):
    return Pdfs().read(path, str(path))


@pytest.mark.parametrize(("pages", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_caption_finds_its_picture(tmp_path, pages, expected):
    items = getattr(read(write_pdf(tmp_path / "a.pdf", opening(), *pages)), "items", ())
    assert [item.description.caption for item in items] == [caption for caption, *_ in expected]
    for item, (_, *size_pt) in zip(items, expected, strict=True):
        size_px = Image.open(io.BytesIO(item.image)).size
        assert [side / (200 / 72) for side in size_px] == pytest.approx(size_pt, abs=6)


def test_the_first_page_gives_the_title_the_doi_and_the_licence(tmp_path):
    page = photo(60, 100, 200, 150) + text(60, 258, ONE, 8)
    broken = opening(None) + text(60, 600, "https://doi.org/10.1371/journal. pone.0123456", 8, 35)
    [item] = read(write_pdf(tmp_path / "a.pdf", broken, page)).items
    assert item.description.title == "Cysts of the liver seen by three methods"
    assert item.description.doi == "10.1371/journal.pone.0123456"
    assert (item.description.label, item.description.licence) == ("Figure 1", "CC BY-NC 4.0")


@pytest.mark.parametrize(
    "heading",
    [
        "Patient name: Plantedname",
        "MRN: 1 doi:10.1000/guide1",
        "Notes",
        "Supplementary material for doi:10.1000/a1",
    ],
)
def test_a_report_or_a_supplement_is_no_article_though_it_has_a_figure(tmp_path, heading):
    page = text(60, 60, heading) + photo(60, 100, 200, 150) + text(60, 258, ONE, 8) + prose(60, 300)
    with pytest.raises(NotAnArticleError):
        read(write_pdf(tmp_path / "a.pdf", page))


def test_a_pdf_that_cannot_be_read_says_why(tmp_path):
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <{'11' * 32}> /U <{'22' * 32}> >>"
    (tmp_path / "damaged.pdf").write_bytes(b"%PDF-1.4\n1 0 obj <<")
    causes = {
        tmp_path / "damaged.pdf": "damaged",
        write_pdf(tmp_path / "locked.pdf", opening(), trailer=lock): "encrypted",
        write_pdf(tmp_path / "scan.pdf", photo(0, 0, 600, 800)): "scanned",
        write_pdf(tmp_path / "long.pdf", *[""] * 501): "more than 500 pages",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read(path)
