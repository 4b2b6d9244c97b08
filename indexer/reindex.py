"""Builds a new generation beside the live one, from what is stored, and switches to it.

While a generation is being built, every writer writes to it as well (see `write_through`), and
versions decide between their entries and these. Running this again resumes it.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from radsift.classifiers.errors import RadsiftError
from radsift.indexer.items import Item, Staged
from radsift.indexer.models import Models, Toolkit
from radsift.indexer.pathology import settle_all
from radsift.indexer.pipeline import current_versions, is_current
from radsift.indexer.pool import Job, Pool
from radsift.search.failures import Failure, forget_failures, list_failures, record_failures
from radsift.search.generations import State, change_state, read_state
from radsift.search.store import Criteria, Entry, Generation, Store, model_counts
from radsift.search.writing import write_corrected

_PLACE = "reindex"
_MOST_PASSES = 5
_JOB_ENTRIES = 250
_REFRESH_EVERY_SECONDS = 1


@dataclass
class Reindexed:
    generation: int
    total: int = 0  # Records when the pass began.
    seen: int = 0  # Records in this pass so far.
    recomputed: int = 0
    failures: dict[str, Failure] = field(default_factory=dict)  # By id. They keep old results.


Progress = Callable[[Reindexed], None]


def reindex(store: Store, models: Models, pool: Pool, progress: Progress) -> Reindexed:
    state = read_state(store)
    if state.building is None:
        # A number is never used twice, so a slow writer cannot mistake one generation for another.
        building = state.last_used + 1
        store.create_generation(building)
        state = change_state(store, state, building=building, last_used=building)
    return _Build(store, models.toolkit(), pool, state, progress).run()


def roll_back(store: Store, models: Models, pool: Pool, progress: Progress) -> Reindexed | None:
    """Abandon an unfinished reindex, and return None; or else go back to the previous generation.

    That one first takes in all that was written since, and its models go back into use.
    """
    state = read_state(store)
    if state.building is not None and state.building != state.previous:
        change_state(store, state, building=None)
        store.drop_generation(state.building)
        return None
    if state.previous is None:
        raise RadsiftError("There is no earlier generation to go back to.")
    commonest: dict[str, str] = {}
    for used, _ in sorted(
        model_counts(store.generation(state.previous), Criteria()), key=lambda pair: pair[1]
    ):
        commonest |= used
    is_restored = models.restore(commonest)
    state = change_state(store, state, building=state.previous)
    return _Build(store, models.toolkit(), pool, state, progress, not is_restored).run()


def count_outdated(generation: Generation, versions: dict[str, str]) -> int:
    return sum(
        n for used, n in model_counts(generation, Criteria()) if not is_current(used, versions)
    )


@dataclass
class _Build:
    store: Store
    toolkit: Toolkit
    pool: Pool
    state: State
    progress: Progress
    copies_only: bool = False  # The models that made the target are gone.

    def __post_init__(self) -> None:
        assert self.state.building
        self._source = self.store.generation(self.state.live)
        self._target = self.store.generation(self.state.building)
        self._versions = None if self.copies_only else current_versions(self.toolkit)
        self._result = Reindexed(self.state.building)

    def run(self) -> Reindexed:
        for _ in range(_MOST_PASSES):
            if not self._pass() or self._counts_agree():
                break
        else:
            raise RadsiftError(
                "Records keep arriving from another model version; upgrade every worker, then "
                "run `radsift reindex` again."
            )
        settle_all(self.store, self._target)
        self._target.refresh()
        state = self.state
        change_state(self.store, state, live=state.building, building=None, previous=state.live)
        for number in set(range(1, state.last_used + 1)) - {state.live, state.building}:
            self.store.drop_generation(number)
        forget_failures(self.store, [f for f in list_failures(self.store) if f.place == _PLACE])
        record_failures(self.store, list(self._result.failures.values()))
        return self._result

    def _counts_agree(self) -> bool:
        """A write under way can upset the counts. Then a pass with nothing to do decides."""
        self._target.refresh()
        self._source.refresh()
        outdated = count_outdated(self._target, self._versions) if self._versions else 0
        return _count(self._source) == _count(self._target) and outdated <= len(
            self._result.failures
        )

    def _pass(self) -> int:
        """Bring every entry of the target up to date, and count those that were not."""
        self._source.refresh()
        self._result.total, self._result.seen, written = _count(self._source), 0, 0
        refreshed = time.monotonic()
        for (entries, seen), processed in self.pool.run(self._jobs()):
            outcomes = iter(processed.outcomes)
            written += len(entries)
            updated = [
                self._updated(e, next(outcomes)) if self._is_stale(e) else e for e in entries
            ]
            if read_state(self.store) != self.state:
                raise RadsiftError("Another reindex has finished or abandoned this generation.")
            write_corrected(self.store, self._target, updated)
            # Indexing as it goes uses the time in which this process would wait for the pool.
            if time.monotonic() - refreshed > _REFRESH_EVERY_SECONDS:
                self._target.refresh()
                refreshed = time.monotonic()
            self._result.seen += seen
            self.progress(self._result)
        return written

    def _jobs(self) -> Iterator[Job[tuple[list[Entry], int]]]:
        for batch in self._source.scan():
            built = self._target.entries([entry.id for entry in batch])
            for start in range(0, len(batch), _JOB_ENTRIES):
                part = batch[start : start + _JOB_ENTRIES]
                due = [due for entry in part if (due := self._due(entry, built.get(entry.id)))]
                stale = {entry.id: entry for entry in due if self._is_stale(entry)}
                seen = sum(entry.record is not None for entry in part)
                yield Job(
                    (due, seen), self.toolkit, [_item(entry) for entry in stale.values()], stale
                )

    def _due(self, entry: Entry, built: Entry | None) -> Entry | None:
        """The entry to make the target's from, unless the target's is already right."""
        if not built or built.version < entry.version:
            return entry
        return built if self._is_stale(built) or _correction(built) != _correction(entry) else None

    def _is_stale(self, entry: Entry) -> bool:
        if not (entry.record and self._versions) or entry.id in self._result.failures:
            return False
        return not is_current(entry.record.models, self._versions)

    def _updated(self, entry: Entry, outcome: Entry | Failure) -> Entry:
        if isinstance(outcome, Failure):
            self._result.failures[entry.id] = outcome
            return entry
        self._result.recomputed += 1
        return outcome


def _item(entry: Entry) -> Item:
    record = entry.record
    assert record
    image = Staged(record.image.sha256) if record.image else None
    return Item(record.id, record.source, record, image, _PLACE, record.id)


def _correction(entry: Entry) -> object:
    record = entry.record
    return (record.modality, record.term_origins) if record and record.corrected else None


def _count(generation: Generation) -> int:
    return generation.match(Criteria(), 0, 0).total
