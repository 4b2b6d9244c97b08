"""Requests to a search server, in what Elasticsearch 8 and 9 and OpenSearch 2 and 3 share."""

import base64
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from radsift.classifiers.errors import RadsiftError, UnavailableError
from radsift.search.settings import Settings

if TYPE_CHECKING:
    from elastic_transport import Transport

Json = dict[str, Any]

_PAGE = 1_000
_TIMEOUT_SECONDS = 30


class Client:
    """Uses the client's transport, because its own methods refuse OpenSearch and older servers."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._headers = {"accept": "application/json", **_authorization(settings)}

    @cached_property
    def _transport(self) -> "Transport":
        # Importing the client takes longer than `submit` takes to send its first message.
        from elasticsearch import Elasticsearch, TransportError

        options: Json = {"connections_per_node": 40}
        if self._settings.search_ca_file:
            options["ca_certs"] = str(self._settings.search_ca_file)
        try:
            return Elasticsearch(list(self._settings.search_url), **options).transport
        except (ValueError, TransportError) as error:
            raise RadsiftError(f"Bad setting for the search server: {error}.") from error

    def request(
        self,
        method: str,
        target: str,
        body: Json | list[Json] | None = None,
        *,
        allow: Collection[int] = (),
        seconds: float = _TIMEOUT_SECONDS,
    ) -> Json:
        """A list is sent as a bulk. A status in `allow` gives an empty answer."""
        from elasticsearch import TransportError

        kind = "application/x-ndjson" if isinstance(body, list) else "application/json"
        headers = self._headers | ({"content-type": kind} if body else {})
        try:
            meta, answer = self._transport.perform_request(
                method, target, body=body, headers=headers, request_timeout=seconds
            )
        except TransportError as error:
            raise self.unavailable(error.errors[0] if error.errors else error.message) from error
        if meta.status in allow:
            return {}
        if meta.status >= 300:
            raise self.unavailable(f"HTTP {meta.status}: {reason(answer)}")
        return answer if isinstance(answer, dict) else {"status": meta.status}

    def search(self, index: str, body: Json) -> Json:
        """An answer from only some shards would look like a right one, so it is refused."""
        return self.request("POST", f"/{index}/_search?allow_partial_search_results=false", body)

    def pages(
        self, index: str, query: Json, key: str, after: str, fields: list[str]
    ) -> Iterator[list[Json]]:
        """By `search_after` on our own key: points in time differ between the servers."""
        body = {
            "query": query,
            "sort": [key],
            "size": _PAGE,
            "_source": fields,
            "track_total_hits": False,
        }
        while hits := self.search(index, body | {"search_after": [after]})["hits"]["hits"]:
            after = hits[-1]["sort"][0]
            yield hits

    def get(self, index: str, ids: Sequence[str], fields: list[str]) -> list[Json]:
        """The documents that exist, refreshed or not."""
        if not ids:
            return []
        target = f"/{index}/_mget?_source_includes={','.join(fields)}"
        documents = self.request("POST", target, {"ids": list(ids)})["docs"]
        for document in documents:
            if "error" in document:
                raise self.unavailable(reason(document))
        return [document for document in documents if document["found"]]

    def bulk(self, index: str, lines: list[Json]) -> list[Json]:
        """Each item's result. A bulk answers 200 even when its items fail.

        Writes go through an alias, so that a late one cannot bring a dropped index back.
        """
        answer = self.request("POST", f"/{index}/_bulk?require_alias=true&timeout=10s", lines)
        return [result for item in answer["items"] for result in item.values()]

    def create_index(self, alias: str, mappings: Json, shards: int) -> None:
        settings = {
            "number_of_shards": shards,
            "auto_expand_replicas": "0-1",
            "refresh_interval": "1s",
        }
        body = {
            "settings": settings,
            "mappings": {"dynamic": False, **mappings},
            "aliases": {alias: {}},
        }
        try:
            self.request("PUT", f"/{physical_name(alias)}", body)
        except UnavailableError as error:
            if "already exists" not in str(error):
                raise

    def refresh(self, index: str) -> None:
        if self.request("POST", f"/{index}/_refresh")["_shards"]["failed"]:
            raise self.unavailable("a shard did not refresh")

    def unavailable(self, cause: object) -> UnavailableError:
        where = ", ".join(self._settings.search_url)
        return UnavailableError(f"The search server at {where} cannot be used ({cause}).")

    def close(self) -> None:
        if "_transport" in vars(self):
            self._transport.close()


def physical_name(alias: str) -> str:
    return f"{alias}-format1"


def reason(answer: Any) -> str:
    error = answer.get("error", answer) if isinstance(answer, dict) else answer
    return str(error.get("reason", error) if isinstance(error, dict) else error)[:300]


def _authorization(settings: Settings) -> dict[str, str]:
    if settings.search_api_key:
        return {"authorization": f"ApiKey {settings.search_api_key.get_secret_value()}"}
    if settings.search_user:
        pair = f"{settings.search_user}:{settings.search_password.get_secret_value()}"
        return {"authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    return {}
