"""What can be done with lesions beyond searching: `Archive.lesions`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from radsift.classifiers.errors import InputError, RadsiftError
from radsift.classifiers.lesions.view import view_of
from radsift.classifiers.terms.patch_model import ontology
from radsift.indexer import displays
from radsift.indexer.clinical import ClinicalTask, describe
from radsift.indexer.commit import Tally, commit
from radsift.indexer.crops import Crop, decode_crop, encode_crop
from radsift.indexer.drawings import drawn_case
from radsift.indexer.items import Document, Item, record_id
from radsift.indexer.pipeline import process
from radsift.indexer.readers.clinical.aim_export import aim_files
from radsift.indexer.readers.clinical.cases import Case
from radsift.indexer.readers.clinical.uploads import read_upload
from radsift.indexer.readers.clinical.wording import Wording
from radsift.indexer.terms import Reader, lesion_of, reader_for
from radsift.search.examples import Example
from radsift.search.failures import Failure
from radsift.search.generations import live
from radsift.search.images import content_hash
from radsift.search.labels import annotated
from radsift.search.query import Query, explain
from radsift.search.readings import Drawing, Frame, Ontology, Reading, diagnoses_of
from radsift.search.record import Description, Record
from radsift.search.store import Criteria, Entry, embedding_of, embedding_version, model_counts

if TYPE_CHECKING:
    from radsift.api.archive import Archive

DRAWN_SOURCE = "drawn"


@dataclass(frozen=True)
class Lesions:
    archive: "Archive"

    def describe(self, drawing: Drawing | Mapping[str, Any], query: Query | None = None) -> Reading:
        """The terms of a drawn lesion, and the stored ones most like it. Nothing is stored."""
        case = self._case(drawing)
        item = Item(record_id(DRAWN_SOURCE, ""), DRAWN_SOURCE, case.description, None, DRAWN_SOURCE)
        describe([task := ClinicalTask(item, None, crop=case.crop)], self.archive.models.toolkit())
        entry = _succeeded(task.outcome)
        assert entry.record
        example = Example(embedding_version(entry.record) or "", entry.vectors)
        similar = self.archive.engine.search(query or Query(), lambda _: example)
        return Reading.model_construct(
            lesion=entry.record,
            similar=similar,
            diagnoses=diagnoses_of(similar.hits),
            outdated=self._outdated(entry.record),
        )

    def store(self, drawing: Drawing | Mapping[str, Any]) -> Record:
        """Keep a drawn lesion's crop as a record of its own. Doing so twice keeps it once."""
        archive, case = self.archive, self._case(drawing)
        assert case.crop
        name = archive.pseudonyms.of("drawing", content_hash(encode_crop(case.crop)))
        # It keeps its patient's pseudonym, so that erasing the patient erases it.
        item = case.item(DRAWN_SOURCE, name, archive.pseudonyms, DRAWN_SOURCE, None)
        [outcome] = process([item], {}, archive.models.toolkit(), archive.images).outcomes
        work = Document((item,)), [_succeeded(outcome)]
        for failure in commit(archive.store, [work], Tally(), may_be_late=False):
            _succeeded(failure)
        live(archive.store).refresh()
        return archive.record(item.id)

    def frame(self, image: str | bytes) -> Frame:
        """Of a record, or of an uploaded file."""
        if isinstance(image, str):
            return displays.frame_of(*self._stored(image))
        with _refusing():
            said: dict[str, Any] = vars(read_upload(image)) | {"patient": None}
        crop, modality = Crop(said.pop("pixels")), said.pop("modality")
        return displays.frame_of(Description(source_id="", given_modality=modality, **said), crop)

    def likelihood_map(self, id_: str, term: str) -> bytes:
        """A PNG to lay over the record's image: where its patches look like the term."""
        record, crop = self._stored(id_)
        model = self.reader(record).fitting(record) if record.kind == "lesion" else None
        if not model or term not in model.locations:
            raise RadsiftError(f"No model of {term!r} fits record {record.id}.")
        view = view_of(lesion_of(record, crop), model.vocabulary)
        found = model.patches.likelihood_map(view, model.terms.index(term), model.locations[term])
        return displays.overlay(found, view.box, crop.pixels.shape)

    def aim(self, id_: str) -> dict[str, bytes]:
        """An AIM document and the DICOM image that it refers to, by file name."""
        record, crop = self._stored(id_)
        if record.kind != "lesion":
            raise RadsiftError(f"Record {record.id} has no outline to export.")
        with _refusing():
            return aim_files(record, crop)

    def annotated(self) -> Iterator[Record]:
        """The lesions whose terms were given or confirmed."""
        records = (record for record, _ in annotated(self.archive.store))
        return (record for record in records if record.kind == "lesion" and record.image)

    def reader(self, lesion: Description) -> Reader:
        return reader_for(self.archive.models.toolkit(), lesion.given_modality, lesion.anatomy)

    def ontologies(self) -> list[Ontology]:
        """One for each term model in use."""
        toolkit = self.archive.models.toolkit()
        kinds = (
            role.split(":")[1:] for role in sorted(toolkit.folders) if role.startswith("terms:")
        )
        return [
            Ontology(
                modality=modality,
                anatomy=anatomy,
                terms=model.terms,
                distances=ontology(model.patches.weights).astype(float).round(3).tolist(),
                auc=model.report["auc"],
                lesions=model.report["lesions"],
            )
            for modality, anatomy in kinds
            if (model := reader_for(toolkit, modality, anatomy).model)
        ]

    def _stored(self, id_: str) -> tuple[Record, Crop]:
        record = self.archive.record(id_)
        if record.kind == "figure" or not record.image:
            raise RadsiftError(f"Record {record.id} has no clinical image.")
        try:
            return record, decode_crop(self.archive.images.get(record.image.sha256))
        except FileNotFoundError:
            raise RadsiftError("The image's file is gone; ingest its source again.") from None

    def _case(self, drawing: Drawing | Mapping[str, Any]) -> Case:
        with _refusing():
            drawing = Drawing.model_validate(drawing)
            stored = self._stored(drawing.record) if drawing.record else None
            return drawn_case(drawing, stored, Wording.of_site(self.archive.folder))

    def _outdated(self, lesion: Record) -> int:
        if not (lesion.modality and lesion.anatomy):
            return 0
        kind: dict[str, Sequence[str]] = {
            "kind": ["lesion"],
            "modality": [lesion.modality],
            "anatomy": [lesion.anatomy],
        }
        counts = model_counts(live(self.archive.store), Criteria(filters=kind))
        comparable = None, embedding_version(lesion)
        return sum(count for used, count in counts if embedding_of(used) not in comparable)


def _succeeded(outcome: Entry | Failure | None) -> Entry:
    if not isinstance(outcome, Entry):
        raise RadsiftError(f"The lesion cannot be used: {outcome and outcome.cause}.")
    return outcome


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise RadsiftError(f"Bad drawing: {explain(error, with_value=False)}.") from None
    except InputError as error:
        raise RadsiftError(f"The image cannot be used: {error}.") from None
