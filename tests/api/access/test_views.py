"""Roles and the clinical permission, over every route that the server has."""

import re
import shutil

import pytest
from fastapi.routing import iter_route_contexts

from radsift.api import open_archive
from radsift.api.access.users import ROLES, VISIT, ForbiddenError, User, Visit
from radsift.api.access.views import ArchiveView
from radsift.api.web.server import create_app
from radsift.search.generations import live
from radsift.search.store import Criteria
from radsift.search.writing import write_through
from tests.clients import client_for, client_of, token_for

OPEN = ("/healthz", "/readyz", "/signin", "/signout", "/static")
FOR_ADMINISTRATORS = {"/api/status", "/metrics"}


def requests(app, record, collection):
    """For each route, a request that aims whatever it takes at this record and collection."""
    drawing = {"record": record, "outline": [[30, 30], [50, 30], [50, 50], [30, 50]]}
    form = {"record": record, "name": collection, "position": 1, "asked": "round"}
    bodies = {
        r"/draw|/lesions": {"json": drawing},
        r"/api/.*/correction": {"json": {"terms": {"round": True}}},
        r"/api/collections$": {"json": {"name": collection, "records": [record]}},
        r"/api/collections/{name}$": {"json": {"name": collection}},
        r"/api/collections/": {"json": {"position": 1}},
        r"": {"data": form},
    }
    queries = {"/draw": "record", "/collections/save": "record"}
    for route in iter_route_contexts(app.routes):
        path = route.path.replace("{record_id}", record)
        path = re.sub(r"{(name|id_)}", collection, path)
        assert "{" not in path, f"say how to fill in {route.path}"
        for method in sorted((route.methods or {"GET"}) - {"HEAD"}):
            given = next(body for name, body in bodies.items() if re.search(name, route.path))
            if method == "GET":
                given = {"params": {queries[path]: record}} if path in queries else {}
                given |= {"params": {"term": "heterogeneous"}} if "likelihood" in path else {}
            yield route.path, method, path, given


def stored(archive):
    notes = [archive.store.notes(shelf) for shelf in ("collections", "corrections")]
    return notes, list(archive.export()), sorted(archive.folder.glob("images/*/*"))


@pytest.fixture
def copy(hospital, tmp_path):
    with open_archive(shutil.copytree(hospital.folder, tmp_path / "copy")) as opened:
        yield opened


def test_without_a_login_every_route_is_closed_but_the_open_ones(hospital):
    app = create_app(hospital, login=True)
    client = client_of(app)
    for _, method, path, given in requests(app, "a", "Teaching"):
        if not path.startswith(OPEN):
            reply = client.request(method, path, **given)
            assert reply.status_code == 401 or reply.headers["location"].startswith("/signin?")


@pytest.mark.parametrize("role", ROLES)
def test_no_route_shows_or_changes_a_clinical_record_without_the_permission(hospital, role):
    client, before = client_for(hospital, role), stored(hospital)
    lesions = [record for record in hospital.export() if record.kind != "figure"]
    secrets = ["cyst", "Ward round", *(r.id for r in lesions), *(r.patient for r in lesions)]
    real = hospital.record("p100").id, hospital.collections.get("Ward round").id
    absent = "0" * 24, "1" * 24
    pairs = zip(requests(client.app, *real), requests(client.app, *absent), strict=True)
    for (_, method, path, given), (_, _, other_path, other) in pairs:
        if path.startswith(OPEN) or path == "/metrics":
            continue
        reply = client.request(method, path, **given)
        text = reply.text.replace(real[0], absent[0]).replace(real[1], absent[1])
        unknown = client.request(method, other_path, **other)
        assert (reply.status_code, text) == (unknown.status_code, unknown.text), (method, path)
        assert [secret for secret in secrets if secret in text] == [], (method, path)
    assert stored(hospital) == before


def test_no_route_lets_a_reader_change_anything(hospital):
    client, before = client_for(hospital, "reader", clinical=True), stored(hospital)
    refused = set()
    for record in ("a", "p100"):
        for route, method, path, given in requests(client.app, record, "Ward round"):
            status = client.request(method, path, **given).status_code
            if method == "GET" and status == 403 and not path.startswith(OPEN):
                refused.add(route)
    assert refused == FOR_ADMINISTRATORS
    assert stored(hospital) == before


