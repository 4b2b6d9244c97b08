"""An item on its way through the pipeline, and the entry that it ends as."""

from dataclasses import dataclass
from typing import Any

from radsift.indexer.items import Item
from radsift.search.failures import Failure
from radsift.search.labels import relabelled
from radsift.search.licences import is_reusable
from radsift.search.passages import ANALYSIS_VERSION
from radsift.search.record import Record, StoredImage
from radsift.search.store import Entry


@dataclass
class Task:
    """It skips the remaining stages once it has an outcome."""

    item: Item
    known: Entry | None
    image: StoredImage | None = None
    outcome: Entry | Failure | None = None

    def finish(self, computed: dict[str, Any], vectors: bytes = b"", ballots: bytes = b"") -> None:
        """`computed` holds the record's fields that the stages worked out."""
        item = self.item
        fields = {
            "id": item.id,
            "source": item.source,
            "reusable": is_reusable(item.description.licence),
            "image": self.image,
            "image_missing": self.image is None,
        }
        # A search server indexes a record's words once, so new rules must outdate the record.
        versions = {"models": computed["models"] | {"words": ANALYSIS_VERSION}}
        record = Record.model_validate(item.description.described() | fields | computed | versions)
        entry = Entry(
            id=item.id,
            version=self.known.version if self.known else 0,
            record=record,
            vectors=vectors,
            image_ballots=ballots,
        )
        self.outcome = relabelled(entry, None)
