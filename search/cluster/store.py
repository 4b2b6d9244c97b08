"""An index for each generation, and one for the notes."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from radsift.search.cluster import queries
from radsift.search.cluster.broker import Broker
from radsift.search.cluster.change_log import ChangeLog, PositionLostError
from radsift.search.cluster.client import Client, Json, physical_name, reason
from radsift.search.cluster.expunging import expunge
from radsift.search.retrying import patiently
from radsift.search.settings import Settings
from radsift.search.store import Change, Criteria, Entry, Matches, RejectedError

_BULK_BYTES = 8 << 20
_PATIENCE_SECONDS = 5
_CONFLICT, _BAD_REQUEST, _NOT_FOUND = 409, 400, 404
_EVERYTHING: Json = {"match_all": {}}
_VECTOR_FIELDS = ["embedding", "vectors", "facets"]
_NOTES_MAPPINGS = {"properties": {"shelf": {"type": "keyword"}, "key": {"type": "keyword"}}}


@dataclass(frozen=True)
class _Cursor:
    position: int  # In the change log. It is taken before the scan, so no write falls between.
    scanned_to: str | None  # None once the first scan is over.


@dataclass(frozen=True)
class ClusterGeneration:
    client: Client
    log: ChangeLog
    number: int
    index: str

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        return {
            found["_id"]: _entry(found) for found in self.client.get(self.index, ids, ["entry"])
        }

    def fingerprints(self, ids: Sequence[str]) -> dict[str, bytes]:
        return {
            found["_id"]: queries.fingerprint(found)
            for found in self.client.get(self.index, ids, ["fingerprint"])
        }

    def write(self, entries: Sequence[Entry]) -> None:
        """A server that is too busy (429) is given a little time before it counts as an outage."""
        results = [result for lines in _bulks(entries) for result in self._written(lines)]
        self.log.announce(self.number, [entry.id for entry in entries])
        failed = [r for r in results if "error" in r and r["status"] != _CONFLICT]
        if failed:
            raise RejectedError({result["_id"]: reason(result) for result in failed})

    def scan(self, after_id: str = "") -> Iterator[list[Entry]]:
        self.refresh()
        for hits in self.client.pages(self.index, _EVERYTHING, "id", after_id, ["entry"]):
            yield [_entry(hit) for hit in hits]

    def refresh(self) -> None:
        self.client.refresh(self.index)

    def match(
        self, criteria: Criteria, offset: int, limit: int, facets: Sequence[str] = ()
    ) -> Matches:
        body = queries.search_body(criteria, offset, limit, facets)
        return queries.matches(self.client.search(self.index, body))

    def spellings(self, prefix: str, criteria: Criteria, limit: int) -> dict[str, int]:
        body = queries.spellings_body(prefix, criteria, limit)
        return queries.counts(self.client.search(self.index, body)["aggregations"])

    def cache_folder(self) -> None:
        """A server's disk cannot tell whether the cluster was restored since it last looked."""

    def changes(self, cursor: _Cursor | None) -> tuple[list[Change], _Cursor]:
        if cursor is None:
            cursor = _Cursor(self.log.end(), "")
            self.refresh()
        if cursor.scanned_to is not None:
            pages = self.client.pages(
                self.index, _EVERYTHING, "id", cursor.scanned_to, _VECTOR_FIELDS
            )
            if hits := next(pages, None):
                return list(map(_change, hits)), _Cursor(cursor.position, hits[-1]["_id"])
        try:
            ids, position = self.log.read(self.number, cursor.position)
        except PositionLostError:
            return self.changes(None)
        found = self.client.get(self.index, list(dict.fromkeys(ids)), _VECTOR_FIELDS)
        return list(map(_change, found)), _Cursor(position, None)

    def check(self) -> None:
        """The server checks its own files, and then refuses to answer."""

    def purge(self) -> None:
        expunge(self.client, self.index)

    def _written(self, lines: list[Json]) -> list[Json]:
        def attempt() -> list[Json]:
            results = self.client.bulk(self.index, lines)
            for result in results:
                if "error" in result and result["status"] not in (_CONFLICT, _BAD_REQUEST):
                    raise self.client.unavailable(f"HTTP {result['status']}: {reason(result)}")
            return results

        return patiently(attempt, _PATIENCE_SECONDS)


