"""Annotated lesions, from a manifest and from an archive, as cohorts to learn from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from radsift.classifiers.errors import InputError, RadsiftError
from radsift.classifiers.lesions.measures import measure
from radsift.classifiers.terms.training import Cohort, Example
from radsift.classifiers.terms.vocabulary import Vocabulary, read_vocabulary
from radsift.indexer.crops import Crop, decode_crop, encode_crop
from radsift.indexer.models import Toolkit
from radsift.indexer.readers.clinical.rows import read_row
from radsift.indexer.readers.manifest import list_cell, name_cell, text_cell
from radsift.indexer.readers.tables import Row
from radsift.indexer.terms import lesion_of, reader_for
from radsift.indexer.training.rows import rows_of
from radsift.search.failures import Failure
from radsift.search.images import Images, content_hash
from radsift.search.labels import annotated
from radsift.search.query import explain
from radsift.search.record import Description, Term
from radsift.search.store import Store

MAX_LESIONS = 20_000

_COLUMN = "reference_terms"
_TERMS: TypeAdapter[list[str]] = TypeAdapter(list[Term])


@dataclass(frozen=True)
class _Annotated:
    name: str
    patient: str
    description: Description
    crop: Crop
    terms: dict[str, bool]
    is_complete: bool


@dataclass
class Annotations:
    """By the hash of its pixels and mask, so that a lesion met twice counts once."""

    lesions: dict[str, _Annotated] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def read_manifest(
        self, manifest: Path, sample: str | None = None, *, needs_terms: bool = True
    ) -> None:
        """A row with no `reference_terms` has none of the terms."""
        has_column = False
        for row in rows_of(manifest):
            has_column |= _COLUMN in row.cells
            if sample is None or name_cell(row, "reference_sample") == sample:
                try:
                    self._add(*_from_row(manifest, row))
                except InputError as error:
                    self._fail(manifest.name, f"line {row.line}", error)
        if needs_terms and not has_column:
            raise RadsiftError(f"{manifest} has no row with {_COLUMN}.")

    def read_archive(self, store: Store, images: Images) -> None:
        """Lesions whose terms were given or confirmed. They outrank the manifest's."""
        for record, correction in annotated(store):
            if record.kind != "lesion" or not record.image or record.from_diameter:
                continue
            sha256, listed = record.image.sha256, self.lesions.get(record.image.sha256)
            terms = listed.terms if listed else dict.fromkeys(record.given_terms, True)
            try:
                lesion = _Annotated(
                    listed.name if listed else record.source_id,
                    listed.patient if listed else record.patient or record.id,
                    record,
                    decode_crop(images.get(sha256)),
                    terms | (correction.terms if correction else {}),
                    bool(listed or record.given_terms),
                )
                self._add(sha256, lesion)
            except (InputError, FileNotFoundError):
                self._fail("archive", record.id, "its image file is gone or damaged")

    def cohorts(
        self,
        toolkit: Toolkit,
        vocabulary_file: Path | None,
        on_progress: Callable[[int, int], None],
    ) -> Iterator[Cohort]:
        """One for each modality and anatomy, in the kind of unit that most of its lesions have."""
        own, groups = _own_vocabulary(vocabulary_file), defaultdict(list)
        for lesion in self.lesions.values():
            groups[lesion.description.given_modality, lesion.description.anatomy].append(lesion)
        if not groups:
            cause = f" ({self.failures[0].cause})" if self.failures else ""
            raise RadsiftError(f"There is no annotated lesion to learn from{cause}.")
        if own and (own.modality, own.anatomy) not in groups:
            raise RadsiftError(
                f"{vocabulary_file} is for {own.anatomy} {own.modality}; no lesion is."
            )
        for kind, lesions in sorted(groups.items()):
            is_own = own and (own.modality, own.anatomy) == kind
            vocabulary = own if own and is_own else reader_for(toolkit, *kind).vocabulary
            yield self._cohort(
                vocabulary.extended(t for each in lesions for t in each.terms), lesions, on_progress
            )

    def _cohort(
        self,
        vocabulary: Vocabulary,
        lesions: list[_Annotated],
        on_progress: Callable[[int, int], None],
    ) -> Cohort:
        units = Counter(each.description.rescale_intercept is not None for each in lesions)
        [(is_hu, _)], examples = units.most_common(1), list[Example]()
        for done, each in enumerate(lesions, 1):
            try:
                if (lesion := lesion_of(each.description, each.crop)).is_hu != is_hu:
                    raise InputError("it differs from most of the others in being in HU or not")
                measures, _ = measure(lesion, vocabulary)
                examples.append(
                    Example(each.name, each.patient, measures, each.terms, each.is_complete)
                )
            except InputError as error:
                self._fail(f"lesion {each.name}", None, error)
            on_progress(done, len(lesions))
        return Cohort(vocabulary, is_hu, examples)

    def _add(self, sha256: str, lesion: _Annotated) -> None:
        if lesion.description.given_modality and lesion.description.anatomy:
            self.lesions[sha256] = lesion
        if len(self.lesions) > MAX_LESIONS:
            raise RadsiftError(f"Training takes at most {MAX_LESIONS:,} lesions.")

    def _fail(self, place: str, part: str | None, cause: object) -> None:
        self.failures.append(Failure(place=place, part=part, cause=str(cause)))


def _from_row(manifest: Path, row: Row) -> tuple[str, _Annotated]:
    case = read_row(manifest, row)
    description, crop = case.description, case.crop
    if not crop or crop.mask is None or description.from_diameter:
        raise InputError(description.withheld or "the row needs a `mask` that outlines the lesion")
    if not (description.given_modality and description.anatomy):
        raise InputError("the row needs a `modality` and an `anatomy`")
    try:
        terms = dict.fromkeys(_TERMS.validate_python(list_cell(row, _COLUMN)), True)
    except ValidationError as error:
        raise InputError(f"{_COLUMN}: {explain(error)}") from None
    name = text_cell(row, "id") or str(row.cells["image"])
    # Without a patient, lesions of one image at least stay together.
    patient = (case.patient or str(row.cells["image"])).casefold()
    return content_hash(encode_crop(crop)), _Annotated(
        name, patient, description, crop, terms, True
    )


def _own_vocabulary(file: Path | None) -> Vocabulary | None:
    try:
        return read_vocabulary(file) if file else None
    except ValueError as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise RadsiftError(f"{file} is not a vocabulary: {cause}.") from None
