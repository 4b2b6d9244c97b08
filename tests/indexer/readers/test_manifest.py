import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.indexer.readers.manifest import describe_row
from radsift.indexer.readers.tables import read_rows
from tests.samples import by_source_id, picture, write_manifest

CLEAN = 'id,image,caption,year,age,sex,modality,licence\n1,img/a.png,"Cyst, µ; large",2019,4.5,female,xray,CC BY\n'


def described(path):
    return [describe_row(row) for row in read_rows(path)]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Figures of 2019\n\n" + CLEAN + ",,,\n\n",
        'sep=;\nID;Image ;Caption;Year;Age;Sex;Modality;License\n1;img\\a.png;"Cyst, µ; large";01.02.2019;4,5;F;X-ray;cc-by\n',
        "id\timage\tcaption\tyear\tage\tgender\tmodality\tlicence\turl\n1\timg/a.png\tCyst, µ; large\t2019.0\t54 months\tFEMALE\tRadiograph\tCC BY\tN/A\n",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "clean.csv").write_bytes(CLEAN.encode())
    (tmp_path / "saved.CSV").write_bytes(saved.encode())
    assert described(tmp_path / "saved.CSV") == described(tmp_path / "clean.csv")


@given(
    st.text(
        st.characters(exclude_categories=["Cs", "Cc"], include_characters='\n\t",;'), max_size=40
    ),
    st.sampled_from(",;\t"),
)
def test_any_caption_survives_a_spreadsheet(tmp_path_factory, caption, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["image", "caption"], ["a.png", caption]])
    file = tmp_path_factory.getbasetemp() / "any.csv"
    file.write_bytes(text.getvalue().encode())
    assert [d.caption for d in described(file)] == [caption.strip()]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"year": "1/2/19"}, "year '1/2/19'"),
        ({"modality": "sonar"}, "modality 'sonar'"),
        ({"url": "javascript:alert(1)"}, "http"),
        ({"caption": ["a"]}, "caption must be text"),
        ({"caption": "x" * 100_001}, "at most 100000"),
        ({"caption": "\ud800"}, "half a character"),
        ({"id": "good"}, "already used"),
        ({"image": "absent.png"}, "absent.png is missing"),
        ({"image": "figures.jsonl"}, "not an image"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_on(archive, tmp_path, row, cause):
    tally = archive.ingest(
        write_manifest(tmp_path / "in", [{"id": "good", "age": float("nan")}, row, {"id": "last"}])
    )
    [failure] = archive.failures()
    assert (tally.failed, failure.part, set(by_source_id(archive))) == (
        1,
        "line 2",
        {"good", "last"},
    )
    assert cause in failure.cause


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.csv", "image,caption\na.png,Sjögren\n".encode("cp1252"), "UTF-8"),
        ("m.csv", "image,caption\na.png,x\n".encode("utf-16"), "UTF-8"),
        ("m.csv", b"image,caption\na.png,left, right\n", "more cells than columns"),
        ("m.csv", b'image,caption\na.png,"open\nb.png,x\n', "quotation mark"),
        ("m.csv", b"file,caption\na.png,x\n", "no column is named `image`"),
        ("m.jsonl", b'{"image": "a.png"\n', "not valid JSON"),
        ("m.jsonl", b'[{"image": "a.png"}]', "one object on each line"),
    ],
)
def test_an_ambiguous_file_names_its_cause(archive, tmp_path, name, content, cause):
    picture(0).save(tmp_path / "a.png")
    (tmp_path / name).write_bytes(content)
    assert archive.ingest(tmp_path / name).added == 0
    assert cause in archive.failures()[0].cause


def test_reference_columns_are_never_read(archive, tmp_path):
    row = {"caption": "Axial CT", "reference_modality": "pet", "reference_terms": ["round"]}
    archive.ingest(write_manifest(tmp_path / "in", [row]))
    [record] = archive.export()
    assert (record.modality_origin, record.terms, record.given_modality) == ("predicted", (), None)


def test_a_given_modality_outranks_the_prediction_and_says_so(archive, tmp_path):
    archive.ingest(write_manifest(tmp_path / "in", [{"caption": "Axial CT", "modality": "PET"}]))
    [record] = archive.export()
    assert (record.modality, record.modality_origin) == ("pet", "given")
    assert record.modality_votes["rules"] == "ct"


def test_a_row_can_say_that_its_article_is_retracted(archive, tmp_path):
    cells = {"a": "TRUE", "b": "yes", "c": "0", "d": "", "e": "perhaps"}
    rows = "".join(f"{name},CT,{cell}\n" for name, cell in cells.items())
    (tmp_path / "m.csv").write_text(f"image,caption,Retracted\n{rows}")
    assert archive.ingest(tmp_path / "m.csv").failed == 1
    found = {record.source_id: record.retracted for record in archive.export()}
    assert found == {"a": True, "b": True, "c": False, "d": False}


@pytest.mark.parametrize("pmid", ["31234567.0", "31,234,567", "31.234.567", "31\xa0234\xa0567"])
def test_numbers_and_accents_are_read_however_they_were_saved(tmp_path, pmid):
    (file := tmp_path / "m.csv").write_text(f"id;image;caption;pmid\n7.0;a;nai\u0308ve;{pmid}\n")
    [read] = map(describe_row, read_rows(file))
    assert (read.source_id, read.caption, read.pmid) == ("7", "na\xefve", "31234567")
