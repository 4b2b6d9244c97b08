"""The limits of docs/limits.md, met by a real command whose memory and processor time are capped."""

import gzip
import io
import plistlib
import struct
import tarfile
import zipfile
import zlib
from contextlib import suppress

import nibabel
import numpy as np
import pytest
from PIL import Image
from pydicom import dcmread, uid

from radsift.api import open_archive
from radsift.classifiers.errors import InputError
from radsift.indexer.readers.clinical.aim import read_aim
from radsift.indexer.readers.clinical.osirix import read_osirix
from radsift.indexer.readers.clinical.shapes import Shape, filled
from radsift.indexer.readers.jats import Graphics, read_articles
from radsift.indexer.vocabularies.files import read_vocabulary
from tests.processes import RADSIFT, radsift
from tests.samples import encoded, fig, jats, picture, write_manifest
from tests.studies import corners, write_aim, write_ct, write_rtstruct

# 1.5 GiB and a minute. Unchecked, the compressed bombs would need more memory than that.
CAPPED = 'ulimit -d 1572864 && ulimit -t 60 && exec "$@"'
GZIP_START = gzip.compress(b"", mtime=0)[:10]


def deflated_zeros(mebibytes):
    deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    block = deflater.compress(bytes(1 << 20)) + deflater.flush(zlib.Z_FULL_FLUSH)
    return block * mebibytes + deflater.flush()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as package:
        for name, content in members.items():
            package.writestr(name, content)
    return data.getvalue()


def claiming(mebibytes):
    """A zip whose index gives that size for its member."""
    data = bytearray(zipped({"zeros.bin": bytes(10_000)}))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, mebibytes << 20)
    return bytes(data)


def tar_header(kind, size=0):
    entry = tarfile.TarInfo("a")
    entry.type, entry.size = kind, size
    return entry.tobuf(tarfile.GNU_FORMAT)


def nifti(shape):
    header = nibabel.Nifti1Image(np.zeros((2, 2, 2), np.int16), np.eye(4)).header
    header.set_data_shape(shape)
    return gzip.compress(header.binaryblock + bytes(100))


def nrrd(sizes, encoding, more=""):
    fields = f"type: uchar\ndimension: 3\nsizes: {sizes}\nencoding: {encoding}\n{more}"
    return f"NRRD0004\n{fields}\n".encode()


def deflated_dicom(folder):
    dataset = dcmread(next(write_ct(folder, [0]).iterdir()))
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(data := io.BytesIO())
    return data.getvalue()