class ClusterStore:
    # A write reaches the search server before the change log, and can die between the two.
    has_atomic_writes = False

    def __init__(self, settings: Settings, broker: Broker) -> None:
        self._settings = settings
        self._client, self._log = Client(settings), ChangeLog(broker)
        self._has_notes = False

    def generation(self, number: int) -> ClusterGeneration:
        index = f"{self._settings.prefix}-entries-{number}"
        return ClusterGeneration(self._client, self._log, number, index)

    def create_generation(self, number: int) -> None:
        index = self.generation(number).index
        self._client.create_index(index, queries.MAPPINGS, self._settings.search_shards)

    def drop_generation(self, number: int) -> None:
        index = physical_name(self.generation(number).index)
        self._client.request("DELETE", f"/{index}", allow=[_NOT_FOUND])

    def notes(self, shelf: str, keys: Sequence[str] | None = None) -> dict[str, str]:
        index, fields = self._notes_index(), ["key", "value"]
        if keys is None:
            self._client.refresh(index)
            pages = self._client.pages(index, {"term": {"shelf": shelf}}, "key", "", fields)
            found = [hit for page in pages for hit in page]
        else:
            found = self._client.get(index, [f"{shelf}:{key}" for key in keys], fields)
        return {note["_source"]["key"]: note["_source"]["value"] for note in found}

    def put_notes(self, shelf: str, notes: Mapping[str, str]) -> None:
        self._change_notes(
            [line for key, value in notes.items() for line in _note(shelf, key, value)]
        )

    def swap_note(self, shelf: str, key: str, old: str | None, new: str) -> bool:
        index, id_ = self._notes_index(), f"{shelf}:{key}"
        found = next(iter(self._client.get(index, [id_], ["value"])), None)
        if (found and found["_source"]["value"]) != old:
            return False
        unchanged = "op_type=create"
        if found:
            unchanged = f"if_seq_no={found['_seq_no']}&if_primary_term={found['_primary_term']}"
        target = f"/{index}/_doc/{quote(id_, safe='')}?require_alias=true&{unchanged}"
        return bool(
            self._client.request("PUT", target, _note(shelf, key, new)[1], allow=[_CONFLICT])
        )

    def remove_notes(self, shelf: str, keys: Sequence[str]) -> None:
        self._change_notes([{"delete": {"_id": f"{shelf}:{key}"}} for key in keys])

    def check_notes(self) -> None:
        """As for a generation."""

    def purge_notes(self) -> None:
        expunge(self._client, self._notes_index())

    def close(self) -> None:
        self._log.close()
        self._client.close()

    def _change_notes(self, lines: list[Json]) -> None:
        for result in self._client.bulk(self._notes_index(), lines) if lines else ():
            if "error" in result:
                raise self._client.unavailable(reason(result))

    def _notes_index(self) -> str:
        index = f"{self._settings.prefix}-notes"
        if not self._has_notes:
            # Asking first lets a server run with a key that may only read.
            if not self._client.request("HEAD", f"/{index}", allow=[_NOT_FOUND]):
                self._client.create_index(index, _NOTES_MAPPINGS, 1)
            self._has_notes = True
        return index


def _bulks(entries: Sequence[Entry]) -> Iterator[list[Json]]:
    lines, size = list[Json](), 0
    for entry in entries:
        action = {"_id": entry.id, "version": entry.version, "version_type": "external_gte"}
        lines += [{"index": action}, queries.document(entry)]
        size += len(lines[-1]["entry"])
        if size > _BULK_BYTES:
            yield lines
            lines, size = [], 0
    if lines:
        yield lines


def _note(shelf: str, key: str, value: str) -> tuple[Json, Json]:
    return {"index": {"_id": f"{shelf}:{key}"}}, {"shelf": shelf, "key": key, "value": value}


def _entry(found: Json) -> Entry:
    return Entry.model_validate_json(found["_source"]["entry"])


def _change(found: Json) -> Change:
    source = found.get("_source", {})
    embedding = next(iter(source.get("embedding", ())), None)
    vectors = base64.b64decode(source.get("vectors", ""))
    return Change(found["_id"], embedding, vectors, source.get("facets", ""))
