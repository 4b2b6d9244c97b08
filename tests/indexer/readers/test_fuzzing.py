"""Damaged files give records or failures that can be stored, and never end a reading."""

import gzip
import json
import os
import plistlib
import random
import re
import tarfile
import zipfile
from contextlib import suppress

import nrrd
import numpy as np
import pytest
from PIL import Image

from radsift.classifiers.errors import InputError
from radsift.indexer.readers.walk import Walk
from radsift.indexer.stream.messages import decode
from radsift.indexer.vocabularies.files import read_vocabulary
from tests import studies
from tests.samples import CAPTIONS, encoded, fig, jats, picture, write_manifest
from tests.studies import Read, aim_code, aim_markup, box, corners

ROUNDS = int(os.environ.get("RADSIFT_TEST_FUZZ_ROUNDS", "25"))
ODD = [
    "", " ", "0", "-1", "1e999", "1e308", "1e-320", "nan", "9" * 400, "²", "x" * 3_000, "../a",
    "\0", "\n", "\r", '"', "'", ",", ";", "\\", "\\ud800", "\\u0000", "&x;", "&#0;", "<", "<p/>",
    "[", "[]", "{}", "null", "true", "[" * 2_000, "-", "é𝛼",
]  # fmt: skip
TOKEN = re.compile(rb'"[^"\n]*"|[\w.]+|.', re.DOTALL)
LESION = {
    "id": "a", "image": "a.png", "mask": "mask.png", "patient": "p", "series": "s", "slice": 1,
    "segment": 1, "spacing_mm": [0.5, 0.5], "rescale_intercept": -1024, "modality": "ct",
    "anatomy": "lung", "terms": ["round"], "diagnosis": "hamartoma", "age": 50, "sex": "f",
}  # fmt: skip
FIGURE = CAPTIONS[0] | {"image": "a.png", "url": "example.org/a", "retracted": False}
SQUARE_XY = [(5, 5), (15, 5), (15, 15), (5, 15)]


def mutants(sample):
    """Words are swapped for odd ones, which keeps the syntax; or bytes are changed or cut."""
    chance = random.Random(0)
    for _ in range(ROUNDS):
        tokens = TOKEN.findall(sample)
        words = [at for at, token in enumerate(tokens) if len(token) > 1 or token.isalnum()]
        for at in chance.sample(words, chance.randint(1, 2)):
            odd = chance.choice(ODD).encode()
            is_quoted = tokens[at].startswith(b'"') and chance.random() < 0.8
            tokens[at] = b'"%s"' % odd if is_quoted else odd
        changed = bytearray(sample)
        changed[chance.randrange(len(sample))] = chance.choice([0, 1, 127, 128, 255])
        is_text = sample.isascii() and b"\0" not in sample
        kinds = [b"".join(tokens), bytes(changed), sample[: chance.randrange(len(sample))]]
        yield chance.choices(kinds, [8, 1, 1] if is_text else [1, 8, 1])[0]


def table(row):
    return f"{','.join(row)}\n{','.join(json.dumps(str(cell)) for cell in row.values())}\n"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    studies.write_ct(folder, [0, 1])
    picture(0, studies.SHAPE[::-1]).save(folder / "a.png")
    mask = box(5, 5, 15, 15)
    (folder / "mask.png").write_bytes(encoded(Image.fromarray(mask)))
    region = {
        "Type": 11, "Name": "mass", "Point_px": list(map(str, SQUARE_XY)),
        "SeriesInstanceUID": studies.SERIES, "SOPInstanceUID": f"{studies.SERIES}.1",
    }  # fmt: skip
    body = f'<p>A mass (AM) <xref rid="f1"/></p><fig-group>{fig("f1", "CT &amp; AM")}</fig-group>'
    texts = {
        "figures.csv": table(FIGURE), "figures.jsonl": json.dumps(FIGURE),
        "lesions.csv": table(LESION), "lesions.jsonl": json.dumps(LESION),
        "article.nxml": jats(body), "osirix.xml": plistlib.dumps({"Images": [{"ROIs": [region]}]}).decode(),
    }  # fmt: skip
    for name, text in texts.items():
        (folder / name).write_text(text)
    finding = f"<ImagingObservationEntity>{aim_code('round')}</ImagingObservationEntity>"
    studies.write_aim(folder / "aim.xml", aim_markup("Polyline", SQUARE_XY) + finding)
    studies.write_rtstruct(folder / "rtstruct.dcm", {"mass": [(1, corners(5, 5, 15, 15))]})
    studies.write_seg(folder / "seg.dcm", [(1, mask, studies.at_mm(1))])
    studies.write_nifti(folder / "mask.nii", [mask[:8, :8]] * 2)
    header = {"space directions": np.eye(3), "space": "left-posterior-superior", "encoding": "raw"}
    nrrd.write(str(folder / "ct.nrrd"), studies.hu(0)[:6, :6, None], header)
    # Its comments hold the time.
    (folder / "ct.nrrd").write_bytes(
        re.sub(rb"(?m)^# .*\n", b"", (folder / "ct.nrrd").read_bytes())
    )
    row, member = b"image,caption\na.png,CT\n", tarfile.TarInfo("m.csv")
    with zipfile.ZipFile(folder / "package.zip", "w") as package:
        package.writestr(zipfile.ZipInfo("a/m.csv"), row, zipfile.ZIP_DEFLATED)
    member.size = len(row)
    (folder / "package.tgz").write_bytes(
        gzip.compress(member.tobuf() + row.ljust(2048, b"\0"), mtime=0)
    )
    return folder


