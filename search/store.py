"""What both stores promise: the embedded one, and the one on a search server."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Protocol

from pydantic import ConfigDict

from radsift.classifiers.errors import RadsiftError
from radsift.search.expressions import Words
from radsift.search.query import FACETS, FLAGS
from radsift.search.record import Frozen, Record

KEYWORDS = (
    *FACETS,
    "id",
    "source_id",
    "source",
    "article",
    "patient",
    "series",
    "embedding",
    "models",
)
MAX_FACET_VALUES = 1_000
# Loading this many changed vectors takes long enough to be worth a snapshot.
SNAPSHOT_AFTER_CHANGES = 10_000


class Entry(Frozen):
    """What a store keeps under an id.

    Without a record it is a tombstone or, if it has an edition, an article's table of contents.
    """

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal[1] = 1
    id: str
    version: int  # Microseconds since 1970, when the source was read.
    record: Record | None = None
    vectors: bytes = b""  # Little-endian float16: the whole image's, then those of its panels.
    image_ballots: bytes = b""  # Little-endian float32, from the members that see pixels alone.
    fingerprint: bytes = b""  # Of a figure's picture, to know its copies by.
    edition: int | None = None  # The publisher's version of the article.
    figures: tuple[str, ...] = ()  # Every figure that the article has ever had.


@dataclass(frozen=True)
class Change:
    """The present vector of an id. `embedding` is its model's version, or None if it has none."""

    id: str
    embedding: str | None
    vectors: bytes
    facets: str  # As `packed_facets` gives them.


@dataclass(frozen=True)
class Criteria:
    words: Words = field(default_factory=Words)
    # For some of KEYWORDS, the values of which a record must have one.
    filters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    age: tuple[float, float] | None = None  # The end is excluded.
    without_ids: Sequence[str] = ()

    def also(self, **filters: Sequence[str]) -> "Criteria":
        return replace(self, filters={**self.filters, **filters})


@dataclass(frozen=True)
class Matches:
    total: int
    ranked: list[tuple[str, float | None]]  # Ids, with scores if there were words to score by.
    facets: dict[str, dict[str, int]]
    shares: Mapping[str, dict[str, float]] = field(default_factory=dict)  # See `Hit.shares`.
    # Cut short after their hashes, which an index gives at little cost and which mostly suffice.
    fingerprints: Mapping[str, bytes] = field(default_factory=dict)


class RejectedError(RadsiftError):
    """The store wrote all the entries but these, and will never take them."""

    def __init__(self, causes: dict[str, str]) -> None:
        super().__init__(f"The store refused an entry ({next(iter(causes.values()))}).")
        self.causes = causes


class Generation(Protocol):
    """One complete set of entries, with its text index."""

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        """Includes every write that has returned."""

    def fingerprints(self, ids: Sequence[str]) -> dict[str, bytes]:
        """Those of the entries, at a fraction of the cost of reading them."""

    def write(self, entries: Sequence[Entry]) -> None:
        """Durably. An entry older than the stored one is dropped; an equal version replaces it."""

    def scan(self, after_id: str = "") -> Iterator[list[Entry]]:
        """All entries in batches, ordered by id."""

    def refresh(self) -> None:
        """Make every write that has returned searchable."""

    def match(
        self, criteria: Criteria, offset: int, limit: int, facets: Sequence[str] = ()
    ) -> Matches:
        """Best first, or without words in `browse_order`. A facet ignores its own filter."""

    def spellings(self, prefix: str, criteria: Criteria, limit: int) -> dict[str, int]:
        """The commonest that start so, each with how many of the matching records have it."""

    def cache_folder(self) -> Path | None:
        """A local folder that is emptied whenever what was saved there could be wrong."""

    def changes(self, cursor: Any) -> tuple[list[Change], Any]:
        """The next batch after `cursor`, and the next cursor. Start at None; stop when empty."""

    def check(self) -> None:
        """Raises if the store's own structures are damaged. It is slow."""

    def purge(self) -> None:
        """Leave nothing of replaced entries on disk, in the store or in its caches. It is slow."""


class Store(Protocol):
    """Generations of computed entries, and shelves of notes that outlive any generation."""

    # If not, an entry that is found stored may be from a write that did not finish.
    has_atomic_writes: bool

    def generation(self, number: int) -> Generation: ...

    def create_generation(self, number: int) -> None: ...

    def drop_generation(self, number: int) -> None: ...

    def notes(self, shelf: str, keys: Sequence[str] | None = None) -> dict[str, str]:
        """The notes with these keys, or the whole shelf."""

    def put_notes(self, shelf: str, notes: Mapping[str, str]) -> None: ...

    def swap_note(self, shelf: str, key: str, old: str | None, new: str) -> bool:
        """Atomically, if the note is still `old`."""

    def remove_notes(self, shelf: str, keys: Sequence[str]) -> None: ...

    def check_notes(self) -> None: ...

    def purge_notes(self) -> None:
        """Leave nothing of replaced or removed notes on disk."""

    def close(self) -> None: ...


def matching_ids(generation: Generation, criteria: Criteria, limit: int) -> list[str]:
    return [id_ for id_, _ in generation.match(criteria, 0, limit).ranked]


def version_now() -> int:
    return time.time_ns() // 1000


def embedding_version(record: Record | None) -> str | None:
    return embedding_of(record.models) if record else None


def embedding_of(versions: Mapping[str, str]) -> str | None:
    """Lesions are compared only within one modality and anatomy, which their term model names."""
    if "lesion" not in versions:
        return versions.get("embedding")
    return models_keyword({k: v for k, v in versions.items() if k.startswith(("lesion", "terms:"))})


def models_keyword(versions: Mapping[str, str]) -> str:
    return " ".join(f"{stage}={version}" for stage, version in sorted(versions.items()))


def model_counts(generation: Generation, among: Criteria) -> list[tuple[dict[str, str], int]]:
    """How many records each combination of model versions has made."""
    counts = generation.match(among, 0, 0, ["models"]).facets["models"]
    return [(dict(pair.split("=") for pair in used.split()), n) for used, n in counts.items()]


def keywords(record: Record) -> dict[str, list[str]]:
    """A record's values for those of KEYWORDS that it has."""
    values = vars(record) | {
        **{name: "true" if getattr(record, name) else "false" for name in FLAGS},
        "embedding": embedding_version(record),
        "models": models_keyword(record.models),
    }
    found = {name: [str(value)] for name in KEYWORDS if (value := values.get(name)) is not None}
    if record.modalities:
        found["modality"] = list(record.modalities)
    if record.origins.get("anatomy") == "caption":
        found["anatomy"] = list(record.stated.anatomy)
    return found | {"term": list(record.terms), "pathology": list(record.pathology)}


def packed_facets(record: Record | None) -> str:
    """JSON of its age and then its facet values, by which the vector index filters."""
    if not (record and embedding_version(record)):
        return ""
    found = keywords(record)
    return json.dumps([record.age, *(facet_value(n, v) for n in FACETS for v in found.get(n, ()))])


def facet_value(name: str, value: str) -> str:
    return f"{name}={value}"


def browse_order(record: Record) -> int:
    """Ascending: records with an image first, then by id, which mixes the sources."""
    return record.image_missing << 52 | int(record.id[:13], 16)
