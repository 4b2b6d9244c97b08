"""Entries as the search server's documents, and criteria as its queries."""

import base64
from collections.abc import Sequence

from radsift.classifiers.panels.fingerprints import hash_number, short_fingerprint
from radsift.search.cluster.client import Json
from radsift.search.expressions import Both, Either, Expression, Misspelt, Phrases, Within, Words
from radsift.search.passages import SPELLINGS, TEXT_FIELDS, indexed_text
from radsift.search.stems import Phrase
from radsift.search.store import (
    KEYWORDS,
    MAX_FACET_VALUES,
    Criteria,
    Entry,
    Matches,
    browse_order,
    keywords,
    packed_facets,
)

# Text arrives as stems, so the server needs no analysis module.
MAPPINGS = {
    "_source": {"includes": ["entry", "embedding", "vectors", "facets", "fingerprint"]},
    "properties": {
        **{name: {"type": "text", "analyzer": "whitespace"} for name in TEXT_FIELDS},
        **{name: {"type": "keyword"} for name in (*KEYWORDS, SPELLINGS)},
        "order": {"type": "long"},
        "hash": {"type": "long", "index": False},
        "age": {"type": "double"},
    },
}

# Each shard reports this many values, so that the sums are exact.
_SHARD_VALUES = 60_000
# The records of each shard whose words are counted for a suggestion.
_SPELLINGS_SAMPLE = 5_000


def document(entry: Entry) -> Json:
    """A tombstone is a document too, because the server soon forgets a deleted one's version."""
    stored = {"id": entry.id, "entry": entry.model_dump_json()}
    if not (record := entry.record):
        return stored
    searchable = {"order": browse_order(record), "age": record.age, "facets": packed_facets(record)}
    searchable["hash"] = hash_number(entry.fingerprint)
    binary = {"vectors": entry.vectors, "fingerprint": entry.fingerprint}
    encoded = {name: base64.b64encode(value).decode() for name, value in binary.items()}
    return stored | encoded | searchable | indexed_text(record) | keywords(record)


def search_body(criteria: Criteria, offset: int, limit: int, facets: Sequence[str]) -> Json:
    """Filters on the counted facets apply after the counting, each count leaving out its own."""
    filters = _filters(criteria)
    late = {name: filters.pop(name) for name in facets if name in filters}
    ranking = _ranking(criteria.words) if limit else []
    return {
        "query": {"bool": {"filter": _selecting(criteria, filters), "should": ranking}},
        "post_filter": {"bool": {"filter": list(late.values())}},
        "aggs": {name: _counting(name, late) for name in facets},
        "sort": ["_score", "order"] if ranking else ["order"],
        "from": offset if limit else 0,
        "size": limit,
        "track_total_hits": True,
        # Even `_id` is among the stored fields, which are unpacked a block for each hit.
        "stored_fields": "_none_",
        "docvalue_fields": ["id", "hash"],
    }


def spellings_body(prefix: str, criteria: Criteria, limit: int) -> Json:
    wanted = [{"prefix": {SPELLINGS: prefix}}, *_selecting(criteria, _filters(criteria))]
    terms = {
        "field": SPELLINGS,
        "include": f'"{prefix}".*',
        "size": limit,
        "shard_size": _SHARD_VALUES,
        # The default would number every word of the archive again after each write.
        "execution_hint": "map",
    }
    return {
        "query": {"bool": {"filter": wanted}},
        "aggs": {"values": {"terms": terms}},
        "size": 0,
        "terminate_after": _SPELLINGS_SAMPLE,
    }


def counts(aggregations: Json) -> dict[str, int]:
    return {bucket["key"]: bucket["doc_count"] for bucket in aggregations["values"]["buckets"]}


def matches(answer: Json) -> Matches:
    facets = {name: counts(counted) for name, counted in answer.get("aggregations", {}).items()}
    hits = [(hit["fields"]["id"][0], hit) for hit in answer["hits"]["hits"]]
    ranked = [(id_, hit["_score"]) for id_, hit in hits]
    prints = {id_: short_fingerprint(hit["fields"].get("hash", [None])[0]) for id_, hit in hits}
    return Matches(answer["hits"]["total"]["value"], ranked, facets, fingerprints=prints)


def fingerprint(found: Json) -> bytes:
    return base64.b64decode(found.get("_source", {}).get("fingerprint", ""))


def _counting(name: str, late: Json) -> Json:
    others = [clause for other, clause in late.items() if other != name]
    terms = {"field": name, "size": MAX_FACET_VALUES, "shard_size": _SHARD_VALUES}
    return {"filter": {"bool": {"filter": others}}, "aggs": {"values": {"terms": terms}}}


def _selecting(criteria: Criteria, filters: Json) -> list[Json]:
    always: list[Json] = [{"exists": {"field": "order"}}, *filters.values()]
    if criteria.age:
        always.append({"range": {"age": {"gte": criteria.age[0], "lt": criteria.age[1]}}})
    if criteria.without_ids:
        always.append({"bool": {"must_not": {"terms": {"id": list(criteria.without_ids)}}}})
    return [*always, _clause(criteria.words.match)]


def _filters(criteria: Criteria) -> Json:
    return {name: {"terms": {name: list(values)}} for name, values in criteria.filters.items()}


def _ranking(words: Words) -> list[Json]:
    rungs = [
        [{"constant_score": {"filter": _clause(rung), "boost": score}} for score, rung in ladder]
        for ladder in words.ladders
    ]
    return [{"dis_max": {"queries": ladder}} for ladder in rungs] + [
        _phrase(field, phrase, boost=weight) for field, phrase, weight in words.hints
    ]


def _clause(expression: Expression, field: str = "") -> Json:
    match expression:
        case Within(name, part):
            return _clause(part, name)
        case Both(parts, without):
            wanted, unwanted = ([_clause(p, field) for p in some] for some in (parts, without))
            return {"bool": {"filter": wanted, "must_not": unwanted}}
        case Misspelt(word, edits):
            return {"fuzzy": {field: {"value": word, "fuzziness": edits}}}
        case Either(parts):
            choices = [_clause(part, field) for part in parts]
        case Phrases():
            choices = [_phrase(field, phrase, slop=expression.slop) for phrase in expression.long]
            choices += [{"terms": {field: expression.lone}}] if expression.lone else []
    return {"bool": {"should": choices}} if choices else {"match_none": {}}


def _phrase(field: str, phrase: Phrase, **options: float) -> Json:
    return {"match_phrase": {field: {"query": " ".join(phrase), **options}}}
