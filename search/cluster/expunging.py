"""Makes a search server drop replaced documents from its files, where it had only marked them."""

from radsift.search.cluster.client import Client, Json
from radsift.search.retrying import patiently

_LEASE_SECONDS = 120
_MERGE_SECONDS = 4 * 3600


def expunge(client: Client, index: str) -> None:
    # By default, a segment with few such documents is left alone.
    client.request("PUT", f"/{index}/_settings", {"merge.policy.expunge_deletes_allowed": 0})
    written = {number: _last_write(copies) for number, copies in _shards(client, index).items()}
    patiently(lambda: _require_released(client, index, written), _LEASE_SECONDS)
    # The first flush frees them for the merge, and the second lets the old segments' files go.
    for step in ("_flush?force=true", "_forcemerge?only_expunge_deletes=true", "_flush?force=true"):
        client.refresh(index)
        if client.request("POST", f"/{index}/{step}", seconds=_MERGE_SECONDS)["_shards"]["failed"]:
            raise client.unavailable("a shard did not expunge")


def _require_released(client: Client, index: str, written: dict[str, int]) -> None:
    """Each copy of a shard has a lease on recent history, which moves on every 30 seconds."""
    for number, copies in _shards(client, index).items():
        leases = [lease for copy in copies for lease in copy["retention_leases"]["leases"]]
        if any(lease["retaining_seq_no"] <= written.get(number, -1) for lease in leases):
            raise client.unavailable("it keeps old documents for a replica that is away")


def _last_write(copies: list[Json]) -> int:
    return int(max(copy["seq_no"]["max_seq_no"] for copy in copies))


def _shards(client: Client, index: str) -> dict[str, list[Json]]:
    indices = client.request("GET", f"/{index}/_stats/docs?level=shards")["indices"]
    return {number: copies for i in indices.values() for number, copies in i["shards"].items()}
