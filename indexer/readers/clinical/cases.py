"""A lesion or a scan, with only the fields and the pixels that may be kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import ValidationError

from radsift.classifiers.anatomy import anatomy_named
from radsift.classifiers.errors import InputError
from radsift.classifiers.terms.vocabulary import vocabulary_for
from radsift.indexer.crops import Crop, around, encode_crop
from radsift.indexer.items import Item, record_id
from radsift.indexer.pseudonyms import Pseudonyms
from radsift.indexer.readers.clinical.anatomy import anatomy_of
from radsift.indexer.readers.clinical.burned_in import blanked, text_in
from radsift.indexer.readers.clinical.coded_terms import slug, terms_of
from radsift.indexer.readers.clinical.fields import MAX_HU, Clinical
from radsift.indexer.readers.clinical.frames import Facts, Frame, Picture, Stack
from radsift.indexer.readers.clinical.placing import Section
from radsift.indexer.readers.clinical.wording import GAP, Wording, letter_runs
from radsift.search.query import explain
from radsift.search.record import MAX_NAME_CHARACTERS, Description


@dataclass(frozen=True)
class Case:
    """`patient` and `series` are as the source wrote them, and must not be stored."""

    description: Description  # With no id or series yet, and no patient but a pseudonym.
    crop: Crop | None  # None if the pixels are withheld.
    patient: str | None
    series: str | None

    def item(
        self, source: str, source_id: str, pseudonyms: Pseudonyms, place: str, part: str | None
    ) -> Item:
        if len(source_id) > MAX_NAME_CHARACTERS:
            raise InputError(f"the id is longer than {MAX_NAME_CHARACTERS:,} characters")
        patient = (self.patient or "").casefold()
        hidden = {
            "source_id": source_id,
            "patient": pseudonyms.of("patient", patient) if patient else self.description.patient,
            # Two patients may each have a series "1".
            "series": self.series and pseudonyms.of("series", f"{patient}\n{self.series}"),
        }
        description, image = self.description.model_copy(update=hidden), None
        if self.crop:
            image = encode_crop(self.crop)
        return Item(record_id(source, source_id), source, description, image, place, part)


@dataclass(frozen=True)
class Cleaner:
    anatomy: str | None = None  # The user's word, which outranks headers and outlines.
    wording: Wording = field(default_factory=Wording)

    def lesion(
        self, stack: Stack, section: Section, facts: Facts, sites: Sequence[str] = ()
    ) -> Case:
        frame, facts = section.frame, facts.over(stack.facts)
        fields, picture = self._fields(facts, stack, frame, sites), frame.load()
        pixels, mask = _within_region(picture, section.mask)
        if picture.rescale_intercept is not None and np.abs(pixels).max() > MAX_HU:
            raise InputError(f"the image has values beyond ±{MAX_HU:,}, which cannot be HU")
        text = text_in(pixels)
        fields |= {"kind": "lesion", "from_diameter": section.from_diameter}
        if text is not None and (text & mask).any():
            return _case(fields | {"withheld": "text is burned into it"}, facts, picture, None)
        pixels = blanked(pixels, text)
        # A haematoma is named by where it lies in the skull, so all of its slice is needed.
        is_head = (fields["given_modality"], fields["anatomy"]) == ("ct", "brain")
        is_whole = is_head and not (frame.risk or picture.was_colour)
        return _case(
            fields, facts, picture, Crop(pixels, mask) if is_whole else around(pixels, mask)
        )

    def scan(self, stack: Stack, frame: Frame, facts: Facts) -> Case:
        facts = facts.over(stack.facts)
        fields, picture, risk = self._fields(facts, stack, frame, ()), frame.load(), frame.risk
        if not risk and picture.was_colour:
            risk = "pictures in colour often show a name"
        if not risk and text_in(picture.pixels) is not None:
            risk = "text is burned into it"
        crop = None if risk else Crop(picture.pixels)
        return _case(fields | {"kind": "scan", "withheld": risk}, facts, picture, crop)

    def label(self, facts: Facts) -> str | None:
        kept = self.wording.kept(facts.label, self.wording.names_in(facts.names))
        return kept and " ".join(kept.replace(GAP, " ").split()).strip("-,;:^ ")

    def _fields(
        self, facts: Facts, stack: Stack, frame: Frame, sites: Sequence[str]
    ) -> dict[str, Any]:
        names = self.wording.names_in(facts.names)
        anatomy = (
            anatomy_named(facts.anatomy or "")
            or slug(self.wording.kept(facts.anatomy, names) or "")
            or anatomy_named(self.anatomy or "")
            or slug(self.anatomy or "")
            or anatomy_of(sites, stack.region_words)
        )
        terms = list(facts.terms)
        if facts.answers:
            terms += terms_of(facts.answers, vocabulary_for(facts.modality or "", anatomy or ""))
        return {
            "source_id": "",
            "slice": frame.slice,
            "label": self.label(facts),
            "anatomy": anatomy,
            "diagnosis": self.wording.kept(facts.diagnosis, names),
            "age": facts.age,
            "sex": facts.sex,
            "given_modality": facts.modality,
            "given_terms": [t for t in dict.fromkeys(terms) if names.isdisjoint(letter_runs(t))],
        }


def _within_region(picture: Picture, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The banner and the side panels of an ultrasound screen are cut off."""
    if picture.region and np.count_nonzero(mask[picture.region]) > 0.9 * np.count_nonzero(mask):
        return picture.pixels[picture.region], mask[picture.region]
    return picture.pixels, mask


def _case(fields: dict[str, Any], facts: Facts, picture: Picture, crop: Crop | None) -> Case:
    measures = {n: getattr(picture, n) for n in ("spacing_mm", "rescale_intercept", "window")}
    try:
        description = Clinical.model_validate(fields | measures).description()
    except ValidationError as error:
        raise InputError(explain(error, with_value=False)) from None
    return Case(description, crop, facts.patient, facts.series)