@pytest.mark.parametrize("role", ROLES[1:])
def test_every_route_serves_a_user_who_may_use_it(copy, role):
    client, statuses = client_for(copy, role, clinical=True), {}
    for route, method, path, given in requests(client.app, "p100", "Ward round"):
        if not path.startswith(OPEN):
            copy.collections.add("Ward round", "p100")
            reply = client.request(method, path, **given)
            statuses[method, route] = reply.status_code
    needs_image = {("POST", "/"), ("POST", "/api/search"), ("POST", "/api/frames")}
    closed = {("GET", path) for path in FOR_ADMINISTRATORS if role == "annotator"}
    assert {key for key, status in statuses.items() if status >= 400} == needs_image | closed


@pytest.fixture(scope="module")
def reader_and_twin(hospital, library):
    return client_for(hospital, "reader"), client_of(create_app(library))


@pytest.mark.parametrize(
    "path",
    [
        "/api/search",
        "/api/search?q=liver",
        "/api/search?q=cyst",
        "/api/search?q=cysst",
        "/api/search?kind=lesion",
        "/api/search?kind=lesion&kind=figure&modality=ct",
        "/api/search?term=round&anatomy=liver",
        "/api/search?like=a",
        "/api/search?like=p100",
        "/api/search?like=a&more=p100&less=p101",
        "/api/suggest?q=cy",
        "/api/suggest?q=liv&kind=lesion",
        "/api/records/p100/image",
        "/api/records/p200",
    ],
)
def test_the_archive_answers_as_one_that_has_no_clinical_records(reader_and_twin, path):
    def answer(client):
        return re.sub(r'"score":[^,]+', "", client.get(path).text)

    reader, twin = reader_and_twin
    assert answer(reader) == answer(twin)


def test_the_status_counts_only_what_its_reader_may_see(hospital):
    status = client_for(hospital, "administrator").get("/api/status").json()
    assert (status["records"], status["by_kind"]) == (6, {"figure": 6})
    assert client_for(hospital, "administrator", clinical=True).get("/api/status").json()[
        "by_kind"
    ] == {"figure": 6, "lesion": 12, "scan": 1}


def test_an_annotator_changes_open_collections_but_cannot_take_a_hidden_ones_name(copy):
    client = client_for(copy, "annotator")
    assert [found["name"] for found in client.get("/api/collections").json()] == ["Teaching"]
    assert client.patch("/api/records/a/correction", json={"modality": "mri"}).json()["corrected"]
    assert client.post("/api/collections", json={"name": "New", "records": ["c"]}).is_success
    assert client.post("/api/collections", json={"name": "ward round"}).status_code == 403
    assert client.patch("/api/collections/New", json={"name": "Ward round"}).status_code == 403
    assert len(copy.collections.get("Ward round").records) == 2


def test_a_route_added_later_is_safe_without_doing_anything(hospital):
    app = create_app(hospital, login=True)
    app.get("/api/dump")(lambda: [record.kind for record in app.state.archive.export()])
    app.get("/api/keys")(lambda: app.state.archive.store.notes("tokens"))
    app.get("/api/wipe")(lambda: app.state.archive.delete(hospital.record("a").id))
    assert client_of(app).get("/api/dump").status_code == 401
    reader = client_of(app, token_for(hospital, "reader"))
    assert (reader.get("/api/dump").json(), reader.get("/api/keys").json()) == (["figure"] * 6, {})
    assert reader.get("/api/wipe").status_code == 403


def test_the_view_holds_in_every_store(hospital, deployed):
    write_through(deployed.store, [e for batch in live(hospital.store).scan() for e in batch])
    live(deployed.store).refresh()
    deployed.collections.add("Ward round", "a", "p100")
    deployed.collections.add("Empty")
    view = ArchiveView(deployed)
    previous = VISIT.set(Visit(User(name="n", role="annotator", clinical=False, via="")))
    try:
        found = view.search(kind="lesion")
        assert (found.total, found.facets["kind"]) == (0, {"figure": 6})
        assert (view.suggest("cy"), live(view.store).match(Criteria(), 0, 0).total) == ([], 6)
        assert [collection.name for collection in view.collections.all()] == ["Empty"]
        with pytest.raises(ForbiddenError):
            view.delete(hospital.record("p100").id)
    finally:
        VISIT.reset(previous)


@pytest.mark.parametrize("role", ROLES[:2])
@pytest.mark.parametrize("clinical", [False, True])
def test_the_page_offers_only_what_the_user_may_do(hospital, role, clinical):
    client = client_for(hospital, role, clinical=clinical)
    for path in ["/", "/records/a", "/collections/Teaching", *["/records/p100"] * clinical]:
        page = client.get(path).text
        edits = re.search(r'/collections/save|Correct it|these terms</|/rename"', page)
        assert (bool(edits), 'href="/draw"' in page) == (role == "annotator", clinical), path
