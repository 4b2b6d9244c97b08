"""Decides what a processed document changes in the store, and writes that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from radsift.indexer.discarding import release_replaced
from radsift.indexer.items import Deletion, Document
from radsift.indexer.pathology import before_vote, series_of, settle
from radsift.indexer.pipeline import inherited_image
from radsift.search.failures import Failure
from radsift.search.generations import live, read_state
from radsift.search.store import Entry, RejectedError, Store
from radsift.search.writing import write_through

# A document with the outcome of each of its items, or a deletion with none.
Work = tuple[Document | Deletion, Sequence[Entry | Failure]]


@dataclass
class Tally:
    """Counts of records. Those with `missing_images` are in another count as well."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    outdated: int = 0  # The store has a newer version.
    removed: int = 0
    failed: int = 0
    submitted: int = 0  # Sent to Kafka, for a worker to store.
    missing_images: int = 0
    passed_over: dict[str, int] = field(default_factory=dict)

    @property
    def handled(self) -> int:
        return self.added + self.updated + self.unchanged + self.outdated + self.submitted

    def include(self, other: "Tally") -> None:
        for name, count in vars(other).items():
            if isinstance(count, int):
                setattr(self, name, getattr(self, name) + count)


def commit(
    store: Store, works: Sequence[Work], tally: Tally, *, may_be_late: bool
) -> list[Failure]:
    """Write all that `works` change, in their order, and return the items' failures.

    A source that was read just now outranks whatever is stored, whatever the clocks say. One
    that `may_be_late` loses to a higher version, and stamps its own even on an unchanged record,
    so that a message from in between cannot win afterwards.
    """
    generation = live(store)
    stored = generation.entries([id_ for change, _ in works for id_ in _ids(change)])
    listed = {id_ for entry in stored.values() for id_ in entry.figures}
    stored |= generation.entries(list(listed - stored.keys()))
    # Unchanged slices count too: an earlier commit may have died between its write and its vote.
    series = series_of(stored.values())
    rivals = [*stored.values(), *entries_of(works)]
    plan = _Plan(
        stored, tally, may_be_late, skips_unchanged=store.has_atomic_writes and not may_be_late
    )
    for change, outcomes in works:
        if isinstance(change, Deletion):
            plan.delete(change)
        else:
            plan.replace(change, [outcome for outcome in outcomes if isinstance(outcome, Entry)])
    failures = [o for _, outcomes in works for o in outcomes if isinstance(o, Failure)]
    release_replaced(store, rivals, plan.stored)
    while True:
        try:
            write_through(store, list(plan.writes.values()))
            break
        except RejectedError as error:
            items = {i.id: i for c, _ in works if isinstance(c, Document) for i in c.items}
            if not error.causes.keys() <= items.keys():
                raise
            for id_, cause in error.causes.items():
                failures.append(items[id_].failure(f"the store refused it ({cause})"))
                plan.withdraw(id_)
    if series := series | series_of(plan.writes.values()):
        state = read_state(store)
        for number in filter(None, (state.building, state.live)):
            settle(store, store.generation(number), series)
    return failures


def entries_of(works: Sequence[Work]) -> Iterator[Entry]:
    return (outcome for _, outcomes in works for outcome in outcomes if isinstance(outcome, Entry))


def _ids(change: Document | Deletion) -> list[str]:
    if isinstance(change, Deletion):
        return [change.key]
    return [*change.article_ids, *(item.id for item in change.items)]


@dataclass
class _Plan:
    stored: dict[str, Entry]  # As they will be after the writes so far.
    tally: Tally
    may_be_late: bool
    skips_unchanged: bool
    writes: dict[str, Entry] = field(default_factory=dict)
    outcomes: dict[str, str] = field(default_factory=dict)

    def replace(self, document: Document, entries: list[Entry]) -> None:
        contents = [self.stored[id_] for id_ in document.article_ids if id_ in self.stored]
        if any(
            (table.edition or 0) > document.edition or self._outranks(table, document.version)
            for table in contents
        ):
            self.tally.outdated += len(entries)
            return
        for entry in entries:
            self._upsert(entry, document.version)
        present = {item.id for item in document.items}
        # Figures stay listed after their removal, so a retry of a partial write finds them.
        ever = present.union(*(table.figures for table in contents))
        for id_ in sorted(ever - present):
            self._bury(id_, document.version)
        for id_ in document.article_ids:
            table = Entry(id=id_, version=0, edition=document.edition, figures=tuple(sorted(ever)))
            self._put(table, document.version)

    def delete(self, deletion: Deletion) -> None:
        table = self.stored.get(deletion.key)
        for id_ in (*(table.figures if table else ()), deletion.key):
            self._bury(id_, deletion.version)

    def withdraw(self, id_: str) -> None:
        del self.writes[id_]
        vars(self.tally)[self.outcomes[id_]] -= 1

    def _upsert(self, entry: Entry, version: int) -> None:
        old = self.stored.get(entry.id)
        if old and self._outranks(old, version):
            self.tally.outdated += 1
            return
        outcome = "added"
        if old and old.record:
            # The pipeline did not yet know of an image that arrived in this same commit.
            if (
                entry.record
                and not entry.record.image
                and inherited_image(entry.record, old.record)
            ):
                entry = old
            outcome = "unchanged" if _content(old) == _content(entry) else "updated"
        self.outcomes[entry.id] = outcome
        vars(self.tally)[outcome] += 1
        self.tally.missing_images += bool(entry.record and entry.record.image_missing)
        self._put(entry, version)

    def _bury(self, id_: str, version: int) -> None:
        old = self.stored.get(id_)
        if not (old and self._outranks(old, version)):
            self.tally.removed += bool(old and old.record)
            self._put(Entry(id=id_, version=0, figures=old.figures if old else ()), version)

    def _outranks(self, old: Entry, version: int) -> bool:
        """Between equal versions, a deletion wins."""
        is_tombstone = old.record is None and old.edition is None
        return self.may_be_late and old.version + is_tombstone > version

    def _put(self, entry: Entry, version: int) -> None:
        old = self.stored.get(entry.id)
        if old and self.skips_unchanged and _content(old) == _content(entry):
            return
        if old and not self.may_be_late:
            version = max(version, old.version + 1)
        self.stored[entry.id] = self.writes[entry.id] = entry.model_copy(
            update={"version": version}
        )


def _content(entry: Entry) -> tuple[object, ...]:
    entry = before_vote(entry)
    return entry.record, entry.vectors, entry.edition, entry.figures
