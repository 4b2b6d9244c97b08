"""Entries as the search server's documents, and criteria as its queries."""

import base64
from collections.abc import Sequence

from radsift.search.cluster.client import Json
from radsift.search.store import (
    KEYWORDS,
    MAX_FACET_VALUES,
    Criteria,
    Entry,
    Matches,
    browse_order,
    keywords,
)
from radsift.search.text import FIELD_WEIGHTS, Phrase, indexed_text

# Text arrives as stems, so the server needs no analysis module.
MAPPINGS = {
    "_source": {"includes": ["entry", "embedding", "vectors"]},
    "properties": {
        **{name: {"type": "text", "analyzer": "whitespace"} for name in FIELD_WEIGHTS},
        **{name: {"type": "keyword"} for name in KEYWORDS},
        "order": {"type": "long"},
        "age": {"type": "double"},
    },
}

# Each shard reports this many values, so that the sums are exact.
_SHARD_VALUES = 60_000


def document(entry: Entry) -> Json:
    """A tombstone is a document too, because the server soon forgets a deleted one's version."""
    stored = {"id": entry.id, "entry": entry.model_dump_json()}
    if not (record := entry.record):
        return stored
    searchable = {"order": browse_order(record), "age": record.age}
    vectors = {"vectors": base64.b64encode(entry.vectors).decode()}
    return stored | vectors | searchable | indexed_text(record) | keywords(record)


def search_body(criteria: Criteria, offset: int, limit: int, facets: Sequence[str]) -> Json:
    """Filters on the counted facets apply after the counting, each count leaving out its own."""
    filters = {name: {"terms": {name: list(values)}} for name, values in criteria.filters.items()}
    late = {name: filters.pop(name) for name in facets if name in filters}
    always: list[Json] = [{"exists": {"field": "order"}}, *filters.values()]
    if criteria.age:
        always.append({"range": {"age": {"gte": criteria.age[0], "lt": criteria.age[1]}}})
    words = criteria.words
    unwanted = [{"term": {"id": criteria.without_id}}] if criteria.without_id else []
    clauses = {
        "must": [_anywhere(phrase) for phrase in words.required],
        "should": [_phrase("caption", words.preferred, 1)] if words.preferred else [],
        "must_not": [*map(_anywhere, words.excluded), *unwanted],
        "filter": always,
    }
    return {
        "query": {"bool": clauses},
        "post_filter": {"bool": {"filter": list(late.values())}},
        "aggs": {name: _counting(name, late) for name in facets},
        "sort": ["_score", "order"] if words.required else ["order"],
        "from": offset if limit else 0,
        "size": limit,
        "track_total_hits": True,
        "_source": False,
    }


def matches(answer: Json) -> Matches:
    facets = {
        name: {bucket["key"]: bucket["doc_count"] for bucket in counted["values"]["buckets"]}
        for name, counted in answer.get("aggregations", {}).items()
    }
    ranked = [(hit["_id"], hit["_score"]) for hit in answer["hits"]["hits"]]
    return Matches(answer["hits"]["total"]["value"], ranked, facets)


def _counting(name: str, late: Json) -> Json:
    others = [clause for other, clause in late.items() if other != name]
    terms = {"field": name, "size": MAX_FACET_VALUES, "shard_size": _SHARD_VALUES}
    return {"filter": {"bool": {"filter": others}}, "aggs": {"values": {"terms": terms}}}


def _anywhere(phrase: Phrase) -> Json:
    return {"bool": {"should": [_phrase(f, phrase, weight) for f, weight in FIELD_WEIGHTS.items()]}}


def _phrase(field: str, phrase: Phrase, weight: float) -> Json:
    return {"match_phrase": {field: {"query": " ".join(phrase), "boost": weight}}}
