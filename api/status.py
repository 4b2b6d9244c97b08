"""The state of an archive, for `radsift status` and `/api/status`."""

from typing import TYPE_CHECKING

from pydantic import Field

from radsift.classifiers.errors import UnavailableError
from radsift.search.generations import read_state
from radsift.search.record import Frozen
from radsift.search.store import Criteria

if TYPE_CHECKING:
    from radsift.api.archive import Archive


class Status(Frozen):
    deployment: str = Field(description="embedded or cluster")
    records: int
    by_kind: dict[str, int]
    by_modality: dict[str, int]
    missing_images: int
    failures: int
    models: dict[str, str] = Field(description="The name of each role's model")
    model_versions: dict[str, str]
    outdated_records: int = Field(description="Made by other models; a reindex updates them")
    generation: int
    building_generation: int | None
    previous_generation: int | None
    waiting_erasures: int = Field(description="Deletes whose records are not yet off the disk")
    lag: int | None = Field(default=None, description="Messages that no worker has finished")
    dead_letters: int | None = Field(default=None, description="Those not yet replayed")
    queue_problem: str | None = None


def status_of(archive: "Archive") -> Status:
    # A server imports `Status` as it starts, and these load SciPy.
    from radsift.indexer import deleting
    from radsift.indexer.pipeline import current_versions
    from radsift.indexer.reindex import count_outdated

    state = read_state(archive.store)
    generation, versions = (
        archive.store.generation(state.live),
        current_versions(archive.models.toolkit()),
    )
    counted = generation.match(Criteria(), 0, 0, ["kind", "modality", "image_missing"])
    status = Status(
        deployment="cluster" if archive.settings.search_url else "embedded",
        records=counted.total,
        by_kind=counted.facets["kind"],
        by_modality=counted.facets["modality"],
        missing_images=counted.facets["image_missing"].get("true", 0),
        failures=len(archive.failures()),
        models=archive.models.in_use(),
        model_versions=versions,
        outdated_records=count_outdated(generation, versions),
        generation=state.live,
        building_generation=state.building,
        previous_generation=state.previous,
        waiting_erasures=len(archive.store.notes(deleting.SHELF)),
    )
    return status.model_copy(update=_queue(archive)) if archive.settings.kafka else status


def _queue(archive: "Archive") -> dict[str, object]:
    broker = archive.broker()
    try:
        return {
            "lag": broker.waiting(broker.ingest_topic, broker.workers_group),
            "dead_letters": broker.waiting(broker.dead_letter_topic, broker.replay_group),
        }
    except UnavailableError as error:
        return {"queue_problem": str(error)}
