import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radsift.indexer.pictures import open_picture
from radsift.search.query import Query
from tests.processes import radsift


@pytest.fixture(scope="module")
def client(address):
    with httpx.Client(base_url=address) as opened:
        yield opened


def test_an_uploaded_image_is_searched_under_filters_and_not_stored(client, library):
    stored = sorted(library.folder.glob("images/*/*"))
    image = (library.folder.parent / "2.jpg").read_bytes() + b"\0"
    found = client.post("/api/search?modality=ct", content=image).json()
    assert [hit["source_id"] for hit in found["hits"]] == ["c", "a"]
    assert sorted(library.folder.glob("images/*/*")) == stored


def test_a_record_has_a_thumbnail_and_its_original_bytes(client, library):
    path = f"/api/records/{client.get('/api/records/a').json()['id']}/image"
    assert open_picture(client.get(f"{path}?size=thumbnail").content).format == "JPEG"
    original = (library.folder.parent / "0.jpg").read_bytes()
    assert client.get(f"{path}?size=original").content == original


@pytest.mark.parametrize(
    ("method", "path", "status", "message"),
    [
        ("GET", "/api/search?modality=sonar", 422, "modality 'sonar'"),
        ("GET", "/api/search?modalty=ct", 422, "modalty"),
        ("GET", "/api/search?limit=1001", 422, "limit"),
        ("GET", f"/api/search?q={'x' * 1001}", 422, "at most 1000"),
        ("GET", f"/api/search?like={__file__}", 404, "No record"),
        ("GET", "/api/records/f/image", 404, "no image"),
        ("POST", "/api/search", 400, "not an image"),
    ],
)
def test_a_refusal_says_why(client, method, path, status, message):
    response = client.request(method, path)
    assert response.status_code == status
    assert message in response.json()["detail"]


def test_a_huge_upload_is_refused(client):
    assert client.post("/api/search", content=bytes((50 << 20) + 1)).status_code == 413


@pytest.mark.parametrize("headers", [{"host": "site.example"}, {"origin": "http://site.example"}])
def test_other_sites_are_refused(client, headers):
    assert client.get("/api/search", headers=headers).status_code == 403


@given(
    st.dictionaries(
        st.sampled_from(list(Query.model_fields)), st.text(max_size=12) | st.integers()
    ),
    st.sampled_from(["/", "/api/search"]),
)
def test_no_parameters_cause_a_server_error(client, parameters, path):
    assert client.get(path, params=parameters).status_code in (200, 400, 404, 422)


def test_the_api_is_described_without_a_cdn(client):
    parameters = client.get("/openapi.json").json()["paths"]["/api/search"]["get"]["parameters"]
    assert {parameter["name"] for parameter in parameters} == set(Query.model_fields)
    page = client.get("/docs").text
    assert "POST /api/search" in page
    assert "https://" not in page


def test_a_port_in_use_is_a_clear_error(address, library):
    done = radsift("serve", "--port", address.rpartition(":")[2], "--data", library.folder)
    assert done.returncode == 2
    assert "try --port" in done.stderr
