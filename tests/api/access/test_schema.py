"""Requests made from the OpenAPI description, valid and not, by schemathesis."""

import shutil

import schemathesis
from httpx2 import InvalidURL
from hypothesis import HealthCheck, Phase, given, reject, settings
from hypothesis import strategies as st

from radsift.api import open_archive
from radsift.api.web.server import create_app
from tests.clients import client_of

EXAMPLES = 4


def test_no_request_causes_a_server_error(hospital, tmp_path):
    with (
        open_archive(shutil.copytree(hospital.folder, tmp_path / "copy")) as archive,
        client_of(create_app(archive)) as client,
    ):
        schema = schemathesis.openapi.from_dict(client.app.openapi())
        for found in schema.get_all_operations():
            try_operation(client, found.ok())


def try_operation(client, operation):
    cases = st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode)

    @settings(
        max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(cases, st.sampled_from(["p100", "a", None]))
    def attempt(case, record):
        # Made-up ids would stop nearly every request at a 404.
        real = {"record_id": record, "name": "Ward round"} if record else {}
        case.path_parameters = {k: real.get(k, v) for k, v in case.path_parameters.items()}
        sent = case.as_transport_kwargs(base_url="http://localhost")
        if isinstance(sent.get("data"), bytes | str):
            sent["content"] = sent.pop("data")
        del sent["cookies"]
        try:
            request = client.build_request(**sent)
        except InvalidURL:
            reject()
        assert client.send(request).status_code < 500

    attempt()
