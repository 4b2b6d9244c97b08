"""A name is planted wherever one could be, and looked for wherever anything is kept or said."""

import shutil
import warnings

import httpx
import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from radsift.api.cli import app
from radsift.api.web.server import create_app
from tests.clusters import drain, url_of
from tests.samples import PLANTED_NAME as NAME
from tests.samples import picture, write_lesions
from tests.studies import (
    SERIES,
    aim_code,
    aim_markup,
    at_mm,
    box,
    corners,
    hu,
    write_aim,
    write_ct,
    write_nifti,
    write_rtstruct,
    write_seg,
)  # fmt: skip
from tests.topics import topic_messages

LESIONS, SCANS, FAILURES = 6, 1, 8


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    top = tmp_path_factory.mktemp("planted") / NAME
    free = (
        "StudyDescription",
        "SeriesDescription",
        "InstitutionName",
        "ImageComments",
        "PatientID",
    )
    header = dict.fromkeys(free, NAME) | {"PatientName": f"{NAME}^Jo"}
    write_ct(top / f"{NAME} ct", **header)
    with warnings.catch_warnings(action="ignore"):
        write_ct(
            top / "odd", [0], "5.5", SeriesInstanceUID=NAME, BodyPartExamined=NAME, PatientAge=NAME
        )
    write_seg(
        top / f"{NAME}.dcm", [(1, box(2, 2, 9, 9), at_mm(1))], [f"{NAME} cyst", NAME], **header
    )
    write_rtstruct(top / "rs", {f"GTV_{NAME}": [(1, corners(2, 2, 8, 8))]}, **header)
    coded = "".join(
        f"<{tag}>{aim_code(f'{NAME} cyst')}</{tag}>"
        for tag in ("InferenceEntity", "ImagingObservationEntity", "ImagingPhysicalEntity")
    )
    write_aim(top / f"{NAME}.xml", coded + aim_markup("Circle", [(9, 9), (9, 14)]), NAME, NAME)
    write_aim(top / f"{NAME} cut.xml", f"<{NAME}>")
    write_nifti(top / "packed" / NAME / f"{NAME}_liver.nii.gz", [hu(0), hu(1)])
    write_nifti(top / "packed" / NAME / f"{NAME}_liver_mask.nii.gz", [box(2, 2, 9, 9)] * 2)
    (top / "packed" / NAME / f"{NAME}.dcm").write_bytes(b"\0" * 128 + b"DICM" + NAME.encode())
    shutil.make_archive(top / NAME, "zip", top / "packed")
    shutil.rmtree(top / "packed")
    (top / f"{NAME} cut.zip").write_bytes((top / f"{NAME}.zip").read_bytes()[:-99])
    rows = [
        {"diagnosis": f"hamartoma (Mr {NAME})", "anatomy": NAME, "terms": [NAME]},
        {"id": "2", "patient": "p2", "diagnosis": NAME},
        {"id": "3", "sex": NAME},
        {"id": "4", "mask": f"{NAME} gone.png"},
    ]
    with write_lesions(top / "rows", rows).open("a") as manifest:
        manifest.write(f'{{"patient": {NAME}\n')
    (top / f"{NAME}.csv").write_text(f"image,patient\n{NAME}.png,{NAME}\n", "utf-16")
    picture(0).save(top / f"{NAME} screen.png")
    (top / f"notes.{NAME}").touch()
    return top


def assert_nameless(*things):
    for thing in things:
        data = thing if isinstance(thing, bytes) else str(thing).encode()
        assert NAME.lower().encode() not in data.lower()
        assert SERIES.encode() not in data


def files_under(*folders):
    return [file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file()]


def test_an_embedded_archive_holds_and_says_no_name(archive, planted, caplog, capfd):
    def run(*arguments):
        return CliRunner().invoke(app, [*map(str, arguments), "--data", str(archive.folder)]).output

    caplog.set_level("DEBUG")
    said = [
        run("ingest", planted, "--processes", "1"),
        run("failures"),
        run("export"),
        run("status"),
    ]
    assert archive.search().facets["kind"] == {"lesion": LESIONS, "scan": SCANS}
    assert len(archive.failures()) == FAILURES
    with TestClient(create_app(archive), base_url="http://127.0.0.1") as client:
        pages = ["/", "/api/search", *(f"/records/{record.id}" for record in archive.export())]
        said += [client.get(page).raise_for_status().text for page in pages]
    assert_nameless(*said, *files_under(archive.folder), caplog.text, *capfd.readouterr())
    assert f"{planted}/{NAME}.zip/{NAME}/{NAME}.dcm: " in run("failures", "--paths")


def test_no_name_reaches_kafka_or_the_search_server(cluster, planted, tmp_path, caplog):
    assert cluster.submit(planted).failed == FAILURES
    assert drain(cluster).added == LESIONS + SCANS
    broker, settings = cluster.broker(), cluster.settings
    sent = topic_messages(cluster, broker.ingest_topic)
    httpx.post(f"{url_of('elasticsearch')}/{settings.prefix}-*/_refresh")
    stored = httpx.get(
        f"{url_of('elasticsearch')}/{settings.prefix}-*/_search?size=999"
    ).raise_for_status()
    assert len(stored.json()["hits"]["hits"]) >= LESIONS + SCANS + FAILURES
    kept = files_under(cluster.folder, tmp_path / "shared")
    assert_nameless(
        *sent, *kept, stored.text, cluster.failures(), list(cluster.export()), caplog.text
    )
    assert {message.key.decode() for message in sent} == {r.series for r in cluster.export()}


def test_a_mended_clinical_failure_is_forgotten(archive, tmp_path):
    (tmp_path / "in").mkdir()
    (bad := tmp_path / "in" / "a.dcm").write_text("not yet")
    assert archive.ingest(tmp_path / "in").failed == len(archive.failures()) == 1
    bad.unlink()
    archive.ingest(tmp_path / "in")
    assert archive.failures() == []


def test_only_pictures_apart_from_clinical_files_and_names_are_figures(read, tmp_path):
    write_ct(tmp_path / "case" / "ct", [0], PatientName=f"{NAME}^Jo")
    for folder in ("case/screens", NAME, "atlas"):
        (tmp_path / folder).mkdir()
        picture(0).save(tmp_path / folder / "a.png")
    found = read(tmp_path)
    assert [d.source_id for d in found.descriptions if d.kind == "figure"] == ["atlas/a.png"]
    assert found.passed_over == {"unlisted clinical": 2}