@pytest.mark.parametrize(
    "name",
    [
        "figures.csv", "figures.jsonl", "lesions.csv", "lesions.jsonl", "article.nxml", "aim.xml",
        "osirix.xml", "rtstruct.dcm", "seg.dcm", "mask.nii", "ct.nrrd", "package.zip", "package.tgz",
    ],
)  # fmt: skip
def test_a_damaged_file_never_ends_a_reading(archive, samples, name):
    file, slices = samples / name, list(samples.glob(f"{studies.SERIES}.*"))
    sample, beside = file.read_bytes(), slices * name.endswith((".xml", ".dcm", ".nii"))
    failed = []
    for data in (sample, *mutants(sample)):
        file.write_bytes(data)
        read = Read.of(Walk(archive.folder, archive.pseudonyms), [file, *beside])
        for made in (*read.failures, *read.descriptions):
            assert type(made).model_validate_json(made.model_dump_json()) == made
        failed.append(bool(read.failures))
    assert not failed[0]
    assert any(failed)


def test_no_cell_of_a_manifest_ends_an_ingest(archive, samples):
    cells = [
        *ODD,
        "\ud800",
        "\ud800/a",
        1e308,
        1e-320,
        -1e308,
        10**30,
        [[1]],
        {"a": 1},
        [1e3, 1e-4],
    ]
    changes = [(row, {name: cell}) for row in (FIGURE, LESION) for name in row for cell in cells]
    changes = random.Random(0).sample(changes, min(4 * ROUNDS, len(changes)))
    changes += [
        (LESION, {name: value})
        for name in ("spacing_mm", "rescale_intercept")
        for value in (1e-4, 1e3, 1e5, -1e5, 1e30)
    ]
    changes += [(LESION, {"id": "x" * 3_000}), (FIGURE, {"image": "\ud800/a"})]
    Image.new("F", studies.SHAPE[::-1], 1e30).save(samples / "huge.tif")
    changes.append((LESION, {"image": "huge.tif"}))
    rows = [
        row | {"id": number, "image": "a.png"} | change
        for number, (row, change) in enumerate(changes)
    ]
    tally = archive.ingest(write_manifest(samples, rows, "cells.jsonl"), processes=1)
    assert tally.added + tally.failed == len(rows)
    assert len(list(archive.export())) == tally.added > 0


@pytest.mark.parametrize(
    "sample",
    [
        '[Term]\nid: A:1\nname: cyst\nsynonym: "sac" EXACT []\nis_a: A:0\nrelationship: part_of A:2\n',
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Class r:about="a">'
        '<label xml:lang="en">cyst</label><subClassOf r:resource="b"/></Class></r:RDF>',
        "<Set><DescriptorRecord><DescriptorUI>D1</DescriptorUI><DescriptorName><String>Cyst"
        "</String></DescriptorName></DescriptorRecord></Set>",
        "*NEWRECORD\nMH = Cyst\nENTRY = Sac|NRW\nMN = C04.1\n",
        "Cyst;C04\nSac;C04.1\n",
        'id,name,synonyms,parent\n1,cyst,"sac|bleb",2\n',
    ],
    ids=["obo", "owl", "mesh-xml", "mesh-ascii", "mesh-trees", "table"],
)
def test_a_damaged_vocabulary_is_read_or_refused(tmp_path, sample):
    (file := tmp_path / "terms").write_text(sample)
    assert read_vocabulary(file)
    for data in mutants(sample.encode()):
        file.write_bytes(data)
        with suppress(InputError):
            assert all(term.names for term in read_vocabulary(file).values())


@pytest.mark.parametrize(
    "fields",
    [
        {"type": "delete", "source": "atlas", "source_id": "a"},
        {
            "type": "figures", "article": {"names": ["PMC1"], "edition": 2},
            "figures": [{"source_id": "a", "caption": "CT", "age": 5, "image": {"path": "a.png"}}],
        },
    ],
    ids=["delete", "figures"],
)  # fmt: skip
def test_a_damaged_message_is_read_or_refused(library, samples, fields):
    sample = json.dumps({"format": 1, "version": 10**15} | fields).encode()
    assert decode(sample, "topic", [samples], library.store).key
    for data in mutants(sample):
        with suppress(InputError):
            assert decode(data, "topic", [samples], library.store).key