def past_the_limits(folder):
    """A file's name, its bytes or else its size, and the cause that it is refused for."""
    bitmap = bytearray(encoded(picture(0), "BMP"))
    struct.pack_into("<ii", bitmap, 18, 10_000, 8_001)
    dicom = deflated_dicom(folder / "ct")
    dicom_start = dicom[: 144 + struct.unpack_from("<I", dicom, 140)[0]]
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    cited = f'<p>{"word " * 19_000}<xref rid="f"/></p>'
    long_name = gzip.compress(tar_header(tarfile.GNUTYPE_LONGNAME, 2_000 << 20))
    yield from [
        ("a.bmp", bitmap, "80,000,000 pixels"),
        ("a.png", 257 << 20, "larger than 256 MiB"),
        ("a.pdf", 257 << 20, "larger than 256 MiB"),
        ("a.xml", 101 << 20, "larger than 100 MiB"),
        ("a.xml", b"<a>" + b"<a/>" * 5_000_000, "5,000,000 tags"),
        ("a.xml", b"<a>" * 257 + b"</a>" * 257, "Excessive depth"),
        ("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{laughs}]><a>&e10;</a>'.encode(), "entity"),
        ("a.xml", jats("<fig/>" * 2_001).encode(), "2,000 figures"),
        ("a.xml", jats(cited + fig("f", "CT") * 2_000).encode(), "10,000,000 characters"),
        ("a.csv", b"image,caption\na," + b"x" * (1 << 20), "1,048,576 characters"),
        ("a.csv", b"image,caption\na," + b"x" * 100_001, "100000 characters"),
        ("a.zip", claiming(257), "200 times"),
        ("a.zip", zipped({f"{n}.zip": claiming(100) for n in range(3)}), "200 times"),
        ("a.zip", zipped({"a/" * 101 + "a.png": b""}), "100 deep"),
        ("a.zip", zipped({"a.png": b""}, zipfile.ZIP_BZIP2), "bzip2"),
        ("a.tgz", long_name + GZIP_START + deflated_zeros(2_000), "header in the package is over 1 MiB"),
        ("a.tgz", gzip.compress(tar_header(tarfile.DIRTYPE) * 70_000), "200 times"),
        ("a.dcm", 5 << 30, "larger than 4 GiB"),
        ("a.dcm", dicom_start + deflated_zeros(2_000), "inflates to over 512 MiB"),
        ("a.nii.gz", nifti((1024, 1024, 1025)), "more than 2 GiB"),
        ("a.nii.gz", nifti((1024, 1024, 1024)), "NIfTI file is damaged"),
        ("a.nrrd", nrrd("2 2 2", "gzip") + GZIP_START + deflated_zeros(2_000), "NRRD file is damaged"),
        ("a.nrrd", nrrd("2 2 100001", "raw") + bytes(400_004), "100,000 slices"),
        ("a.nrrd", nrrd("2 2 2", "raw", f"line skip: {10**12}\n"), "another file or place"),
        ("a.zip", zipped({"a.nrrd": nrrd("2 2 2", "raw", f"data file: {folder}/0/a.bmp\n")}), "another file"),
    ]  # fmt: skip


def capped_ingest(data, *paths, status):
    options = "--data", data, "--processes", 1
    done = radsift("-c", CAPPED, "sh", RADSIFT, "ingest", *paths, *options, program="sh")
    assert done.returncode == status, done.stderr
    return open_archive(data)


def test_input_past_the_limits_is_refused_by_its_cause(tmp_path):
    files, causes = [], []
    for number, (name, content, cause) in enumerate(past_the_limits(tmp_path)):
        (file := tmp_path / str(number) / name).parent.mkdir()
        with file.open("wb") as opened:
            opened.truncate(content) if isinstance(content, int) else opened.write(content)
        files.append(file)
        causes.append(cause)
    with capped_ingest(tmp_path / "data", *files, status=2) as archive:
        given = [failure.cause for failure in archive.failures()]
    for cause in causes:
        found = [text for text in given if cause in text]
        assert found, (cause, given)
        given.remove(found[0])
    assert not given


def test_input_at_the_limits_is_read(tmp_path):
    pieces = "no mass. ", "(a) CT, ", "AB (a b) ", "5-year-old ", "a"
    rows = [{"caption": (piece * 100_000)[:100_000]} for piece in pieces]
    folder = write_manifest(tmp_path / "figures", rows).parent
    Image.new("L", (10_000, 8_000)).save(folder / "large.jpg")
    (folder / "deep.zip").write_bytes(zipped({"a/" * 99 + "a.png": encoded(picture(9))}))
    formula = f"<tex-math>{'x' * 99_000}</tex-math>"
    (article := tmp_path / "a.xml").write_text(jats(fig("f", formula) + "<fig/>" * 1_999))
    (study := tmp_path / "study").mkdir()
    (study / "a.dcm").write_bytes(deflated_dicom(tmp_path / "ct"))
    turn = np.linspace(0, 2 * np.pi, 2_000)
    write_rtstruct(study / "b.dcm", {"mass": [(0, 20 + 9 * np.c_[np.sin(turn), np.cos(turn)])]})
    with capped_ingest(tmp_path / "data", folder, article, study, status=0) as archive:
        assert not archive.failures()
        assert len(list(archive.export())) == len(rows) + 2 + 2_000 + 1


@pytest.mark.parametrize(("count", "side", "cause"), [(5_001, 1, "5,000"), (21, 64, "20 times")])
def test_a_slice_holds_only_so_many_contours(count, side, cause):
    shapes = [Shape(corners(0, 0, side, side))] * count
    assert filled(shapes[1:], (64, 64)).sum() == side**2
    with pytest.raises(InputError, match=cause):
        filled(shapes, (64, 64))


@pytest.mark.parametrize(("size", "cause"), [(2 << 20, "a line is longer"), (2 << 30, "1 GiB")])
def test_a_vocabulary_has_limits_of_size(tmp_path, size, cause):
    with (tmp_path / "terms.obo").open("wb") as file:
        file.write(b"[Term]\n")
        file.truncate(size)
    with pytest.raises(InputError, match=cause):
        read_vocabulary(tmp_path / "terms.obo")


def xml_readers(folder):
    """Each with a file that has WORD where the reader takes a name from."""
    region = {
        "Type": 11, "Name": "WORD", "Point_px": [], "SeriesInstanceUID": "1", "SOPInstanceUID": "1",
    }  # fmt: skip
    osirix = plistlib.dumps({"Images": [{"ROIs": [region]}]}).decode()
    article = jats(fig("f", "WORD"))
    rdf = 'xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
    name = "<DescriptorName><String>a WORD</String></DescriptorName>"
    return [
        (lambda file: read_articles(file, "", Graphics([])), article[article.index("<article") :]),
        (read_aim, write_aim(folder / "aim.xml", "", name="WORD").read_text()),
        (read_osirix, osirix[osirix.index("<plist") :]),
        (read_vocabulary, f'<r:RDF {rdf}><Class r:about="a"><label>a WORD</label></Class></r:RDF>'),
        (read_vocabulary, f"<Set><DescriptorRecord>{name}</DescriptorRecord></Set>"),
    ]


@pytest.mark.parametrize(
    "doctype",
    ['[<!ENTITY x SYSTEM "{0}.txt">]', 'SYSTEM "{0}.dtd"', '[<!ENTITY % p SYSTEM "{0}.dtd">%p;]'],
    ids=["entity", "dtd", "parameter"],
)
def test_no_xml_reader_reads_a_file_that_the_xml_names(tmp_path, doctype):
    (tmp_path / "private.txt").write_text("planted")
    (tmp_path / "private.dtd").write_text('<!ENTITY x "planted">')
    start = f"<!DOCTYPE a {doctype.format((tmp_path / 'private').as_uri())}>"
    for read, xml in xml_readers(tmp_path):
        (file := tmp_path / "a.xml").write_text(xml)
        assert "WORD" in repr(read(file))
        file.write_text(start + xml.replace("WORD", "&x;"))
        with suppress(InputError):
            assert "planted" not in repr(read(file))
