"""What readers hand to the pipeline, and the ids that make a second ingest change nothing."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from radsift.search.failures import Failure
from radsift.search.record import Description
from radsift.search.store import version_now

# Below that of any JATS copy of the same article, so the JATS wins whichever comes first.
PDF_EDITION = 0


@dataclass(frozen=True)
class Staged:
    """An image that is already in the archive's image store."""

    sha256: str


@dataclass(frozen=True)
class Item:
    id: str
    source: str
    description: Description
    image: Path | bytes | Staged | None
    place: str  # Where to tell the user to look, if it fails.
    part: str | None = None

    def failure(self, cause: object) -> Failure:
        name = self.description.image_name
        named = f"{name}: {cause}" if name and not self.place.endswith(name) else str(cause)
        return Failure(place=self.place, part=self.part, cause=named)


@dataclass(frozen=True)
class Document:
    """What is replaced as a whole: one row or image file, or all the figures of an article."""

    items: tuple[Item, ...]
    # An article goes by its DOI, PMCID and PMID, and any one of them finds an earlier copy.
    article_names: tuple[str, ...] = ()
    edition: int = 1
    version: int = field(default_factory=version_now)

    @property
    def article_ids(self) -> list[str]:
        return [article_id(name) for name in self.article_names]

    @property
    def key(self) -> str:
        return self.article_ids[0] if self.article_names else self.items[0].id

    @property
    def routing_key(self) -> str:
        """The slices of a series share one, so that a single worker sees them all."""
        return (self.is_clinical and self.items[0].description.series) or self.key

    @property
    def place(self) -> str:
        return self.items[0].place if self.items else self.article_names[0]

    @property
    def is_clinical(self) -> bool:
        return any(item.description.kind != "figure" for item in self.items)


@dataclass(frozen=True)
class Deletion:
    """Of a record, or of an article or a patient with all its records."""

    key: str
    version: int = field(default_factory=version_now)
    owner: tuple[str, str] | None = None  # "article" or "patient", and its records' value of that.

    @classmethod
    def of_all(cls, kind: str, name: str, version: int | None = None) -> "Deletion":
        return cls(owner_id(kind, name), version or version_now(), (kind, name))


def record_id(source: str, source_id: str) -> str:
    return _hashed("record", source, source_id)


def article_id(name: str) -> str:
    """For a DOI, PMCID or PMID. DOIs are the same in any letter case."""
    return owner_id("article", name)


def owner_id(kind: str, name: str) -> str:
    return _hashed(kind, name.casefold())


def default_source(place: str) -> str:
    """A name for a manifest or folder that no other has: its own, and a hash of where it is."""
    return f"{Path(place).stem}-{_hashed(place)[:8]}"


def _hashed(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]
