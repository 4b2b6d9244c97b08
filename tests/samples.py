"""Generated inputs: pictures, manifests and JATS articles."""

import io
import json

import numpy as np
from PIL import Image, PngImagePlugin

CAPTIONS = [
    {"id": "a", "caption": "Chest CT shows a large pleural effusion.", "journal": "Thorax",
     "year": 2019, "licence": "CC BY 4.0", "modality": "ct", "age": 60.5, "sex": "female",
     "article": "PMC11", "title": "Effusions in adults", "authors": ["A. Author"]},
    {"id": "b", "caption": "Radiograph of bilateral pleural effusions.", "journal": "Thorax",
     "year": 2020, "licence": "CC BY-NC", "modality": "xray", "age": 7, "sex": "male"},
    {"id": "c", "caption": "CT: pericardial effusion, with pleural thickening.", "year": 2020,
     "journal": "Heart", "licence": "CC BY 4.0", "modality": "ct", "terms": ["Thick wall"]},
    {"id": "d", "caption": "MRI — 5 µm 𝛼 naïve Sjögren’s syndrome, liver metastases.",
     "journal": "Heart", "year": 2021, "modality": "mri"},
    {"id": "e", "caption": "<script>alert(1)</script> <b>ultrasound</b> of the liver",
     "journal": "<i>Echo</i> & \"Sound\"", "modality": "ultrasound"},
    {"id": "f", "caption": "Drained pleural effusion.", "modality": "ct", "image": "gone.png"},
]  # fmt: skip


def picture(seed, size=(96, 80)):
    """Smooth coloured blobs, different for each seed."""
    cells = np.random.default_rng(seed).integers(0, 256, (5, 6, 3), dtype=np.uint8)
    return Image.fromarray(cells).resize(size, Image.Resampling.BICUBIC)


def encoded(image, kind="PNG", **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


def write_manifest(folder, rows, name="figures.jsonl"):
    """A row with no `image` gets a generated one."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for number, row in enumerate(rows):
        if "image" not in row:
            row = row | {"image": f"{number}.jpg"}
            picture(number).save(folder / row["image"])
        lines.append(json.dumps(row) + "\n")
    (folder / name).write_text("".join(lines))
    return folder / name


def numbered_rows(count, caption="CT of the chest"):
    return [
        {"id": f"r{n}", "caption": f"{caption}, case {n}", "year": 2000 + n % 7}
        for n in range(count)
    ]


def fig(name, caption, link=None, extra=""):
    return (
        f'<fig id="{name}"><label>Figure {name}</label><caption><p>{caption}</p></caption>'
        f'<graphic xlink:href="{link or name}"/>{extra}</fig>'
    )


def jats(
    body, *, ids=(("doi", "10.1000/Example"), ("pmc", "77"), ("pmid", "55")), meta="", floats=""
):
    identifiers = "".join(f'<article-id pub-id-type="{k}">{v}</article-id>' for k, v in ids)
    return f"""<?xml version="1.0"?>
<!DOCTYPE article PUBLIC "-//NLM//DTD JATS v1.1//EN" "JATS-archivearticle1.dtd">
<article xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:mml="http://www.w3.org/1998/Math/MathML">
<front><journal-meta><journal-title-group><journal-title>Example Radiology</journal-title>
</journal-title-group></journal-meta><article-meta>{identifiers}
<title-group><article-title>A <italic>study</italic></article-title></title-group>
<contrib-group><contrib contrib-type="author"><name><surname>Author</surname>
<given-names>First</given-names></name></contrib><contrib contrib-type="editor"><name>
<surname>Editor</surname></name></contrib></contrib-group>
<pub-date pub-type="pmc-release"><year>2022</year></pub-date><pub-date><year>2021</year></pub-date>
{meta}</article-meta></front><body>{body}</body><floats-group>{floats}</floats-group></article>"""


def write_article(folder, xml, images=(), name="article.nxml"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(xml, encoding="utf-8")
    for seed, image in enumerate(images):
        (folder / image).parent.mkdir(exist_ok=True)
        picture(seed).save(folder / image)
    return folder


def by_source_id(archive):
    return {record.source_id: record for record in archive.export()}


def source_ids(results):
    return [hit.source_id for hit in results.hits]


PLANTED_NAME = "Plantedname"


def write_lesions(folder, rows):
    """Rows of one lesion, with a name in every field and path that might hold one."""
    folder.mkdir(parents=True)
    words = PngImagePlugin.PngInfo()
    words.add_text("Comment", PLANTED_NAME)
    pixels = np.random.default_rng(0).integers(0, 4096, (200, 300), dtype=np.uint16)
    Image.fromarray(pixels).save(folder / f"{PLANTED_NAME}.png", pnginfo=words)
    mask = np.zeros(pixels.shape, bool)
    mask[100:110, 120:130] = True
    Image.fromarray(mask).save(folder / "mask.png")
    shared = {
        "image": f"{PLANTED_NAME}.png", "mask": "mask.png", "patient": PLANTED_NAME, "age": 97,
        "caption": PLANTED_NAME, "report": f"Mr {PLANTED_NAME}", "series": PLANTED_NAME,
        "modality": "ct", "anatomy": "lung", "diagnosis": "hamartoma", "rescale_intercept": -1024,
    }  # fmt: skip
    return write_manifest(folder, [shared | row for row in rows])


def write_mixed(folder):
    """Rows with and without images, a loose image, and an article."""
    write_manifest(folder / "atlas", CAPTIONS)
    picture(50).save(folder / "loose.png")
    body = f'<p>See <xref rid="f1"/>.</p>{fig("f1", "Axial CT")}{fig("f2", "A graph")}'
    write_article(folder / "PMC77", jats(body), ["f1.jpg"])
    return folder
